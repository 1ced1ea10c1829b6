import { carriesRef, isOpen, isSettled, type Operation, outcomeOf, type Step, statusOf } from './operation.ts';

/** The first and the last so many are kept, as an order may be requeued for a day. */
const STEPS_AT_EACH_END = 20;

/** An operation that was sent once and closed on its answer stores no steps, so that it stays within one write unit. */
export function stepsOf(operation: Operation): Step[] {
  const { steps, attemptedAtMs, closedAtMs = attemptedAtMs, progress } = operation;
  if (steps) return steps;
  const sent: Step[] = attemptedAtMs === undefined ? [] : [{ atMs: attemptedAtMs, type: 'sent', outcome: 'unknown' }];
  if (closedAtMs === undefined || progress.state === 'sending' || progress.state === 'queued') return sent;
  return [...sent, stepTo(operation, isSettled(operation) ? 'settled' : 'unknown', closedAtMs)];
}

/** The steps to store with `after`. */
export function stepsAfter(before: Operation, after: Operation, nowMs: number): Step[] | undefined {
  const type = stepBetween(before, after);
  const isOrdinary = (type === 'sent' && before.attemptedAtMs === undefined) || (type === 'settled' && !isOpen(after));
  if (!type || (isOrdinary && !before.steps)) return before.steps;
  const steps = [...stepsOf(before), stepTo(after, type, nowMs)];
  return steps.filter((_, index) => index < STEPS_AT_EACH_END || index >= steps.length - STEPS_AT_EACH_END);
}

export function stepBetween(before: Operation, after: Operation): Step['type'] | undefined {
  const [was, is] = [before.progress.state, after.progress.state];
  if (after.breaks !== before.breaks) return 'corrected';
  if (after.resolvedBy !== before.resolvedBy || (after.reportedByHand && !before.reportedByHand)) return 'resolved';
  if (after.missing?.confirmed && !before.missing?.confirmed) return 'missing';
  if (was === is) {
    const moved =
      statusOf(before) !== statusOf(after) || before.report?.filledQuantity !== after.report?.filledQuantity;
    return moved ? 'updated' : undefined;
  }
  if (is === 'sending') return 'sent';
  if (is === 'queued') return 'requeued';
  if (is === 'unknown') return 'unknown';
  return was === 'unknown' ? 'reconciled' : isSettled(before) ? 'updated' : 'settled';
}

const stepTo = (operation: Operation, type: Step['type'], atMs: number): Step => ({
  atMs,
  type,
  outcome: outcomeOf(operation),
  status: carriesRef(operation) && isSettled(operation) ? statusOf(operation) : undefined,
  filledQuantity: operation.report?.filledQuantity,
  note: ['updated', 'corrected', 'missing'].includes(type) ? undefined : operation.verdict?.message,
});
