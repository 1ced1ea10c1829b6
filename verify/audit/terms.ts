import type { Arrival } from '../brokers/simulated-broker.ts';
import { CHANGEABLE, type Terms } from './evidence.ts';
import { opens } from './history.ts';
import { isKeptToOwn } from './ownership.ts';
import { isKind, type Operation, type OperationOf, type Records } from './records.ts';
import { bounced, proofMsOf, sentAtMs } from './sends.ts';
import { type Violations, violation } from './violation.ts';

export const TERMS = ['symbol', 'side', 'type', ...CHANGEABLE] as const;

/** What an order must be sent with. A replacement takes what the old order left, with the changes that it names. */
export function termsOf(records: Records, operation: Operation | undefined): Terms | undefined {
  if (operation && isKind(operation, 'place')) return operation.instruction.terms;
  if (!operation || !isKind(operation, 'replace')) return undefined;
  const { target, changes } = operation.instruction;
  const atBroker = records.history.order(target);
  const old = atBroker ?? termsOf(records, records.withRef(target));
  return old && { ...old, ...changes, quantity: (changes.quantity ?? old.quantity) - (atBroker?.filled ?? 0) };
}

export function* orderViolations(records: Records, operation: Operation): Violations {
  const terms = termsOf(records, operation);
  for (const arrival of operation.arrivals) {
    const wrong = TERMS.find((name) => arrival[name] !== (terms?.[name] || undefined));
    if (wrong || arrival.kind !== 'place')
      yield violation('wrong trade', `an order was sent with another ${wrong ?? 'action'}`, { arrival, terms });
    const old = isKind(operation, 'replace') ? records.history.order(operation.instruction.target) : undefined;
    if (old && records.history.stateAt(old, arrival.atMs) !== 'canceled')
      yield violation('duplicate', 'a replacement arrived though the old order was not canceled', old);
  }
}

export function* closeViolations(records: Records, close: OperationOf<'close'>): Violations {
  const { history } = records;
  for (const arrival of close.arrivals) {
    if (!isAimed(records, close, arrival)) yield violation('wrong trade', 'a close went to another position', arrival);
    else if (isResent(records, close, arrival)) yield* resentViolations(records, close, arrival);
    else if (!quantitiesAllowed(records, close, arrival).includes(arrival.quantity))
      yield violation('wrong trade', 'a close was sent with another quantity', arrival);
  }
  const opening = history.fills(records.orderOf(close)).find(opens);
  if (opening) yield violation('wrong trade', 'a close opened a position', opening);
}

/** The sizes that a request's sender can have read. */
const sizesSeen = ({ history, evidence }: Records, close: OperationOf<'close'>, { atMs }: Arrival): number[] =>
  history.sizesShown(close.instruction.positionId, atMs - evidence.flightMs - evidence.settleAfterMs, atMs);

function isAimed(records: Records, close: OperationOf<'close'>, arrival: Arrival): boolean {
  const { positionId } = close.instruction;
  if (records.evidence.platform !== 'alpaca')
    return arrival.kind === 'close' && arrival.positionId === records.history.firstId(positionId);
  const against = sizesSeen(records, close, arrival).some((size) => (arrival.side === 'sell' ? size > 0 : size < 0));
  return arrival.symbol === positionId && arrival.type === 'market' && against;
}

function quantitiesAllowed(records: Records, close: OperationOf<'close'>, arrival: Arrival): (number | undefined)[] {
  const { quantity } = close.instruction;
  if (quantity !== undefined) return [quantity];
  // It goes for the key's share, which `ownershipViolations` judges.
  if (isKeptToOwn(records, close.intent)) return [arrival.quantity];
  // Alpaca must be told how much all of it is.
  return records.evidence.platform === 'alpaca' ? sizesSeen(records, close, arrival).map(Math.abs) : [undefined];
}

/** An earlier attempt may have died before anything left, and then only `attempts` tells of it. */
function isResent(records: Records, close: OperationOf<'close'>, arrival: Arrival): boolean {
  const [times, { atMs }] = [sentAtMs(records, close), arrival];
  // The ledger does not say whether a refusal got back. If it did not, the next attempt came after proof of absence.
  const followsRefusal = close.arrivals.indexOf(arrival) > 0;
  if (followsRefusal && !quantitiesAllowed(records, close, arrival).includes(arrival.quantity)) return true;
  const hasUnseenAttempt = (close.view.attempts ?? 0) > times.length + bounced(records, close).length;
  return (
    times.some((earlierMs) => earlierMs < atMs) ||
    (hasUnseenAttempt && atMs >= close.acceptedFromMs + proofMsOf(records))
  );
}

/** A close that is sent again takes no more than it would have at first, and from the same position. */
function* resentViolations(records: Records, close: OperationOf<'close'>, arrival: Arrival): Violations {
  const { history, evidence } = records;
  const { positionId, quantity = Infinity } = close.instruction;
  const times = sentAtMs(records, close);
  const [firstMs = arrival.atMs] = times;
  const fromMs = close.acceptedFromMs - evidence.settleAfterMs;
  const atFirst = Math.max(...history.sizes(positionId, fromMs, firstMs).map(Math.abs));
  const asked = arrival.quantity ?? Math.abs(history.sizes(positionId, arrival.atMs, arrival.atMs)[0] ?? 0);
  if (asked > Math.min(quantity, atFirst))
    yield violation('wrong trade', 'a close was sent again for more than at first', { arrival, atFirst });

  // What happens after the sender's last look, or shows too late for it, nobody could know.
  const provenMs = (times.findLast((atMs) => atMs < arrival.atMs) ?? -Infinity) + proofMsOf(records);
  const lookedMs = Math.max(arrival.atMs - evidence.flightMs, provenMs);
  const [sinceMs, untilMs] = [firstMs + 2 * evidence.skewMs, lookedMs - evidence.settleAfterMs];
  if (arrival.executed && sinceMs < untilMs && !history.stood(positionId, sinceMs, untilMs))
    yield violation('wrong trade', 'a close was sent again though its position had closed or turned', arrival);
}
