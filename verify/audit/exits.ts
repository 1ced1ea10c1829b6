import { isKind, type Operation, type Records, type Subject } from './records.ts';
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
  const refusals = evidence.refusalsAtMs.map((fromMs) =>
    evidence.ledger.arrivals.find(({ atMs, refused }) => refused && atMs >= fromMs),
  );
  return arrivals.some((arrival) => refusals.includes(arrival));
}

/** A cancel or a close that is given up had a cause to be. Whether that cause is true is checked with the reasons. */
export function* exitViolations(records: Records, operation: Operation): Violations {
  const { view, intent } = operation;
  const { outcome, reason, attempts = 0 } = view;
  if (outcome !== 'rejected') return;
  if (isKind(operation, 'cancel')) {
    const dropped =
      reason === 'not_found_at_venue' ||
      (reason === 'send_by_passed' && intent.wish.kind === 'cancel' && intent.route === 'v1' && !intent.sendByMs) ||
      (reason === 'send_by_passed' && hadTime(records, operation, sendByMsOf(operation))) ||
      (reason === 'venue_refused' && !wasRefusedForGood(records, operation));
    if (dropped) yield violation('exit dropped', `a cancel was given up as ${reason}`, view.message);
  }
  if (isKind(operation, 'close') && resends(operation) && attempts < MAX_ATTEMPTS) {
    const closeByMs = closeByMsOf(operation);
    const cutShort = Date.parse(view.sendBy ?? '') < closeByMs - 2 * records.evidence.skewMs;
    const lapsed = reason === 'send_by_passed' || reason === 'not_found_at_venue';
    if (lapsed && (cutShort || hadTime(records, operation, closeByMs)))
      yield violation('exit dropped', `a close was given up as ${reason}`, view.message);
  }
}
