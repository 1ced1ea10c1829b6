import type { SendResult, Sighting, Verdict } from '../venues/venue.ts';
import type { Conclusion } from './conclusion.ts';
import type { Id } from './id.ts';
import type { Instruction } from './instruction.ts';
import { newerReport } from './newer-report.ts';
import {
  type Attempt,
  carriesRef,
  isOpen,
  isSettled,
  type Operation,
  type Progress,
  type RejectionReason,
  statusOf,
} from './operation.ts';
import { isResting, type Report } from './report.ts';
import { levelsOf } from './terms.ts';

/** What a person has established by other means. */
export interface Resolution {
  outcome: 'applied' | 'rejected';
  evidence: string;
  /** By which the order is followed from now on, if the venue has lost its ref. */
  venueOrderId?: string;
}

/** `part_done` says that the first of an amendment's two requests has taken effect. */
export type Finding = Sighting | Conclusion | { kind: 'part_done' };

export type OperationEvent =
  /** An invocation asks for the right to send this instruction. */
  | { type: 'attempt'; attempt: Attempt; instruction: Instruction }
  /** The holder of that right says how its send went. A `review` of the target overrules the venue's reply. */
  | { type: 'sent'; token: string; result: SendResult; review?: Conclusion }
  /** It ends without being sent, if it still has not been. */
  | { type: 'withdraw'; conclusion: Conclusion }
  /** Its request leaves it to the workflow. */
  | { type: 'release' }
  /** Deadlines that have passed take effect. */
  | { type: 'tick' }
  /** `basis` is the operation as it was when the lookup began. */
  | { type: 'looked_up'; finding: Finding; basis: Operation; startedAtMs: number; settleAfterMs: number }
  | { type: 'replaced'; by: Id }
  | { type: 'superseded' }
  | ({ type: 'resolved'; by: string } & Resolution)
  /** Its account has gained a webhook. */
  | { type: 'subscribed' }
  /** The table was restored, and has forgotten whatever was done with it since. */
  | { type: 'restored'; attempt: Attempt };

type Change = Partial<Operation> | undefined;

const MAX_BREAKS = 20;

/**
 * The state machine. Every change to an operation or an order is made here. An event that is stale, repeated or out of
 * place returns the very same object, so any event can be applied again to whatever a lost race left behind.
 */
export function transition(operation: Operation, event: OperationEvent, nowMs: number): Operation {
  const change = changeFor(operation, event, nowMs);
  if (!change) return operation;
  const next = { ...operation, ...change };
  const broken = 'report' in change && contradicts(operation, next);
  const entry = { atMs: nowMs, was: statusOf(operation), became: statusOf(next) };
  return {
    ...next,
    closedAtMs: isOpen(next) ? undefined : broken ? nowMs : (operation.closedAtMs ?? nowMs),
    breaks: broken ? [...(operation.breaks ?? []), entry].slice(-MAX_BREAKS) : operation.breaks,
  };
}

function changeFor(operation: Operation, event: OperationEvent, nowMs: number): Change {
  const { progress, sendByMs = Number.POSITIVE_INFINITY } = operation;
  switch (event.type) {
    case 'attempt': {
      if (progress.state !== 'queued' || nowMs < (progress.notBeforeMs ?? 0) || nowMs >= sendByMs) return undefined;
      const { attempt, instruction } = event;
      return { progress: { state: 'sending', attempt }, instruction, attemptedAtMs: nowMs, verdict: undefined };
    }
    case 'sent':
      return afterSend(operation, event, nowMs);
    case 'withdraw':
      return progress.state === 'queued' ? concluded(event.conclusion) : undefined;
    case 'release':
      return progress.state === 'queued' && progress.heldUntilMs !== undefined
        ? { progress: { state: 'queued' } }
        : undefined;
    case 'tick':
      return afterTick(operation, nowMs);
    case 'looked_up':
      return afterLookup(operation, event, nowMs);
    case 'superseded':
      return progress.state === 'unknown' && !operation.superseded ? { superseded: true } : undefined;
    case 'resolved':
      return afterResolution(operation, event, nowMs);
    case 'subscribed':
      return operation.announces ? undefined : { announces: true };
    case 'restored':
      return isSettled(operation) ? undefined : afterRestore(operation, event.attempt);
    case 'replaced':
      return operation.replacedBy === event.by ? undefined : { replacedBy: event.by };
  }
}

function afterSend(
  operation: Operation,
  { token, result, review }: OperationEvent & { type: 'sent' },
  nowMs: number,
): Change {
  const { verdict } = result;
  // The venue's yes to an order holds whenever it is heard, unless its own record has been read since.
  if (result.kind === 'accepted' && result.report) {
    return operation.report ? undefined : { progress: { state: 'applied' }, verdict, report: result.report };
  }
  const attempt = attemptOf(operation.progress);
  if (attempt?.token !== token) return undefined;
  if (review) return concluded(review);
  switch (result.kind) {
    case 'accepted':
      return { progress: { state: 'applied' }, verdict };
    case 'part_done':
      return { progress: { state: 'queued' }, verdict, partDone: true };
    case 'no_change':
      return { progress: { state: 'no_change' }, verdict };
    case 'refused':
      return rejected('venue_refused', verdict);
    case 'not_sent':
      return { progress: { state: 'queued', notBeforeMs: nowMs + (result.retryAfterMs ?? 0) }, verdict };
    case 'unclear':
      return operation.progress.state === 'sending' ? { progress: { state: 'unknown', attempt }, verdict } : undefined;
  }
}

