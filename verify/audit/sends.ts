import { type Arrival, markOf, type Violation } from './evidence.ts';
import { type Records, refOf } from './records.ts';

/** Starts from the venue: each request that reached it was wanted, came once and in time, and is on record. */
export function* sendViolations(records: Records): Generator<Violation> {
  const { intents, ledger, operations, sendByGraceMs } = records.evidence;
  const intentOf = new Map(intents.flatMap((intent) => intent.marks.map((mark) => [mark, intent])));
  const keyOfRef = new Map(operations.map((view) => [refOf(view), view.idempotencyKey]));

  for (const arrival of ledger.arrivals) {
    const { clientId, atMs } = arrival;
    const mark = markOf(arrival);
    const intent = intentOf.get(mark ?? '');
    const what = `${intent?.key ?? 'no key'}: ${JSON.stringify(arrival)}`;
    if (isRepeat(records, arrival)) yield { kind: 'duplicate', detail: `${what} is a second send` };

    const recordedKey = clientId ? keyOfRef.get(clientId) : intent && records.operationsOf(intent)[0]?.idempotencyKey;
    if (mark ? !intent || recordedKey !== intent.key : clientId && !recordedKey)
      yield { kind: 'lost', detail: `${what} belongs to no operation of that key` };
    if (atMs > (intent?.sendByMs ?? Infinity) + sendByGraceMs) yield { kind: 'late', detail: `${what} is past sendBy` };
  }
}

function isRepeat(records: Records, arrival: Arrival): boolean {
  const { actionType, clientId, orderId } = arrival;
  if (actionType !== 'ORDER_CANCEL')
    return [records.marked(markOf(arrival)), records.carrying(clientId)].some((alike) => alike.indexOf(arrival) > 0);
  // Cancels of one order are all alike, so they can only be counted.
  const sent = records.actingOn(orderId).filter((other) => other.actionType === actionType);
  return sent.indexOf(arrival) >= records.cancelsOf(orderId).length;
}
