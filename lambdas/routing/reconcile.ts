import { type Account, venueOf } from '../accounts/account.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { isWorking, lacksPrice, type Order, statusOf } from '../orders/order.ts';
import { acceptedAtMs } from '../orders/order-id.ts';
import { applyEvents, logFields } from '../orders/order-store.ts';
import { attemptOf, type OrderEvent } from '../orders/transition.ts';

/** Whether the venue may know something about the order that we do not. */
export const isUncertain = (order: Order): boolean => order.progress.state === 'unknown' || isWorking(statusOf(order));

/** Asks the venue about orders of one account, in one pass. Returns an event for each, in the same order. */
export async function lookUp(
  context: Context,
  account: Account,
  orders: Order[],
  limitMs?: number,
): Promise<OrderEvent[]> {
  const startedAtMs = context.clock.nowMs();
  const wanted = orders.map(({ id, ref, terms, report }) => ({
    ref,
    terms,
    sinceMs: acceptedAtMs(id),
    venueOrderId: report?.venueOrderId,
  }));
  const sightings = await venueOf(context, account).lookUp(wanted, stopAtMs(context, limitMs));

  return orders.map((order, index) => {
    const sighting = sightings[index] ?? { kind: 'failed', message: 'The adapter gave no answer for this order.' };
    if (sighting.kind === 'failed') context.log.warn('lookup failed', { ...logFields(order), cause: sighting.message });
    const token = attemptOf(order.progress)?.token;
    return { type: 'looked_up', sighting, token, startedAtMs, settleAfterMs: account.venue.settleAfterMs };
  });
}

/**
 * Brings an order up to date: passed deadlines take effect, and the venue is asked if there is anything to ask.
 * `withPrice` asks also about a finished order whose fills the venue has not yet told us.
 */
export async function reconcile(
  context: Context,
  account: Account,
  known: Order,
  { limitMs, withPrice = false }: { limitMs?: number; withPrice?: boolean } = {},
): Promise<Order> {
  const order = await applyEvents(context, known, { type: 'tick' });
  if (!isUncertain(order) && !(withPrice && lacksPrice(order))) return order;
  return applyEvents(context, order, ...(await lookUp(context, account, [order], limitMs)));
}
