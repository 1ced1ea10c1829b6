import { isoTime } from '../core/clock.ts';
import type { Context } from '../core/context.ts';
import { notFound, type Refusal, refuse, refuseField } from '../core/refusal.ts';
import type { Caller } from '../credentials/api-key.ts';
import { readAccountFor } from '../credentials/reach.ts';
import { type Change, changed } from '../idempotency/change.ts';
import type { Attribution } from '../model/attribution.ts';
import { accountIdOf, type Id, publicId } from '../model/id.ts';
import { carriesRef, type Operation, outcomeOf } from '../model/operation.ts';
import type { Resolution } from '../model/transition.ts';
import { keyTtlWrites } from '../operations/key-lifetime.ts';
import { advanced, operationWrite, readOperation } from '../operations/operation-store.ts';
import { unresolvedWrites } from '../operations/unresolved.ts';
import { reconcile } from '../routing/reconcile.ts';
import type { Write } from '../store/table.ts';

/** A person settles what the venue's API could not prove. It sends nothing. */
export async function resolve(
  context: Context,
  { caller, attribution }: { caller: Caller; attribution: Attribution },
  id: Id,
  resolution: Resolution,
): Promise<Change<Operation> | Refusal> {
  const [account, known] = await Promise.all([
    readAccountFor(context, caller, accountIdOf(id)),
    readOperation(context, id),
  ]);
  if (!account || !known) return notFound('operation');
  if (resolution.venueOrderId && !(resolution.outcome === 'applied' && carriesRef(known)))
    return refuseField('venueOrderId', 'belongs only to an order or a close that is applied');

  // The venue's own word comes before anyone's evidence.
  const before = await reconcile({ context, account, hurried: true }, known);
  const { progress } = before;
  const operationId = publicId('op', id);
  if (progress.state !== 'unknown') {
    const state = progress.state === 'sending' ? 'still being sent' : outcomeOf(before);
    return refuse('not_unknown', `Only an unknown can be resolved, and this is ${state}.`, { operationId });
  }
  const after = advanced(before, [{ type: 'resolved', ...resolution, by: attribution.actor }], context.clock.nowMs());
  if (after === before) {
    const detail = `It may yet reach the venue. It cannot be called rejected before ${isoTime(progress.attempt.quietUntilMs)}.`;
    return refuse('quiet_period', detail, { operationId });
  }

  const { outcome: resolvedAs, evidence } = resolution;
  return changed(
    after,
    'operation.resolved',
    { accountId: account.id, operationId, resolvedAs, evidence },
    operationWrite(context, after, before),
    ...unresolvedWrites(before, after),
    ...(await holding(context, keyTtlWrites(context, before, after))),
  );
}

/** After a restore the key's record may be gone, and must not then fail the transaction. */
async function holding({ table }: Context, writes: Write[]): Promise<Write[]> {
  const records = await Promise.all(writes.map(({ key }) => table.get(key)));
  return writes.filter((_, index) => records[index]);
}
