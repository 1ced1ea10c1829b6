import { type Book, beyond, opposite } from './metatrader-book.ts';
import { currentType, type Look, type Order, type Position } from './metatrader-terminal.ts';
import type { Arrival, Levels, Side } from './simulated-broker.ts';

/** The body of `POST /trade`. */
export interface TradeRequest {
  actionType: string;
  symbol?: string;
  volume?: number;
  openPrice?: number;
  stopLimitPrice?: number;
  stopLoss?: number;
  takeProfit?: number;
  orderId?: string;
  positionId?: string;
  closeByPositionId?: string;
  clientId?: string;
  comment?: string;
  fillingModes?: string[];
  expiration?: { type: string; time?: string };
}

/** MT5's code, and MT4's. */
export const CODES = {
  DONE: [10009, 0],
  PLACED: [10008, 10008],
  DONE_PARTIAL: [10010, 10010],
  NO_CHANGES: [10025, 1],
  REJECT: [10006, 133],
  INVALID: [10013, 3],
  UNKNOWN_TICKET: [10013, 4108],
  POSITION_CLOSED: [10036, 4108],
  INVALID_PRICE: [10015, 129],
  INVALID_CLOSE_VOLUME: [10038, 131],
} as const;

export interface TradeResult {
  code: keyof typeof CODES;
  orderId?: string;
  positionId?: string;
}

/** A request that has arrived. `ticket` is for the order that it may make. */
export interface Trade {
  request: TradeRequest;
  arrival: Arrival;
  /** Its place among the arrivals. */
  index: number;
  ticket: string;
  look: Look;
}

const DAY_MS = 86_400_000;
const KINDS: Record<string, Arrival['kind']> = {
  ORDER_CANCEL: 'cancel',
  ORDER_MODIFY: 'amend',
  POSITION_MODIFY: 'amend',
  POSITION_CLOSE_ID: 'close',
  POSITION_PARTIAL: 'close',
  POSITION_CLOSE_BY: 'close',
};

export const defined = <T extends object>(record: T): T =>
  Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as T;

/** What a request states, in the ledger's words. Undefined if it is not one that the broker knows. */
export function arrivalOf(book: Book, request: TradeRequest): Arrival | undefined {
  const [, side, suffix = '_MARKET'] =
    /^ORDER_TYPE_(BUY|SELL)(_LIMIT|_STOP|_STOP_LIMIT)?$/.exec(request.actionType) ?? [];
  const kind = side ? 'place' : KINDS[request.actionType];
  if (!kind || (side && !(request.symbol && request.volume))) return undefined;
  const type = side ? (suffix.slice(1).toLowerCase() as Arrival['type']) : undefined;
  const order = book.orders.get(request.orderId ?? '');
  const stops = request.stopLimitPrice || (type ?? (order && currentType(order)))?.startsWith('stop');
  return defined({
    atMs: book.nowMs,
    kind,
    executed: false,
    refused: false,
    ref: request.clientId,
    orderId: request.orderId,
    positionId: book.positions.get(request.positionId ?? '')?.id ?? request.positionId,
    symbol: request.symbol,
    side: side?.toLowerCase() as Side | undefined,
    type,
    quantity: request.volume,
    limitPrice: stops ? request.stopLimitPrice : request.openPrice,
    stopPrice: stops ? request.openPrice : undefined,
    stopLoss: request.stopLoss || undefined,
    takeProfit: request.takeProfit || undefined,
  });
}

export function execute(book: Book, trade: Trade): TradeResult {
  const { request, arrival } = trade;
  if (arrival.kind === 'place') return place(book, trade);
  if (request.actionType.startsWith('ORDER_')) {
    const order = book.orders.get(request.orderId ?? '');
    if (order?.state !== 'working') return { code: 'UNKNOWN_TICKET' };
    if (arrival.kind === 'amend') return modifyOrder(book, order, trade);
    book.end(order, 'canceled');
    return { code: 'DONE', orderId: order.id };
  }
  const position = openPosition(book, request.positionId);
  if (!position) return { code: 'POSITION_CLOSED' };
  if (arrival.kind === 'close') return close(book, position, trade);
  if (!setLevels(book, position, trade, {})) return { code: 'NO_CHANGES' };
  book.terminal.showPosition(position);
  return { code: 'DONE', positionId: position.ticket };
}

function openPosition(book: Book, ticket = ''): Position | undefined {
  const position = book.positions.get(ticket);
  return position?.quantity && position.ticket === ticket ? position : undefined;
}

const newOrder = (book: Book, { ticket, look, request }: Trade) =>
  ({ id: ticket, ref: request.clientId, filled: 0, state: 'working', placedAtMs: book.nowMs, look }) as const;

