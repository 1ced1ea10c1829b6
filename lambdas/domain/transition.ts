import {
  FLEETING_MS,
  MAX_CHECK_INTERVAL_MS,
  MINUTE_MS,
  SECOND_MS,
  THROTTLED_EXIT_PAUSE_MS,
} from '../platform/timing.ts';
import { afterReport, afterUnseen, contradicts } from './after-report.ts';
import type { Conclusion } from './conclusion.ts';
import { unpricedSinceMs } from './events.ts';
import { acceptedAtMs, type Id } from './id.ts';
import type { Instruction } from './instruction.ts';
import {
  type Attempt,
  attemptsOf,
  awaitsSend,
  getsOut,
  isFleeting,
  isOpen,
  isRepeatable,
  isSettled,
  type Operation,
  type Progress,
  type RejectionReason,
  statusOf,
} from './operation.ts';
import { afterResolution, type Resolution } from './resolution.ts';
import { levelsOf } from './terms.ts';
import type { Command, LookupResult, SendResult, Verdict } from './venue.ts';

/** `part_done` says that the first of an amendment's two requests has taken effect. */
export type Finding = LookupResult | Conclusion | { kind: 'part_done' };

/** What the target shows after the venue's answer. `again` says that the request missed it, and did nothing. */
export type Review = Conclusion | { kind: 'again'; atOnce?: boolean };

export type OperationEvent =
  /** An invocation asks for the right to send this instruction, which it has prepared from `basis`. */
  | { type: 'attempt'; attempt: Attempt; instruction: Instruction; command?: Command; basis?: Operation }
  /** The holder of that right has had a no, and stores it before it looks for the cause. */
  | { type: 'answered'; token: string; result: SendResult }
  /** The holder says how its send went. A `review` of the target overrules the venue's reply. */
  | { type: 'sent'; token: string; result: SendResult; review?: Review }
  /** The venue said yes, but its own record shows otherwise, as when the order of a cancel filled. */
  | { type: 'overruled'; conclusion: Conclusion }
  /** It ends without being sent, if it still has not been. */
  | { type: 'withdraw'; conclusion: Conclusion }
  /** Its request leaves it to the workflow. */
  | { type: 'release' }
  /** The venue is answering, but this cancel must wait for its order. */
  | { type: 'deferred' }
  /** The position of this close seems to have changed, which a second look must confirm. */
  | { type: 'recheck'; atMs: number }
  /** A cancel is waiting for this order. If the order turns out lost, it stays lost. */
  | { type: 'unwanted' }
  /** Deadlines that have passed take effect. */
  | { type: 'tick' }
  /** `basis` is the operation as it was when the lookup began. */
  | { type: 'looked_up'; finding: Finding; basis: Operation; startedAtMs: number; settleAfterMs: number }
  | { type: 'replaced'; by: Id }
  | { type: 'superseded' }
  | ({ type: 'resolved'; by: string } & Resolution)
  /** Its account's venue is down or has asked for a pause, so it was not tried. */
  | { type: 'held'; message: string; untilMs?: number }
  /** Its fill is to be told without a price. */
  | { type: 'price_overdue' }
  /** The table was restored, and has forgotten whatever was done with it since. */
  | { type: 'restored'; attempt: Attempt };

export type Change = Partial<Operation> | undefined;

const MAX_BREAKS = 20;
/** An order or a close that is lost this often is not sent again. */
const MAX_LOST_ATTEMPTS = 3;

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
    unpricedSinceMs: unpricedSinceMs(operation, next, nowMs),
    closedAtMs: isOpen(next) ? undefined : broken ? nowMs : (operation.closedAtMs ?? nowMs),
    breaks: broken ? [...(operation.breaks ?? []), entry].slice(-MAX_BREAKS) : operation.breaks,
  };
}

