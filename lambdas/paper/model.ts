import type { Decimal } from '../core/decimal.ts';

export const MARKET_TYPES = ['ORDER_TYPE_BUY', 'ORDER_TYPE_SELL'] as const;
export const PENDING_TYPES = [
  'ORDER_TYPE_BUY_LIMIT',
  'ORDER_TYPE_SELL_LIMIT',
  'ORDER_TYPE_BUY_STOP',
  'ORDER_TYPE_SELL_STOP',
  'ORDER_TYPE_BUY_STOP_LIMIT',
  'ORDER_TYPE_SELL_STOP_LIMIT',
] as const;

export type PaperOrderType = (typeof MARKET_TYPES)[number] | (typeof PENDING_TYPES)[number];

export interface Fill {
  volume: Decimal;
  price: Decimal;
  atMs: number;
}

/** An order with its fills. The deals and the position that the protocol shows are views of it. */
export interface PaperOrder {
  /** The time in milliseconds and three more digits, so tickets sort by time with no counter to contend for. */
  ticket: string;
  version: number;
  type: PaperOrderType;
  state: 'PLACED' | 'PARTIAL' | 'FILLED' | 'CANCELED' | 'EXPIRED';
  symbol: string;
  volume: Decimal;
  openPrice?: Decimal;
  stopLimitPrice?: Decimal;
  stopLoss?: Decimal;
  takeProfit?: Decimal;
  clientId?: string;
  comment?: string;
  fills: Fill[];
  placedAtMs: number;
  expiresAtMs?: number;
  doneAtMs?: number;
  /** Lookups leave the order out until then. */
  visibleAtMs: number;
}

export const sideOf = ({ type }: Pick<PaperOrder, 'type'>): 'BUY' | 'SELL' => (type.includes('_BUY') ? 'BUY' : 'SELL');

export const isResting = ({ state }: PaperOrder): boolean => state === 'PLACED' || state === 'PARTIAL';

/** Made-up prices, so that a first order needs no set-up. Setting a price lists any other symbol. */
export const OPENING_PRICES: ReadonlyMap<string, Decimal> = new Map([
  ['EURUSD', '1.0849'],
  ['GBPUSD', '1.2712'],
  ['USDJPY', '151.42'],
  ['XAUUSD', '2350.5'],
  ['BTCUSD', '64000'],
  ['AAPL', '190.25'],
]);
