import {
  currentType,
  type Look,
  type Order,
  type Platform,
  type Position,
  rounded,
  Terminal,
} from './metatrader-terminal.ts';
import type { Ledger, LedgerFill, Side } from './simulated-broker.ts';

const OPENING_PRICE = 1.0849;

export const opposite = (side: Side): Side => (side === 'buy' ? 'sell' : 'buy');

/** Above 0 if `price` is higher than `level` for a buy, or lower for a sell. */
export const beyond = (side: Side, price: number, level: number): number => (price - level) * (side === 'buy' ? 1 : -1);

/** What the broker really holds, and how prices act on it. There is no spread. */
export class Book {
  readonly platform: Platform;
  readonly terminal: Terminal;
  readonly record: Pick<Ledger, 'arrivals' | 'fills' | 'levelChanges'> = { arrivals: [], fills: [], levelChanges: [] };
  readonly orders = new Map<string, Order>();
  readonly working = new Set<Order>();
  /** Every position there has been, by each of its tickets. */
  readonly positions = new Map<string, Position>();
  readonly open = new Set<Position>();
  /** The most that the next order to fill may take. */
  nextFill: number | undefined;
  readonly #prices = new Map<string, number>();
  #lastTicket: number;
  #nextExpiryMs = Infinity;

  constructor(platform: Platform, lastTicket: number) {
    this.platform = platform;
    this.terminal = new Terminal(platform);
    this.#lastTicket = lastTicket;
  }

  get nowMs(): number {
    return this.terminal.stamp.atMs;
  }

  newTicket(): string {
    return String(++this.#lastTicket);
  }

  priceOf(symbol: string): number {
    return this.#prices.get(symbol) ?? OPENING_PRICE;
  }

  /** Sets the time of the changes that follow, and ends the orders that have expired by then. */
  advance(atMs: number, lateMs = 0): void {
    if (atMs >= this.#nextExpiryMs) {
      this.terminal.stamp = { atMs, shownAtMs: atMs };
      this.#nextExpiryMs = Infinity;
      for (const order of this.working) {
        const { expiresAtMs = Infinity } = order;
        if (expiresAtMs <= atMs) this.end(order, 'expired');
        else this.#nextExpiryMs = Math.min(this.#nextExpiryMs, expiresAtMs);
      }
    }
    this.terminal.stamp = { atMs, shownAtMs: atMs + lateMs };
  }

  add(order: Order): void {
    this.orders.set(order.id, order);
    this.working.add(order);
    this.#nextExpiryMs = Math.min(this.#nextExpiryMs, order.expiresAtMs ?? Infinity);
    if (!this.match(order)) this.terminal.showOrder(order);
  }

  end(order: Order, state: Order['state']): void {
    Object.assign(order, { state, endedAtMs: this.nowMs });
    this.working.delete(order);
    this.terminal.showOrder(order);
  }

  /** With no symbol, every symbol that has an order or a position moves. */
  movePrice(price: number, symbol?: string): void {
    const symbols = symbol ? [symbol] : ['EURUSD', ...[...this.working, ...this.open].map((one) => one.symbol)];
    for (const name of symbols) this.#prices.set(name, price);
    for (const order of [...this.working]) if (!symbol || order.symbol === symbol) this.match(order);
    for (const position of [...this.open]) if (!symbol || position.symbol === symbol) this.#stop(position, price);
  }

  /** Returns whether the price did anything to the order. */
  match(order: Order): boolean {
    const { side, stopPrice, limitPrice, closes } = order;
    const price = this.priceOf(order.symbol);
    if (stopPrice !== undefined && !order.triggered) {
      if (beyond(side, price, stopPrice) < 0) return false;
      order.triggered = true;
      this.terminal.showOrder(order);
    }
    if (currentType(order) === 'limit' && beyond(side, price, limitPrice ?? price) > 0) return false;

    const closable = closes ? (closes.side === side ? 0 : closes.quantity) : Infinity;
    const quantity = Math.min(rounded(order.quantity - order.filled), closable, this.nextFill ?? Infinity);
    if (quantity > 0) {
      this.nextFill = undefined;
      this.#fill(order, quantity);
    }
    if (order.filled === order.quantity) this.end(order, 'filled');
    else if (quantity === closable) this.end(order, 'canceled');
    else this.terminal.showOrder(order);
    return true;
  }

  #fill(order: Order, quantity: number): void {
    const { id, symbol, side, look, stopLoss, takeProfit } = order;
    const nets = this.platform === 'netting';
    const held = order.closes ?? (nets ? [...this.open].find((one) => one.symbol === symbol) : order.position);
    const position = held?.quantity ? held : this.#newPosition(order);
    order.filled = rounded(order.filled + quantity);
    // The last order to enlarge or reverse a netted position sets its levels, even to none.
    if (nets && (position.side === side ? order.position !== position : quantity > position.quantity))
      Object.assign(position, { stopLoss, takeProfit, look });
    order.position = position;
    this.#deal(position, { orderId: id, cause: 'order', side, quantity }, look);
  }