function changeFor(operation: Operation, event: OperationEvent, nowMs: number): Change {
  const { progress } = operation;
  switch (event.type) {
    case 'attempt':
      return afterAttempt(operation, event, nowMs);
    case 'answered':
      return progress.state === 'sending' && progress.attempt.token === event.token && !progress.answer
        ? { progress: { ...progress, answer: event.result } }
        : undefined;
    case 'sent':
      return afterSend(operation, event, nowMs);
    case 'overruled':
      return progress.state === 'applied' ? concluded(event.conclusion) : undefined;
    case 'withdraw':
      return progress.state === 'queued' ? concluded(event.conclusion) : undefined;
    case 'release':
      return progress.state === 'queued' && progress.heldUntilMs !== undefined
        ? { progress: { state: 'queued' } }
        : undefined;
    case 'deferred':
      return afterDeferral(operation, nowMs);
    case 'recheck':
      return progress.state === 'queued' && operation.recheckAtMs === undefined
        ? { progress: { state: 'queued', retryAtMs: event.atMs }, recheckAtMs: event.atMs }
        : undefined;
    case 'unwanted':
      return operation.resends && !isSettled(operation) ? { resends: undefined } : undefined;
    case 'tick':
      return afterTick(operation, nowMs);
    case 'looked_up':
      return afterLookup(operation, event, nowMs);
    case 'superseded':
      return progress.state === 'unknown' && !operation.superseded ? { superseded: true } : undefined;
    case 'resolved':
      return afterResolution(operation, event, nowMs);
    case 'held':
      return progress.state === 'queued' && operation.verdict?.message !== event.message
        ? { progress: { state: 'queued', notBeforeMs: event.untilMs }, verdict: { message: event.message } }
        : undefined;
    case 'price_overdue':
      return operation.unpricedSinceMs === undefined ? undefined : { unpricedSinceMs: undefined };
    case 'restored':
      return isSettled(operation) ? undefined : afterRestore(operation, event.attempt);
    case 'replaced':
      return operation.replacedBy === event.by ? undefined : { replacedBy: event.by };
  }
}

function afterAttempt(
  operation: Operation,
  { attempt, instruction, command, basis = operation }: OperationEvent & { type: 'attempt' },
  nowMs: number,
): Change {
  const { progress, sendByMs = Infinity } = operation;
  const notBeforeMs = ('notBeforeMs' in progress && progress.notBeforeMs) || 0;
  if (!awaitsSend(operation, nowMs) || nowMs < notBeforeMs || nowMs >= sendByMs) return undefined;
  const earlier = attemptsOf(operation);
  // What was prepared for an earlier attempt is out of date.
  if (earlier !== attemptsOf(basis)) return undefined;
  return {
    progress: { state: 'sending', attempt: progress.state === 'unknown' ? { ...attempt, repeat: true } : attempt },
    instruction,
    sentClose: command?.kind === 'close' ? { positionId: command.positionId, quantity: command.quantity } : undefined,
    attemptedAtMs: nowMs,
    recheckAtMs: undefined,
    attempts: earlier > 0 ? earlier + 1 : undefined,
    verdict: undefined,
  };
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
  if (review?.kind === 'concluded') return concluded(review);
  if (isRecorded(operation.progress)) return undefined;

  // A cancel that repeats another cannot end on its own no, as the earlier one may have worked.
  const inDoubt = attempt.repeat === true;
  const attempts = attemptsOf(operation);
  const again = (pauses: { notBeforeMs?: number; retryAtMs?: number }, sent = attempts): Change => ({
    progress: inDoubt ? { state: 'unknown', attempt, ...pauses } : { state: 'queued', ...pauses },
    attempts: sent,
    verdict,
  });
  const isCancel = operation.instruction.kind === 'cancel';
  const retryAtMs = nowMs + Math.min(2 ** (attempts - 1) * SECOND_MS, MAX_CHECK_INTERVAL_MS);
  if (review?.kind === 'again') return again(review.atOnce ? {} : { retryAtMs });

  switch (result.kind) {
    case 'accepted':
      return { progress: { state: 'applied' }, verdict };
    case 'part_done':
      return { ...again({}), partDone: true };
    case 'no_change':
      return inDoubt ? again({ retryAtMs }) : { progress: { state: 'no_change' }, verdict };
    case 'refused':
      if (isCancel && result.temporary) return again({ retryAtMs });
      if (inDoubt) return { progress: { state: 'unknown', attempt, refused: true }, verdict };
      return {
        progress: { state: 'rejected', reason: 'venue_refused', ...(result.temporary && { temporary: true }) },
        verdict,
      };
    case 'not_sent': {
      const { retryAfterMs = 0 } = result;
      // A minute's limit is waited out. A longer quota may have room sooner than it says, and an exit cannot wait.
      const pauseMs = retryAfterMs > MINUTE_MS && getsOut(operation) ? THROTTLED_EXIT_PAUSE_MS : retryAfterMs;
      return again({ notBeforeMs: nowMs + pauseMs }, attempts - 1);
    }
    case 'unclear': {
      if (operation.progress.state !== 'sending') return undefined;
      const pauses = isCancel && result.provisional ? { retryAtMs: nowMs + SECOND_MS } : {};
      return { progress: { state: 'unknown', attempt, ...pauses }, verdict, promisedOrderId: result.venueOrderId };
    }
  }
}

