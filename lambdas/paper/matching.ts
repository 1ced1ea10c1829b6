import { compare, type Decimal, subtract, sum } from '../core/decimal.ts';
import { isResting, type PaperOrder, sideOf } from './model.ts';

export const filledVolume = (order: PaperOrder): Decimal => sum(order.fills.map((fill) => fill.volume));

export const remainingVolume = (order: PaperOrder): Decimal => subtract(order.volume, filledVolume(order));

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
