import Big from 'big.js';
import { averagePrice, compare, type Decimal, subtract, sum } from '../platform/decimal.ts';
import {
  type CloseReason,
  type Fill,
  heldVolume,
  isResting,
  type PaperOrder,
  remainingVolume,
  sideOf,
  specificationOf,
} from './model.ts';

/** Above zero when `price` is on the far side of the order's own: higher for a buy, lower for a sell. */
const beyond = (order: PaperOrder, price: Decimal): number =>
  compare(price, order.openPrice ?? price) * (sideOf(order) === 'BUY' ? 1 : -1);

export const isTriggered = (order: PaperOrder, price: Decimal): boolean =>
  order.type.includes('_STOP') && beyond(order, price) >= 0;

export function expire(order: PaperOrder, nowMs: number): PaperOrder {
  const due = isResting(order) && order.expiresAtMs !== undefined && nowMs >= order.expiresAtMs;
  return due ? { ...order, state: 'EXPIRED', doneAtMs: order.expiresAtMs } : order;
}

/** What `price` does to an order. There is no spread, and any volume fills at the price unless `atMost` limits it. */
export function match(placed: PaperOrder, price: Decimal, nowMs: number, atMost?: Decimal): PaperOrder {
  const order = expire(placed, nowMs);
  if (!isResting(order)) return order;

  if (order.type.endsWith('_STOP_LIMIT')) {
    if (!isTriggered(order, price)) return order;
    const limit = { ...order, type: `ORDER_TYPE_${sideOf(order)}_LIMIT`, openPrice: order.stopLimitPrice } as const;
    return match(limit, price, nowMs, atMost);
  }
  const waiting = order.type.endsWith('_LIMIT') ? beyond(order, price) > 0 : beyond(order, price) < 0;
  if (waiting) return order;

  const remaining = remainingVolume(order);
  const short = atMost !== undefined && compare(atMost, remaining) < 0;
  const fills = [...order.fills, { volume: short ? atMost : remaining, price, atMs: nowMs }];
  return short ? { ...order, fills, state: 'PARTIAL' } : { ...order, fills, state: 'FILLED', doneAtMs: nowMs };
}

export const entryPrice = ({ fills }: PaperOrder): Decimal =>
  averagePrice(fills.map(({ volume, price }) => ({ quantity: volume, price })));

/** In the quote currency, with no conversion. */
export function profitOf(opening: PaperOrder, volume: Decimal, price: Decimal): Decimal {
  const gain = new Big(subtract(price, entryPrice(opening))).times(sideOf(opening) === 'BUY' ? 1 : -1);
  return gain.times(volume).times(specificationOf(opening.symbol).contractSize).round(2).toFixed();
}

export type Closing = Pick<PaperOrder, 'ticket' | 'clientId' | 'comment' | 'magic' | 'visibleAtMs'> &
  Fill & { reason: CloseReason };

/** The opening order with less of a position, and the order that closed it. */
export function closeOut(
  opening: PaperOrder,
  { volume, price, atMs, reason, ...labels }: Closing,
): [PaperOrder, PaperOrder] {
  const closing: PaperOrder = {
    ...labels,
    version: 0,
    type: `ORDER_TYPE_${sideOf(opening) === 'BUY' ? 'SELL' : 'BUY'}`,
    state: 'FILLED',
    symbol: opening.symbol,
    volume,
    fills: [{ volume, price, atMs }],
    closes: { positionId: opening.ticket, profit: profitOf(opening, volume, price), reason },
    placedAtMs: atMs,
    doneAtMs: atMs,
  };
  return [{ ...opening, closedVolume: sum([opening.closedVolume ?? '0', volume]) }, closing];
}

/** Which of its position's levels `price` has reached, if either. */
export function stoppedBy(order: PaperOrder, price: Decimal): 'SL' | 'TP' | undefined {
  const gainOver = (level: Decimal): number => compare(price, level) * (sideOf(order) === 'BUY' ? 1 : -1);
  if (heldVolume(order) === '0') return undefined;
  if (order.stopLoss && gainOver(order.stopLoss) <= 0) return 'SL';
  return order.takeProfit && gainOver(order.takeProfit) >= 0 ? 'TP' : undefined;
}
