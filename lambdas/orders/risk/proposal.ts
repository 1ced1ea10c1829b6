import { stopMove } from '../../domain/amendment-effect.ts';
import { publicId } from '../../domain/id.ts';
import { type Amend, targetOrderId } from '../../domain/instruction.ts';
import { currentTerms, isOrder } from '../../domain/operation.ts';
import type { Report } from '../../domain/report.ts';
import { type Terms, unlessZero } from '../../domain/terms.ts';
import type { ScopedKey } from '../../idempotency/keyed-request.ts';
import type { Call } from '../../idempotency/mutation.ts';
import { digest, sortedJson } from '../../platform/digest.ts';
import { notFound, type Refusal, refuse } from '../../platform/refusal.ts';
import type { Intent } from '../accept/admission.ts';
import { justPlaced, lookUpAtVenue } from '../send/instructions/target.ts';
import type { Job } from '../send/job.ts';
import { lookUpOne, queryFor } from '../send/lookup.ts';
import { readOperation } from '../store/operation-store.ts';

/**
 * The order or position that an amendment would change, as it stands. For one of our orders the venue is asked only if
 * `fresh`, as its stop-loss may have been moved by its position; if that fails, our record has to do.
 */
export async function termsBefore(job: Job, { target }: Amend, fresh: boolean): Promise<Partial<Terms> | Refusal> {
  if ('orderId' in target) {
    const order = await readOperation(job.context, target.orderId);
    if (!isOrder(order)) return notFound('order');
    const lookup = fresh && order.report ? await lookUpOne(job, { ...queryFor(order), withLegs: true }) : undefined;
    const report = lookup?.kind === 'found' ? lookup.report : order.report;
    return withTighterStop(currentTerms({ ...order, report }), report);
  }
  const lookup = await lookUpAtVenue(job, target, job.context.clock.nowMs());
  if (lookup.kind === 'failed')
    return refuse('venue_unreachable', `The order could not be read, to check it. ${lookup.message}`);
  const report = lookup.kind === 'found' ? lookup.report : undefined;
  if (report?.terms) return withTighterStop(report.terms, report);
  const order = await justPlaced(job, ['positionId' in target ? target.positionId : target.venueOrderId]);
  return isOrder(order) ? currentTerms(order) : notFound('working order or open position');
}

/** The filled part of an order may have a stop-loss of its own. An amendment sets both, so the tighter one counts. */
function withTighterStop(terms: Partial<Terms>, report: Report | undefined): Partial<Terms> {
  const stopLoss = unlessZero(report?.positionLevels?.stopLoss);
  return stopMove(terms.side, unlessZero(terms.stopLoss), stopLoss) === 'tightened' ? { ...terms, stopLoss } : terms;
}

/** A dry run has no key, and proposes nothing. */
export type ProposingCall = Call & { key?: ScopedKey; inline?: boolean; storesOnly?: boolean };

/** Where a leg stands in its batch, counted from 0. */
export interface BatchPlace {
  index: number;
  size: number;
}

/** It is made only from what the caller sent, so a retry has the same one. A refusal frees the key for another order. */
function proposalId({ key }: ProposingCall, { accountId, instruction }: Intent, batch: BatchPlace | undefined): string {
  const replaces = instruction.kind === 'place' && instruction.replaces;
  const asked = replaces ? [replaces.orderId, replaces.changes] : instruction;
  return `prp_${Buffer.from(digest(sortedJson([key, accountId, asked, batch])), 'base64url').toString('hex', 0, 16)}`;
}

/** What a pre-trade hook is shown. */
export function proposalView(call: ProposingCall, intent: Intent, terms: Partial<Terms>, batch?: BatchPlace): object {
  const { accountId, instruction, clientOrderId, comment } = intent;
  const { actor, reason, credentialId, idempotencyKey } = call.attribution;
  const orderId = targetOrderId(instruction);
  return {
    proposalId: proposalId(call, intent, batch),
    action: instruction.kind === 'place' && orderId ? 'replace' : instruction.kind,
    accountId,
    orderId: orderId && publicId('ord', orderId),
    order: { ...terms, clientOrderId, comment, options: instruction.native },
    batch,
    actor,
    reason,
    key_id: credentialId,
    idempotencyKey,
  };
}
