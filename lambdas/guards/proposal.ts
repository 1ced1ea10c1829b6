import { notFound, type Refusal, refuse } from '../core/refusal.ts';
import type { Call } from '../idempotency/command.ts';
import { stopMove } from '../model/amendment-effect.ts';
import { publicId } from '../model/id.ts';
import { type Amend, targetOrderId } from '../model/instruction.ts';
import { currentTerms, isOrder } from '../model/operation.ts';
import type { Report } from '../model/report.ts';
import { type Terms, unlessZero } from '../model/terms.ts';
import { readOperation } from '../operations/operation-store.ts';
import { justPlaced, sightAtVenue } from '../routing/conduct/target.ts';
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
    const report = sighting?.kind === 'found' ? sighting.report : order.report;
    return withTighterStop(currentTerms({ ...order, report }), report);
  }
  const sighting = await sightAtVenue(job, target, job.context.clock.nowMs());
  if (sighting.kind === 'failed')
    return refuse('venue_unreachable', `The order could not be read, to check it. ${sighting.message}`);
  const report = sighting.kind === 'found' ? sighting.report : undefined;
  if (report?.terms) return withTighterStop(report.terms, report);
  const order = await justPlaced(job, ['positionId' in target ? target.positionId : target.venueOrderId]);
  return isOrder(order) ? currentTerms(order) : notFound('working order or open position');
}

/** The filled part of an order may have a stop-loss of its own. An amendment sets both, so the tighter one counts. */
function withTighterStop(terms: Partial<Terms>, report: Report | undefined): Partial<Terms> {
  const stopLoss = unlessZero(report?.positionLevels?.stopLoss);
  return stopMove(terms.side, unlessZero(terms.stopLoss), stopLoss) === 'tightened' ? { ...terms, stopLoss } : terms;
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
