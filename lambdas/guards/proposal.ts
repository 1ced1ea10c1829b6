import { notFound, type Refusal, refuse } from '../core/refusal.ts';
import type { Call } from '../idempotency/command.ts';
import { publicId } from '../model/id.ts';
import { type Amend, targetOrderId } from '../model/instruction.ts';
import { currentTerms, isOrder } from '../model/operation.ts';
import type { Terms } from '../model/terms.ts';
import { readOperation } from '../operations/operation-store.ts';
import { sightAtVenue } from '../routing/conduct/target.ts';
import type { Job } from '../routing/job.ts';
import { lookUpOne, wantedFor } from '../routing/refresh.ts';
import type { Intent } from '../trading/admission.ts';

/**
 * The order or position that an amendment would change, as it stands. For one of our orders the venue is asked only if
 * `fresh`, as its stop-loss may have been moved by its position; if that fails, our record has to do.
 */
export async function termsBefore(job: Job, { target }: Amend, fresh: boolean): Promise<Partial<Terms> | Refusal> {
  if ('orderId' in target) {
    const order = await readOperation(job.context, target.orderId);
    if (!isOrder(order)) return notFound('order');
    const sighting = fresh && order.report ? await lookUpOne(job, { ...wantedFor(order), withLegs: true }) : undefined;
    return currentTerms(sighting?.kind === 'found' ? { ...order, report: sighting.report } : order);
  }
  const sighting = await sightAtVenue(job, target, job.context.clock.nowMs());
  if (sighting.kind === 'failed')
    return refuse('venue_unreachable', `The order could not be read, to check it. ${sighting.message}`);
  return (sighting.kind === 'found' && sighting.report.terms) || notFound('working order or open position');
}

/** What a pre-trade hook is shown. */
export function proposalView({ attribution }: Call, intent: Intent, terms: Partial<Terms>): object {
  const { accountId, instruction, clientOrderId, comment } = intent;
  const { actor, reason, credentialId, idempotencyKey } = attribution;
  const orderId = targetOrderId(instruction);
  return {
    action: instruction.kind === 'place' && orderId ? 'replace' : instruction.kind,
    accountId,
    orderId: orderId && publicId('ord', orderId),
    order: { ...terms, clientOrderId, comment, options: instruction.native },
    actor,
    reason,
    key_id: credentialId,
    idempotencyKey,
  };
}
