import { isDeepStrictEqual } from 'node:util';
import { carriesRef, isOpen, isSettled, type Operation, outcomeOf, type Step, statusOf } from './operation.ts';

/** The first and the last so many are kept, as an order may be requeued for a day. */
const STEPS_AT_EACH_END = 20;

/**
 * An operation that takes an ordinary course stores no steps, so that it stays within one write unit. It is sent once,
 * and closes either on the venue's answer, or in one step after the venue has acknowledged it.
 */
export function stepsOf(operation: Operation): Step[] {
  const { steps, attemptedAtMs, acknowledgedAtMs, closedAtMs, progress, verdict } = operation;
  if (steps) return steps;
  const sent: Step[] = attemptedAtMs === undefined ? [] : [{ atMs: attemptedAtMs, type: 'sent', outcome: 'unknown' }];
  if (acknowledgedAtMs !== undefined) {
    const closed = closedAtMs === undefined ? [] : [stepTo(operation, 'updated', closedAtMs)];
    return [...sent, { ...ACKNOWLEDGED, atMs: acknowledgedAtMs, note: verdict?.message }, ...closed];
  }
  const endedAtMs = closedAtMs ?? attemptedAtMs;
  if (endedAtMs === undefined || progress.state === 'sending' || progress.state === 'queued') return sent;
  return [...sent, stepTo(operation, isSettled(operation) ? 'settled' : 'unknown', endedAtMs)];
}

const ACKNOWLEDGED = { type: 'settled', outcome: 'applied', status: 'acknowledged', filledQuantity: '0' } as const;

/** What to store with `after`, so that `stepsOf` gives its steps. */
export function stepsAfter(
  before: Operation,
  after: Operation,
  nowMs: number,
): Pick<Operation, 'steps' | 'acknowledgedAtMs'> {
  const type = stepBetween(before, after);
  if (!type) return { steps: before.steps };
  const steps = [...stepsOf(before), stepTo(after, type, nowMs)];
  const acknowledgedAtMs = before.acknowledgedAtMs ?? (type === 'settled' && isOpen(after) ? nowMs : undefined);
  const implied = { steps: undefined, acknowledgedAtMs };
  const isOrdinary = (type === 'sent' && before.attemptedAtMs === undefined) || (type === 'settled' && !isOpen(after));
  if (!before.steps && (isOrdinary || isDeepStrictEqual(steps, stepsOf({ ...after, ...implied })))) return implied;
  const kept = steps.filter((_, index) => index < STEPS_AT_EACH_END || index >= steps.length - STEPS_AT_EACH_END);
  return { steps: kept, acknowledgedAtMs: undefined };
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
