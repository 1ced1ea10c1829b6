import type { Levels, OrderType } from '../client/index.ts';

/** The type that an order's prices imply. Even an empty price counts, so that it is refused and not sent at market. */
export function impliedType({ limitPrice, stopPrice }: Levels): OrderType {
  if (stopPrice === undefined) return limitPrice === undefined ? 'market' : 'limit';
  return limitPrice === undefined ? 'stop' : 'stop_limit';
}