function place(book: Book, trade: Trade): TradeResult {
  const { arrival, request, ticket } = trade;
  const { symbol = '', side = 'buy', type = 'market', quantity = 0, limitPrice, stopPrice } = arrival;
  if (type === 'stop_limit' && book.platform === 'mt4') return { code: 'INVALID' };
  const unpriced = (type.endsWith('limit') && !limitPrice) || (type.startsWith('stop') && !stopPrice);
  if (unpriced || (stopPrice && beyond(side, book.priceOf(symbol), stopPrice) >= 0)) return { code: 'INVALID_PRICE' };
  const [filling] = request.fillingModes ?? [];
  if (filling === 'ORDER_FILLING_FOK' && (book.nextFill ?? quantity) < quantity) {
    book.nextFill = undefined;
    return { code: 'REJECT' };
  }

  const { type: lifetime, time } = request.expiration ?? {};
  const endOfDayMs = (Math.floor(book.nowMs / DAY_MS) + 1) * DAY_MS;
  const order: Order = {
    ...newOrder(book, trade),
    ...{ aliases: [ticket], symbol, side, type, quantity, limitPrice, stopPrice },
    stopLoss: arrival.stopLoss,
    takeProfit: arrival.takeProfit,
    expiresAtMs: time ? Date.parse(time) : lifetime === 'ORDER_TIME_DAY' ? endOfDayMs : undefined,
  };
  arrival.orderId = ticket;
  book.add(order);
  if (filling === 'ORDER_FILLING_IOC' && order.state === 'working') book.end(order, 'canceled');
  return { code: codeOf(order), orderId: ticket, positionId: order.position?.ticket };
}

const codeOf = ({ filled, quantity }: Order): TradeResult['code'] =>
  filled > 0 && filled < quantity ? 'DONE_PARTIAL' : 'DONE';

function close(book: Book, position: Position, trade: Trade): TradeResult {
  const { closeByPositionId, volume = position.quantity } = trade.request;
  const other = openPosition(book, closeByPositionId);
  if (closeByPositionId && (other?.symbol !== position.symbol || other.side === position.side))
    return { code: 'INVALID' };
  if (volume > position.quantity) return { code: 'INVALID_CLOSE_VOLUME' };
  const quantity = Math.min(volume, other?.quantity ?? volume);
  const [positionId, mt4] = [position.ticket, book.platform === 'mt4'];
  const closeOut = (closes: Position, made: Trade): Order => {
    const order: Order = {
      ...newOrder(book, made),
      ...{ symbol: closes.symbol, side: opposite(closes.side), type: 'market', quantity, closes },
      aliases: mt4 ? [] : [made.ticket],
    };
    book.add(order);
    return order;
  };
  const order = closeOut(position, trade);
  if (other) closeOut(other, { ...trade, ticket: book.newTicket() });
  trade.arrival.orderId = order.id;
  return { code: codeOf(order), orderId: mt4 ? positionId : order.id, positionId };
}

function modifyOrder(book: Book, order: Order, trade: Trade): TradeResult {
  const { openPrice, stopLimitPrice = order.limitPrice } = trade.request;
  const type = currentType(order);
  // The rest of a market order has no price, and cannot be changed.
  if (type === 'market' || !openPrice) return { code: 'INVALID' };
  if (type !== 'limit' && !order.triggered && beyond(order.side, book.priceOf(order.symbol), openPrice) >= 0)
    return { code: 'INVALID_PRICE' };
  const entry = type === 'limit' ? { limitPrice: openPrice } : { stopPrice: openPrice, limitPrice: stopLimitPrice };
  if (!setLevels(book, order, trade, entry)) return { code: 'NO_CHANGES' };
  // The rest of a part fill waits for the price to move.
  if (order.filled > 0 || !book.match(order)) book.terminal.showOrder(order);
  return { code: 'DONE', orderId: order.id };
}

/** A stop-loss or take-profit that the request leaves out is taken off. Returns whether anything changed. */
function setLevels(book: Book, subject: Levels, { arrival, index }: Trade, entry: Levels): boolean {
  const levels = (): Levels => {
    const { limitPrice, stopPrice, stopLoss, takeProfit } = subject;
    return defined({ limitPrice, stopPrice, stopLoss, takeProfit });
  };
  const before = levels();
  Object.assign(subject, entry, { stopLoss: arrival.stopLoss, takeProfit: arrival.takeProfit });
  const after = levels();
  if (JSON.stringify(before) === JSON.stringify(after)) return false;
  book.record.levelChanges.push({ atMs: book.nowMs, arrival: index, before, after });
  return true;
}
