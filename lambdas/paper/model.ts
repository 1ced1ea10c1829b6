import { type Decimal, subtract, sum } from '../platform/decimal.ts';

export interface Fill {
  volume: Decimal;
  price: Decimal;
  atMs: number;
}

/** A request, a stop-loss, a take-profit or a stop-out. */
export type CloseReason = 'EXPERT' | 'SL' | 'TP' | 'SO';

/**
 * An order with its fills. The deals and the position that the protocol shows are views of it: each opening order has a
 * position of its own, with the same ticket, as on a hedging account.
 */
export interface PaperOrder {
  /** The time in milliseconds and three more digits, so tickets sort by time with no counter to contend for. */
  ticket: string;
  /** 0 until it is stored. */
  version: number;
  /** As in `ORDER_TYPE_BUY_LIMIT`. */
  type: string;
  state: 'PLACED' | 'PARTIAL' | 'FILLED' | 'CANCELED' | 'EXPIRED';
  symbol: string;
  volume: Decimal;
  openPrice?: Decimal;
  stopLimitPrice?: Decimal;
  stopLoss?: Decimal;
  takeProfit?: Decimal;
  clientId?: string;
  comment?: string;
  magic?: number;
  fills: Fill[];
  /** How much of its position has been closed. */
  closedVolume?: Decimal;
  /** Set on an order that closes another's position. */
  closes?: { positionId: string; profit: Decimal; reason: CloseReason };
  placedAtMs: number;
  expiresAtMs?: number;
  doneAtMs?: number;
  /** Lookups leave the order out until then. */
  visibleAtMs: number;
}

export const sideOf = ({ type }: Pick<PaperOrder, 'type'>): 'BUY' | 'SELL' => (type.includes('_BUY') ? 'BUY' : 'SELL');

export const isResting = ({ state }: PaperOrder): boolean => state === 'PLACED' || state === 'PARTIAL';

const filledVolume = (order: PaperOrder): Decimal => sum(order.fills.map((fill) => fill.volume));

export const remainingVolume = (order: PaperOrder): Decimal => subtract(order.volume, filledVolume(order));

/** The size of its position. */
export const heldVolume = (order: PaperOrder): Decimal =>
  order.closes ? '0' : subtract(filledVolume(order), order.closedVolume ?? '0');

/** Made-up prices, so that a first order needs no set-up. Setting a price lists any other symbol. */
export const OPENING_PRICES: ReadonlyMap<string, Decimal> = new Map([
  ['EURUSD', '1.0849'],
  ['GBPUSD', '1.2712'],
  ['USDJPY', '151.42'],
  ['XAUUSD', '2350.5'],
  ['BTCUSD', '64000'],
  ['AAPL', '190.25'],
]);

export const OPENING_BALANCE: Decimal = '100000';

const CURRENCY_PAIR = /^(EUR|GBP|USD|JPY|CHF|AUD|NZD|CAD){2}$/;

/** What one lot holds, and the smallest step of its price. */
export const specificationOf = (symbol: string): { contractSize: Decimal; point: Decimal } =>
  CURRENCY_PAIR.test(symbol)
    ? { contractSize: '100000', point: symbol.endsWith('JPY') ? '0.001' : '0.00001' }
    : { contractSize: '1', point: '0.01' };
