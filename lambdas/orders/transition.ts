import type { Report, SendResult, Sighting, Verdict } from '../venues/venue.ts';
import { newerReport } from './newer-report.ts';
import { type Attempt, isOpen, type Order, type Progress, type RejectionReason, statusOf } from './order.ts';

export type OrderEvent =
  /** An invocation asks for the right to send. */
  | { type: 'attempt'; attempt: Attempt }
  /** The holder of that right says how its send went. */
  | { type: 'sent'; token: string; result: SendResult }
  /** Deadlines that have passed take effect. */
  | { type: 'tick' }
  /** `token` names the attempt that was current when the lookup began. */
  | { type: 'looked_up'; sighting: Sighting; token: string | undefined; startedAtMs: number; settleAfterMs: number };

type Change = Partial<Pick<Order, 'progress' | 'verdict' | 'report'>> | undefined;

const MAX_BREAKS = 20;

/**
 * The order state machine. Every change to an order is made here. An event that is stale, repeated or out of place
 * returns the very same object, so any event can be applied again to whatever a lost race left behind.
 */
export function transition(order: Order, event: OrderEvent, nowMs: number): Order {
  const change = changeFor(order, event, nowMs);
  if (!change) return order;
  const next = { ...order, ...change };
  const contradicted = !isOpen(order) && (statusOf(next) !== statusOf(order) || filled(next) !== filled(order));
  return {
    ...next,
    closedAtMs: isOpen(next) ? undefined : contradicted ? nowMs : (order.closedAtMs ?? nowMs),
    breaks: contradicted
      ? [...(order.breaks ?? []), { atMs: nowMs, was: statusOf(order), became: statusOf(next) }].slice(-MAX_BREAKS)
      : order.breaks,
  };
}

function changeFor(order: Order, event: OrderEvent, nowMs: number): Change {
  const { progress } = order;
  switch (event.type) {
    case 'attempt': {
      const due = progress.state === 'queued' && nowMs >= (progress.notBeforeMs ?? 0) && nowMs < order.sendByMs;
      return due ? { progress: { state: 'sending', attempt: event.attempt }, verdict: undefined } : undefined;
    }
    case 'sent':
      return afterSend(order, event.token, event.result, nowMs);
    case 'tick':
      return afterTick(order, nowMs);
    case 'looked_up':
      return afterLookup(order, event, nowMs);
  }
}

function afterSend(order: Order, token: string, result: SendResult, nowMs: number): Change {
  const { verdict } = result;
  // The venue's yes holds whenever it is heard, unless its own record has been read since.
  if (result.kind === 'accepted') return order.report ? undefined : afterReport(order, result.report, verdict);

  const attempt = attemptOf(order.progress);
  if (attempt?.token !== token) return undefined;
  switch (result.kind) {
    case 'refused':
      return rejected('venue_refused', verdict);
    case 'not_sent':
      return { progress: { state: 'queued', notBeforeMs: nowMs + (result.retryAfterMs ?? 0) }, verdict };
    case 'unclear':
      return order.progress.state === 'sending' ? { progress: { state: 'unknown', attempt }, verdict } : undefined;
  }
}

function afterTick({ progress, sendByMs, verdict }: Order, nowMs: number): Change {
  if (progress.state === 'queued' && nowMs >= sendByMs) {
    return rejected('send_by_passed', { message: `Not sent before sendBy. ${verdict?.message ?? ''}`.trim() });
  }
  if (progress.state === 'sending' && nowMs >= progress.attempt.deadlineMs) {
    const message = 'The sender stopped before it could record an answer.';
    return { progress: { state: 'unknown', attempt: progress.attempt }, verdict: { message } };
  }
  return undefined;
}

function afterLookup(order: Order, event: OrderEvent & { type: 'looked_up' }, nowMs: number): Change {
  const { progress } = order;
  const { sighting } = event;
  if (sighting.kind === 'found') return afterReport(order, sighting.report);
  if (progress.state !== 'unknown' || progress.attempt.token !== event.token) return undefined;

  const { attempt, absentAtMs } = progress;
  switch (sighting.kind) {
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

function afterReport(order: Order, fresh: Report, reply?: Verdict): Change {
  const report = newerReport(order.report, fresh);
  if (report === order.report) return undefined;
  if (report.status === 'rejected') {
    return { ...rejected('venue_refused', { message: 'The venue lists this order as not carried out.' }), report };
  }
  const verdict = order.progress.state === 'applied' ? order.verdict : { message: 'Found at the venue by its ref.' };
  return { progress: { state: 'applied' }, verdict: reply ?? verdict, report };
}

const filled = ({ report }: Order): string => report?.filledQuantity ?? '0';

const rejected = (reason: RejectionReason, verdict: Verdict): Change => ({
  progress: { state: 'rejected', reason },
  verdict,
});

export const attemptOf = (progress: Progress): Attempt | undefined =>
  'attempt' in progress ? progress.attempt : undefined;
