import { notFound, type Refusal, refuse } from '../core/refusal.ts';
import type { Call } from '../idempotency/command.ts';
import { publicId } from '../model/id.ts';
import { type Amend, type Place, targetOrderId } from '../model/instruction.ts';
import { currentTerms, isOrder } from '../model/operation.ts';
import { namedLevels, type Terms } from '../model/terms.ts';
import { readOperation } from '../operations/operation-store.ts';
import { sightAtVenue } from '../routing/conduct/target.ts';
import type { Job } from '../routing/job.ts';
import type { Intent } from '../trading/admission.ts';

/** The order as it would stand. For an amendment by ticket, the venue is asked what that order is. */
export async function proposedTerms(job: Job, instruction: Place | Amend): Promise<Partial<Terms> | Refusal> {
  if (instruction.kind === 'place') return instruction.terms;
  const { target, changes } = instruction;
  if ('orderId' in target) {
    const order = await readOperation(job.context, target.orderId);
    return isOrder(order)
      ? { ...currentTerms(order), ...namedLevels(changes, order.instruction.terms) }
      : notFound('order');
  }
  const sighting = await sightAtVenue(job, target, job.context.clock.nowMs());
  if (sighting.kind === 'failed')
    return refuse('venue_unreachable', `The order could not be read, to check it. ${sighting.message}`);
  const terms = sighting.kind === 'found' ? sighting.report.terms : undefined;
  return terms ? { ...terms, ...namedLevels(changes, terms) } : notFound('working order or open position');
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
