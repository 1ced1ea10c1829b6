import { isKind, type Operation, type OperationOf, type Records, type Subject } from './records.ts';
import { MAX_ATTEMPTS, resends, sendByMsOf } from './sends.ts';
import { type Violations, violation } from './violation.ts';

const MINUTE_MS = 60_000;
/** Enough for the sweep to replace a workflow that died, and for that one to prove an absence and send again. */
const ENOUGH_TIME_MS = 9 * MINUTE_MS;
const CLOSE_WITHIN_MS = 15 * MINUTE_MS;

/** Whether its deadline left it enough time with no faults. */
export const hadTime = ({ evidence }: Records, { acceptedByMs }: Subject, sendByMs: number): boolean =>
  sendByMs - Math.max(acceptedByMs, evidence.calmAtMs) >= ENOUGH_TIME_MS;

/** The deadline of a close on `/v1`, and of a liquidation. */
export const closeByMsOf = ({ intent, acceptedFromMs }: Subject): number =>
  intent.sendByMs ?? acceptedFromMs + CLOSE_WITHIN_MS;

/** The broker was told to refuse one of its requests for good. Its other refusals of a cancel pass with time. */
export function wasRefusedForGood({ evidence }: Records, { arrivals }: Operation): boolean {
  const refusedAtMs = evidence.refusalsAtMs.map(
    (fromMs) => evidence.ledger.arrivals.find(({ atMs, refused }) => refused && atMs >= fromMs)?.atMs,
  );
  return arrivals.some(({ atMs, refused }) => refused && refusedAtMs.includes(atMs));
}

/** The broker refused it for want of the order, so there was nothing left to cancel. */
function hadEnded({ history }: Records, { instruction, arrivals }: OperationOf<'cancel'>): boolean {
  const order = history.order(instruction.target);
  return arrivals.some(({ refused, atMs }) => refused && (!order || history.stateAt(order, atMs) !== 'working'));
}

/** A cancel or a close that is given up had a cause to be. Whether that cause is true is checked with the reasons. */
export function* exitViolations(records: Records, operation: Operation): Violations {
  const { view, intent } = operation;
  const { outcome, reason, attempts = 0 } = view;
  if (outcome !== 'rejected') return;
  const lapsed = ['send_by_passed', 'not_found_at_venue', 'not_sent'].includes(reason ?? '');
  if (isKind(operation, 'cancel')) {
    // Only a replacement's cancel has a deadline that the bot did not give.
    const sendByMs = intent.wish.kind === 'replace' ? sendByMsOf(operation) : (intent.sendByMs ?? Infinity);
    const dropped = lapsed
      ? hadTime(records, operation, sendByMs)
      : reason === 'venue_refused' && !wasRefusedForGood(records, operation) && !hadEnded(records, operation);
    if (dropped) yield violation('exit dropped', `a cancel was given up as ${reason}`, view.message);
  }
  if (isKind(operation, 'close') && resends(operation) && attempts < MAX_ATTEMPTS) {
    const closeByMs = closeByMsOf(operation);
    // The default deadline counts from when the request came in, which may be seconds before it was accepted.
    const earliestMs = closeByMsOf({ ...operation, acceptedFromMs: intent.askedAtMs });
    const cutShort = Date.parse(view.sendBy ?? '') < earliestMs - 2 * records.evidence.skewMs;
    if (lapsed && (cutShort || hadTime(records, operation, closeByMs)))
      yield violation('exit dropped', `a close was given up as ${reason}`, view.message);
  }
}