/** The attempt's answer has been stored, though it has left a cancel unknown. */
const isRecorded = (progress: Progress): boolean =>
  progress.state === 'unknown' && (progress.notBeforeMs ?? progress.retryAtMs ?? progress.refused) !== undefined;

/** It waits half as long again as it has waited so far. */
function afterDeferral({ id, progress, attemptedAtMs = acceptedAtMs(id) }: Operation, nowMs: number): Change {
  if ((progress.state !== 'queued' && progress.state !== 'unknown') || (progress.retryAtMs ?? 0) > nowMs)
    return undefined;
  const pauseMs = Math.min(Math.max((nowMs - attemptedAtMs) / 2, SECOND_MS / 2), MAX_CHECK_INTERVAL_MS / 2);
  return { progress: { ...progress, retryAtMs: nowMs + Math.ceil(pauseMs) } };
}

function afterTick(operation: Operation, nowMs: number): Change {
  const { progress, sendByMs = Number.POSITIVE_INFINITY, verdict } = operation;
  if (progress.state === 'queued' && nowMs >= sendByMs) {
    const unsent = attemptsOf(operation) > 0 ? 'Not sent again' : 'Not sent';
    return rejected('send_by_passed', { message: `${unsent} before sendBy. ${verdict?.message ?? ''}`.trim() });
  }
  if (progress.state === 'queued' && nowMs >= (progress.heldUntilMs ?? Infinity))
    return { progress: { state: 'queued' } };
  if (progress.state === 'sending' && nowMs >= progress.attempt.deadlineMs) {
    const { attempt, answer: result } = progress;
    if (result) return afterSend(operation, { type: 'sent', token: attempt.token, result }, nowMs);
    const message = 'The sender stopped before it could record an answer.';
    return { progress: { state: 'unknown', attempt }, verdict: { message } };
  }
  return isFleeting(operation) && nowMs >= acceptedAtMs(operation.id) + FLEETING_MS ? { lingers: true } : undefined;
}

function afterRestore({ instruction }: Operation, attempt: Attempt): Change {
  return {
    progress: { state: 'unknown', attempt },
    verdict: { message: 'It may have been sent after the moment to which the table was restored.' },
    // The table may also have forgotten a cancel of it, or its further attempts.
    resends: undefined,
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
  if (finding.kind === 'found') return afterReport(operation, finding.report, event);
  if (finding.kind === 'failed') return undefined;
  if (isSettled(operation)) return afterUnseen(operation, event);
  if (progress.state !== 'unknown' || progress.attempt.token !== attemptOf(basis.progress)?.token) return undefined;
  if (operation.superseded) return undefined;

  const { attempt, absentAtMs } = progress;
  switch (finding.kind) {
    case 'concluded':
      return concluded(finding);
    case 'part_done':
      return { progress: { state: 'queued' }, attempts: attemptsOf(operation), partDone: true };
    case 'undecided':
      return absentAtMs === undefined ? undefined : { progress: { ...progress, absentAtMs: undefined } };
    case 'absent':
      if (isRepeatable(operation, nowMs)) return undefined;
      if (event.startedAtMs < attempt.quietUntilMs) return undefined;
      if (absentAtMs === undefined) return { progress: { ...progress, absentAtMs: nowMs } };
      if (event.startedAtMs < absentAtMs + event.settleAfterMs) return undefined;
      return progress.refused && operation.verdict
        ? rejected('venue_refused', operation.verdict)
        : afterProvenAbsent(operation, nowMs);
  }
}

function afterProvenAbsent(operation: Operation, nowMs: number): Change {
  const { resends, lost = 0, sendByMs = Infinity } = operation;
  const verdict = { message: 'Two complete lookups after the quiet period found nothing.' };
  if (!resends || lost + 1 >= MAX_LOST_ATTEMPTS || nowMs >= sendByMs) return rejected('not_found_at_venue', verdict);
  return {
    progress: { state: 'queued' },
    verdict,
    attempts: attemptsOf(operation),
    lost: lost + 1,
    firstAttemptAtMs: operation.firstAttemptAtMs ?? operation.attemptedAtMs,
    promisedOrderId: undefined,
  };
}

const concluded = ({ ending, message, partDone }: Conclusion): Change => ({
  progress: ending,
  verdict: { message },
  ...(partDone && { partDone }),
});

const rejected = (reason: RejectionReason, verdict: Verdict): Change => ({
  progress: { state: 'rejected', reason },
  verdict,
});

const attemptOf = (progress: Progress): Attempt | undefined => ('attempt' in progress ? progress.attempt : undefined);
