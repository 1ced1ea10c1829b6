import type { Arrival } from '../brokers/simulated-broker.ts';
import { opens } from './history.ts';
import { isKind, type Operation, type Records } from './records.ts';
import { fillsOf } from './views.ts';
import { type Violations, violation } from './violation.ts';

export const MAX_ATTEMPTS = 3;

export const resends = ({ instruction }: Operation): boolean => 'resends' in instruction && instruction.resends;

/**
 * The requests that the broker refused for a cause that passes, which proves that they did nothing. Alpaca refuses a
 * close while other orders hold the shares. MetaTrader refuses a ticket that has gone: the order has filled, or MT4 has
 * given the rest of the position a new one.
 */
export function bounced({ evidence, history }: Records, { instruction, arrivals }: Operation): Arrival[] {
  if (instruction.kind !== 'close' && instruction.kind !== 'amend') return [];
  if (evidence.platform === 'alpaca') return arrivals.filter(({ refused }) => refused && instruction.kind === 'close');
  function goneAtMs({ orderId, positionId }: Arrival): number | undefined {
    if (!positionId) return history.order(orderId)?.endedAtMs;
    return evidence.platform === 'mt4'
      ? history.positionFills(positionId).find((fill) => !opens(fill))?.atMs
      : undefined;
  }
  return arrivals.filter((arrival) => arrival.refused && arrival.atMs >= (goneAtMs(arrival) ?? Infinity));
}

/** When each of an operation's requests arrived or was lost, oldest first, but for those that bounced. */
export function sentAtMs(records: Records, operation: Operation): number[] {
  const lost = records.evidence.lostRequests.filter(({ ref }) => ref === fillsOf(operation.view)?.ref);
  const refused = bounced(records, operation);
  const arrived = operation.arrivals.filter((arrival) => !refused.includes(arrival));
  return [...lost, ...arrived].map(({ atMs }) => atMs).sort((left, right) => left - right);
}

/** The least time that proof of absence takes: a quiet period and a pause, less what two clocks can differ by. */
export const proofMsOf = ({ evidence }: Records): number => 2 * (evidence.settleAfterMs - evidence.skewMs);

/** One intent trades at most once, and is sent again only after proof that it did not. */
export function* repeatViolations(records: Records, operation: Operation): Violations {
  const { arrivals } = operation;
  if (isKind(operation, 'cancel')) return;
  if (isKind(operation, 'amend')) {
    // The second request of a part-filled order goes to a position too, if the rest has ended by then.
    const { endedAtMs = Infinity } = records.history.order(operation.instruction.target) ?? {};
    const taken = arrivals.filter((arrival) => !bounced(records, operation).includes(arrival));
    const restedAtFirst = endedAtMs >= (taken[0]?.atMs ?? 0) - records.evidence.flightMs;
    const parts = taken.map(
      ({ positionId, atMs }, index) => positionId && `${positionId} ${index > 0 && restedAtFirst && atMs >= endedAtMs}`,
    );
    if (new Set(parts).size < parts.length) yield violation('duplicate', 'an amendment arrived twice', arrivals);
    return;
  }
  const times = sentAtMs(records, operation);

  const executed = arrivals.filter((arrival) => arrival.executed);
  if (executed.length > 1) yield violation('duplicate', 'it traded twice', arrivals);
  else if (times.length > 1 && !resends(operation))
    yield violation('duplicate', 'it was sent again without ifLost', times);
  else if (times.length > MAX_ATTEMPTS) yield violation('duplicate', 'it was sent more than three times', times);
  else if (executed.some(({ atMs }) => times.some((laterMs) => laterMs > atMs)))
    yield violation('duplicate', 'it was sent again after it had taken effect', arrivals);
  else if (times.some((atMs, index) => atMs - (times[index - 1] ?? -Infinity) < proofMsOf(records)))
    yield violation('duplicate', 'it was sent again before its absence could be proven', times);
}

/** The bot's deadline, or else the default that the API named. */
export const sendByMsOf = ({ intent, view }: Operation): number =>
  intent.sendByMs ?? (view.sendBy ? Date.parse(view.sendBy) : Infinity);

/** Nothing arrives before it was asked for, or after its deadline. */
export function* lateViolations(records: Records, operation: Operation): Violations {
  const { instruction, arrivals } = operation;
  // A cancel could be that of any who asked for one.
  const senders = instruction.kind === 'cancel' ? records.actingOn(instruction.target, 'cancel') : [operation];
  const isDue = ({ atMs }: Arrival): boolean =>
    senders.some((one) => atMs >= one.intent.askedAtMs && atMs <= sendByMsOf(one) + records.evidence.flightMs);
  const late = arrivals.find((arrival) => !isDue(arrival));
  if (late) yield violation('late', 'it arrived outside its time', late);
}

/** `attempts` counts every request that left, and no more than may leave. */
export function* attemptViolations(records: Records, operation: Operation): Violations {
  const { instruction, view } = operation;
  const { attempts } = view;
  const senders = instruction.kind === 'cancel' ? records.actingOn(instruction.target, 'cancel') : [operation];
  const counted = senders.reduce((sum, one) => sum + (one.view.attempts ?? 0), 0);
  const most = { cancel: Infinity, amend: 2, place: 1, replace: 1, close: 1 }[instruction.kind];
  if (attempts === undefined) yield violation('false outcome', 'it does not say how often it was sent');
  else if (counted < sentAtMs(records, operation).length)
    yield violation('false outcome', 'it was sent more often than attempts says', { attempts });
  else if (attempts - bounced(records, operation).length > (resends(operation) ? MAX_ATTEMPTS : most))
    yield violation('false outcome', 'attempts is more than it may have', { attempts });
}
