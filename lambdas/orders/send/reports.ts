import type { Operation } from '../../domain/operation.ts';
import type { Finding, OperationEvent } from '../../domain/transition.ts';
import { logFields } from '../store/log-fields.ts';
import { applyEvents } from '../store/operation-store.ts';
import type { Job } from './job.ts';

/** What a venue has said of an operation, or has failed to say. */
export interface Observation {
  finding: Finding;
  /** When the venue was asked. Absent for a report that it pushed. Only a search that began late enough proves absence. */
  askedAtMs?: number;
  /** A failure is not logged, as it has been for enough other orders of the same pass. */
  isQuiet?: boolean;
}

/**
 * The one way in for a venue's reports, polled or pushed. `known` is the operation as it was read before the venue
 * spoke. A report that is repeated, late or out of order changes nothing. Returns the operation as stored.
 */
export const applyReport = (job: Job, known: Operation, observation: Observation): Promise<Operation> =>
  applyEvents(job.context, known, { type: 'tick' }, reportEvent(job, known, observation));

/** For a sender, which stores the report in the same write as the answer to its send. */
export function reportEvent({ context, account }: Job, basis: Operation, observation: Observation): OperationEvent {
  const { finding, askedAtMs: startedAtMs = context.clock.nowMs() } = observation;
  if (finding.kind === 'failed' && !observation.isQuiet)
    context.log.warn('lookup failed', { ...logFields(basis), cause: finding.message });
  return { type: 'looked_up', finding, basis, startedAtMs, settleAfterMs: account.venue.settleAfterMs };
}
