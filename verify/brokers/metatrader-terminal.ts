import { HistoryList, OpenList, type Row, type Stamp } from './metatrader-lists.ts';
import type { LedgerFill, LedgerOrder, LedgerPosition } from './simulated-broker.ts';

export type Platform = 'hedging' | 'netting' | 'mt4';

/** What the broker shows on an order, and on the deals and the position that come of it. */
export interface Look {
  clientId?: string;
  comment?: string;
  hidden?: boolean;
}

export interface Order extends LedgerOrder {
  look: Look;
  /** A stop or stop-limit order whose stop price has been reached. */
  triggered?: boolean;
  expiresAtMs?: number;
  closes?: Position;
  /** The position that its last fill went into. */
  position?: Position;
}

export interface Position extends LedgerPosition {
  /** Its current id. */
  ticket: string;
  look: Look;
  openPrice: number;
  openedAtMs: number;
}

export const rounded = (value: number): number => Math.round(value * 1e8) / 1e8;

/** In the account's currency, for each lot. Swap is charged when a position is lessened, however briefly it was held. */
const [COMMISSION, SWAP] = [-3.5, -0.8];
const CONTRACT_SIZE = 100_000;

const cents = (value: number): number => Math.round(value * 100) / 100;

/** The part of a deal that lessened a position, and how far the price had moved in that position's favour. */
export interface Closed {
  quantity: number;
  gain: number;
}

const iso = (ms: number | undefined): string | undefined => (ms === undefined ? undefined : new Date(ms).toISOString());

/** A stop-limit order that has triggered is a limit order. */
export const currentType = ({ type, triggered }: Order): Order['type'] =>
  type === 'stop_limit' && triggered ? 'limit' : type;

/** The account as MetaApi shows it. */
export class Terminal {
  readonly orders = new OpenList();
  readonly positions = new OpenList();
  readonly historyOrders = new HistoryList();
  readonly deals = new HistoryList();
  equity = 100_000;
  /** Of the changes that are being made. */
  stamp: Stamp = { atMs: 0, shownAtMs: 0 };
  readonly #platform: 'mt4' | 'mt5';

  constructor(platform: Platform) {
    this.#platform = platform === 'mt4' ? 'mt4' : 'mt5';
  }

  showOrder(order: Order): void {
    // On MT4 a close is no order of its own.
    if (order.look.hidden || (order.closes && this.#platform === 'mt4')) return;
    const [type, working] = [currentType(order), order.state === 'working'];
    const row = {
      id: order.id,
      type: `ORDER_TYPE_${order.side}${type === 'market' ? '' : `_${type}`}`.toUpperCase(),
      state: `ORDER_STATE_${working ? (order.filled > 0 ? 'PARTIAL' : 'PLACED') : order.state.toUpperCase()}`,
      ...this.#common(order.symbol, order.look),
      volume: order.quantity,
      currentVolume: rounded(order.quantity - order.filled),
      openPrice: type === 'limit' ? order.limitPrice : order.stopPrice,
      stopLimitPrice: type === 'stop_limit' ? order.limitPrice : undefined,
      stopLoss: order.stopLoss,
      takeProfit: order.takeProfit,
      positionId: (order.position ?? order.closes)?.id,
      time: iso(order.placedAtMs),
      doneTime: iso(order.endedAtMs),
    };
    this.orders.put(order.id, working ? row : undefined, this.stamp);
    if (!working) this.historyOrders.add(row, this.stamp);
  }

  showPosition(position: Position): void {
    if (position.look.hidden) return;
    const row = {
      id: position.ticket,
      type: `POSITION_TYPE_${position.side.toUpperCase()}`,
      ...this.#common(position.symbol, position.look),
      volume: position.quantity,
      openPrice: position.openPrice,
      stopLoss: position.stopLoss,
      takeProfit: position.takeProfit,
      profit: 0,
      time: iso(position.openedAtMs),
    };
    this.positions.put(position.ticket, position.quantity > 0 ? row : undefined, this.stamp);
  }

  showDeal(
    fill: LedgerFill,
    entry: 'IN' | 'OUT' | 'INOUT',
    look: Look,
    ids: Record<'id' | 'orderId' | 'positionId', string>,
    closed: Closed,
  ): void {
    if (look.hidden) return;
    const row = {
      ...ids,
      type: `DEAL_TYPE_${fill.side.toUpperCase()}`,
      entryType: `DEAL_ENTRY_${entry}`,
      reason: `DEAL_REASON_${{ order: 'EXPERT', stop_loss: 'SL', take_profit: 'TP' }[fill.cause]}`,
      ...this.#common(fill.symbol, look),
      volume: fill.quantity,
      price: fill.price,
      commission: cents(COMMISSION * fill.quantity),
      swap: cents(SWAP * closed.quantity),
      profit: cents(closed.gain * closed.quantity * CONTRACT_SIZE),
      time: iso(fill.atMs),
    };
    this.deals.add(row, this.stamp);
  }

  #common(symbol: string, { clientId, comment }: Look): Row {
    return { platform: this.#platform, symbol, clientId, comment };
  }
}
