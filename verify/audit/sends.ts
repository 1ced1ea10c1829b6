import { type Arrival, markOf, type Violation } from './evidence.ts';
import { type Records, refOf } from './records.ts';

/** Starts from the venue: each request that reached it was wanted, came once and in time, and is on record. */
export function* sendViolations(records: Records): Generator<Violation> {
  const { intents, ledger, operations, sendByGraceMs } = records.evidence;
  const byMark = new Map(intents.flatMap((intent) => intent.marks.map((mark) => [mark, intent])));
  const byKey = new Map(intents.map((intent) => [intent.key, intent]));
  const keyOfRef = new Map(operations.map((view) => [refOf(view), view.idempotencyKey]));

  for (const arrival of ledger.arrivals) {
    const { accountId, actionType, clientId, orderId, atMs } = arrival;
    const mark = markOf(arrival);
    const marked = byMark.get(mark ?? '');
    const recordedKey = clientId ? keyOfRef.get(clientId) : marked && records.operationsOf(marked)[0]?.idempotencyKey;
    const what = `${recordedKey ?? marked?.key ?? 'no key'}: ${JSON.stringify(arrival)}`;
    if (isRepeat(records, arrival)) yield { kind: 'duplicate', detail: `${what} is a second send` };
    if (mark ? !marked || recordedKey !== marked.key : clientId && !recordedKey)
      yield { kind: 'lost', detail: `${what} belongs to no operation of that key` };

    // A cancel could be that of any who asked for one.
    const keys =
      actionType === 'ORDER_CANCEL' ? records.cancelsOf(orderId).map((view) => view.idempotencyKey) : [recordedKey];
    const senders = keys.flatMap((key) => byKey.get(key ?? '') ?? []);
    if (senders.some((intent) => intent.accountId !== accountId))
      yield { kind: 'false outcome', detail: `${what} went to another account` };
    if (senders.length > 0 && senders.every(({ sendByMs = Infinity }) => atMs > sendByMs + sendByGraceMs))
      yield { kind: 'late', detail: `${what} is past sendBy` };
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
