import type { trading } from '@alpacahq/alpaca-trade-api/rest';
import type { AmendmentState, Reading } from '../../domain/venue.ts';
import { amount } from '../fields.ts';
import type { Ask } from './client.ts';
import { attempt, type OrderReader, orderReader } from './order-reader.ts';
import { isLive } from './reports.ts';

/** The order that an amendment makes carries the amendment's ref, and so says what became of it. */

/** An order gets to these only once it has taken the old one's place. */
const IN_FORCE = new Set(['new', 'partially_filled', 'filled', 'replaced', 'pending_replace']);

export const amendmentOf = (ask: Ask, ref: string): Promise<Reading<AmendmentState>> =>
  attempt(() => stateByRef(orderReader(ask), ref));

async function stateByRef(reader: OrderReader, ref: string): Promise<AmendmentState> {
  const made = await reader.readByRef(ref);
  if (!made) return { state: 'absent' };
  if (made.status === 'rejected') return { state: 'rejected', message: 'The venue rejected the amended order.' };
  if (IN_FORCE.has(made.status ?? '')) return { state: 'applied' };

  const old = await reader.neighbour(made, 'replaces', 1);
  if (old?.status === 'replaced' && old.replacedBy === made.id) return { state: 'applied' };
  // An old order that is `replaced` may not name its successor yet.
  const isOldOpen = old && (isLive(old) || (old.status === 'replaced' && !old.replacedBy));
  const hasFailed = old && old.status !== 'pending_replace' && !(isOldOpen && isLive(made));
  return hasFailed
    ? { state: 'rejected', message: `The amendment was not carried out, and the order is ${old.status}.` }
    : { state: 'pending' };
}

/** What the orders show of an amendment of `orderId` that Alpaca has just answered with a 422. */
export const amendmentDespiteRefusal = (
  ask: Ask,
  orderId: string,
  patch: trading.PatchOrderRequest,
): Promise<Reading<AmendmentState>> =>
  attempt(async () => {
    const reader = orderReader(ask);
    const byRef = await stateByRef(reader, patch.clientOrderId ?? '');
    if (byRef.state !== 'absent') return byRef;
    // The old order was not changing a moment ago, when the amendment was prepared.
    const old = await reader.read(orderId);
    if (old?.status === 'pending_replace') return { state: 'pending' };
    if (old?.status !== 'replaced' || !old.replacedBy) return byRef;
    const made = await reader.get(old.replacedBy);
    if (!made) return { state: 'pending' };
    const isAsAsked = (['qty', 'limitPrice', 'stopPrice'] as const).every(
      (level) => patch[level] === undefined || patch[level] === amount(made[level]),
    );
    return isAsAsked ? { state: 'applied' } : byRef;
  });