  #newPosition({ id: orderId, symbol, side, look, stopLoss, takeProfit }: Order): Position {
    const id = this.positions.has(orderId) ? this.newTicket() : orderId;
    const empty = { quantity: 0, openPrice: 0, openedAtMs: this.nowMs };
    const position = { id, ticket: id, aliases: [id], symbol, side, look, stopLoss, takeProfit, ...empty };
    this.positions.set(id, position);
    this.open.add(position);
    return position;
  }

  #stop(position: Position, price: number): void {
    const { side, stopLoss, takeProfit, quantity, look, ticket } = position;
    const lost = stopLoss !== undefined && beyond(side, price, stopLoss) <= 0;
    if (!lost && !(takeProfit !== undefined && beyond(side, price, takeProfit) >= 0)) return;
    // MetaApi writes the position's ticket over the end of the client id.
    const shown = { ...look, clientId: look.clientId?.replace(/[^_]*$/, ticket) };
    this.#deal(position, { cause: lost ? 'stop_loss' : 'take_profit', side: opposite(side), quantity }, shown);
  }

  #deal(position: Position, what: Pick<LedgerFill, 'orderId' | 'cause' | 'side' | 'quantity'>, look: Look): void {
    const { side, quantity } = what;
    const { symbol, ticket, quantity: before } = position;
    const price = this.priceOf(symbol);
    const entry = side === position.side ? 'IN' : quantity > before ? 'INOUT' : 'OUT';
    const gain = beyond(position.side, price, position.openPrice);
    const closed = { quantity: entry === 'IN' ? 0 : Math.min(quantity, before), gain };
    position.quantity = rounded(entry === 'IN' ? before + quantity : Math.abs(before - quantity));
    if (entry === 'IN')
      position.openPrice = rounded((position.openPrice * before + price * quantity) / position.quantity);
    if (entry === 'INOUT') Object.assign(position, { side, openPrice: price });
    if (position.quantity === 0) this.open.delete(position);

    const positionAfter = position.side === 'buy' ? position.quantity : 0 - position.quantity;
    const fill = { ...what, atMs: this.nowMs, positionId: position.id, symbol, price, positionAfter };
    const { shownAtMs } = this.terminal.stamp;
    this.record.fills.push(shownAtMs > fill.atMs ? { ...fill, hiddenUntilMs: shownAtMs } : fill);

    const mt4 = this.platform === 'mt4';
    const orderId = mt4 ? ticket : (what.orderId ?? this.newTicket());
    // An MT4 close shows the opening order's comment, or where the rest has gone.
    const closedAs = mt4 && entry === 'OUT' && (position.quantity > 0 ? this.#renumber(position) : position.look);
    this.terminal.showDeal(
      fill,
      entry,
      closedAs || look,
      { id: this.newTicket(), orderId, positionId: ticket },
      closed,
    );
    this.terminal.showPosition(position);
  }

  /** The rest of a partly closed position gets a new ticket. Returns how the closed part is shown. */
  #renumber(position: Position): Look {
    const { hidden } = position.look;
    const ticket = this.newTicket();
    this.terminal.showPosition({ ...position, quantity: 0 });
    Object.assign(position, { ticket, look: { hidden, comment: `from #${position.ticket}` } });
    position.aliases.push(ticket);
    this.positions.set(ticket, position);
    return { hidden, comment: `to #${ticket}` };
  }
}
