import type { Fill } from '../../domain/fill.ts';
import { publicId } from '../../domain/id.ts';
import type { FillView } from './schemas.ts';

export const fillView = (fill: Omit<Fill, 'cause' | 'orgId'> & Partial<Pick<Fill, 'cause'>>): FillView => ({
  id: fill.id,
  accountId: fill.accountId,
  version: fill.version,
  time: fill.time,
  symbol: fill.symbol,
  side: fill.side,
  quantity: fill.busted ? '0' : fill.quantity,
  price: fill.price,
  commission: fill.commission ?? null,
  swap: fill.swap ?? null,
  profit: fill.profit ?? null,
  cause: fill.cause ?? null,
  operationId: fill.operationId ? publicId('op', fill.operationId) : null,
  orderId: fill.orderId ? publicId('ord', fill.orderId) : null,
  clientOrderId: fill.clientOrderId,
  venueOrderId: fill.venueOrderId,
  positionId: fill.positionId,
});