function afterTick(operation: Operation, nowMs: number): Change {
  const { progress, sendByMs = Number.POSITIVE_INFINITY, verdict } = operation;
  if (progress.state === 'queued' && nowMs >= sendByMs) {
    return rejected('send_by_passed', { message: `Not sent before sendBy. ${verdict?.message ?? ''}`.trim() });
  }
  if (progress.state === 'queued' && nowMs >= (progress.heldUntilMs ?? Infinity))
    return { progress: { state: 'queued' } };
  if (progress.state === 'sending' && nowMs >= progress.attempt.deadlineMs) {
    const message = 'The sender stopped before it could record an answer.';
    return { progress: { state: 'unknown', attempt: progress.attempt }, verdict: { message } };
  }
  return undefined;
}

function afterResolution(operation: Operation, event: OperationEvent & { type: 'resolved' }, nowMs: number): Change {
  const { progress } = operation;
  const { outcome, evidence, venueOrderId, by: resolvedBy } = event;
  if (progress.state !== 'unknown' || (outcome === 'rejected' && nowMs < progress.attempt.quietUntilMs))
    return undefined;
  const verdict = { message: `Resolved by ${resolvedBy}: ${evidence}` };
  if (outcome === 'rejected') return { ...rejected('resolved', verdict), resolvedBy };
  // Its fills are still the venue's to report.
  const report: Report | undefined = carriesRef(operation) ? { status: 'acknowledged', venueOrderId } : undefined;
  return { progress: { state: 'applied' }, verdict, report, resolvedBy };
}

function afterRestore({ instruction }: Operation, attempt: Attempt): Change {
  return {
    progress: { state: 'unknown', attempt },
    verdict: { message: 'It may have been sent after the moment to which the table was restored.' },
    // Its new levels would prove an amendment. Its old ones were never noted, so nothing can disprove it.
    instruction:
      instruction.kind === 'amend'
        ? { sent: { before: {}, changes: levelsOf(instruction.changes) }, ...instruction }
        : instruction,
  };
}

function afterLookup(operation: Operation, event: OperationEvent & { type: 'looked_up' }, nowMs: number): Change {
  const { progress } = operation;
  const { finding, basis } = event;
  if (finding.kind === 'found') return afterReport(operation, finding.report, basis.version !== operation.version);
  if (progress.state !== 'unknown' || progress.attempt.token !== attemptOf(basis.progress)?.token) return undefined;

  if (operation.superseded) return undefined;

  const { attempt, absentAtMs } = progress;
  switch (finding.kind) {
    case 'concluded':
      return concluded(finding);
    case 'part_done':
      return { progress: { state: 'queued' }, partDone: true };
    case 'failed':
      return undefined;
    case 'undecided':
      return absentAtMs === undefined ? undefined : { progress: { state: 'unknown', attempt } };
    case 'absent':
      if (event.startedAtMs < attempt.quietUntilMs) return undefined;
      if (absentAtMs === undefined) return { progress: { ...progress, absentAtMs: nowMs } };
      if (event.startedAtMs < absentAtMs + event.settleAfterMs) return undefined;
      return rejected('not_found_at_venue', { message: 'Two complete lookups after the quiet period found nothing.' });
  }
}

function afterReport(operation: Operation, fresh: Report, overtaken: boolean): Change {
  const report = newerReport(operation.report, fresh, overtaken);
  if (report === operation.report) return undefined;
  if (report.status === 'rejected') {
    return { ...rejected('venue_refused', { message: 'The venue lists this order as not carried out.' }), report };
  }
  const verdict =
    operation.progress.state === 'applied' ? operation.verdict : { message: 'Found at the venue by its ref.' };
  return { progress: { state: 'applied' }, verdict, report };
}

/** Learning what was not known is no contradiction. */
function contradicts(before: Operation, after: Operation): boolean {
  const final = before.progress.state === 'rejected' || (before.report !== undefined && !isResting(before.report));
  const differs = (fact: 'filledQuantity' | 'averagePrice'): boolean =>
    before.report?.[fact] !== undefined &&
    after.report?.[fact] !== undefined &&
    before.report[fact] !== after.report[fact];
  return final && (statusOf(before) !== statusOf(after) || differs('filledQuantity') || differs('averagePrice'));
}

const concluded = ({ ending, message }: Conclusion): Change => ({ progress: ending, verdict: { message } });

const rejected = (reason: RejectionReason, verdict: Verdict): Change => ({
  progress: { state: 'rejected', reason },
  verdict,
});

const attemptOf = (progress: Progress): Attempt | undefined => ('attempt' in progress ? progress.attempt : undefined);
