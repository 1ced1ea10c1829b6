import type { Context } from '../core/context.ts';
import { isBatch, outcomeOfTrade, pointerTo, type Trade } from '../model/batch.ts';
import { publicId } from '../model/id.ts';
import { isOrder } from '../model/operation.ts';
import { loggedOf, tradeView } from '../views/trade.ts';
import { json, problem, RETRY_SOON, type Reply, withHeaders } from './reply.ts';

/** The one place where an outcome becomes an HTTP status. */
export async function tradeReply(context: Context, trade: Trade): Promise<Reply> {
  const view = await tradeView(context, trade);
  const logged = loggedOf(trade);
  const location = `/v1/${isBatch(trade) ? 'batches' : 'operations'}/${pointerTo(trade)}`;
  switch (outcomeOfTrade(trade)) {
    case 'applied':
    case 'partial': {
      const made = isBatch(trade)
        ? trade.batch.kind === 'orders' && location
        : isOrder(trade) && `/v1/orders/${publicId('ord', trade.id)}`;
      return made ? withHeaders({ ...json(201, view), logged }, { location: made }) : { ...json(200, view), logged };
    }
    case 'no_change':
      return { ...json(200, view), logged };
    case 'pending':
    case 'unknown':
      return withHeaders({ ...json(202, view), logged }, { location, ...RETRY_SOON });
    case 'rejected':
      return { ...problem(424, 'rejected', 'It did not happen. A fresh attempt needs a new key.', view), logged };
  }
}
