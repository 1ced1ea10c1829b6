import type { Intent, View, Violation } from './evidence.ts';
import { filledOf, type Records, refOf } from './records.ts';

const TOOK_EFFECT: Record<string, boolean> = { applied: true, partial: true, rejected: false, no_change: false };

/** Every final outcome that was ever given is true by the ledger. */
export function* outcomeViolations(records: Records, intent: Intent): Generator<Violation> {
  const listed = records.operationsOf(intent);
  const claims = [...intent.heard.flatMap(({ view }) => view.legs ?? [view]), ...listed];
  for (const claim of claims) {
    const operation = listed.find(({ operationId }) => operationId === claim.operationId);
    const claimed = TOOK_EFFECT[claim.outcome ?? ''];
    if (!operation || claimed === undefined) continue;

    const what = `the ${operation.kind} ${operation.operationId} was called ${claim.outcome}`;
    if (!isTrue(records, intent, operation, claimed)) yield { kind: 'false outcome', detail: `${what}, falsely` };
    if (Number(claim.order?.filledQuantity) > filledOf(records.orderOf(claim)))
      yield { kind: 'false outcome', detail: `${what}, with ${claim.order?.filledQuantity} filled` };
  }
  yield* listed.flatMap((view) => overfilled(records, view));
}

function isTrue(records: Records, intent: Intent, operation: View, tookEffect: boolean): boolean {
  if (operation.kind !== 'cancel') {
    const sends = operation.kind === 'amend' ? records.marked(intent.marks[0]) : records.carrying(refOf(operation));
    return sends.some(({ executed }) => executed) === tookEffect;
  }
  const order = records.orderOf(operation);
  // An order that was withdrawn before it was sent is not at the venue at all.
  if (tookEffect) return !order || order.state === 'ORDER_STATE_CANCELED';
  const done = records
    .actingOn(order?.id)
    .some(({ actionType, executed }) => executed && actionType === 'ORDER_CANCEL');
  return !done || records.cancelsOf(order?.id).some(({ outcome }) => TOOK_EFFECT[outcome ?? ''] !== false);
}

/** A replacement and the order that it replaced are never live together, and never add up to more. */
function overfilled(records: Records, view: View): Violation[] {
  const [old, fresh] = [records.orderOf({ order: view.replacedOrder }), records.orderOf(view)];
  if (!old || !fresh || (old.state === 'ORDER_STATE_CANCELED' && filledOf(old) + fresh.volume <= old.volume)) return [];
  return [{ kind: 'duplicate', detail: `${JSON.stringify(fresh)} replaced ${JSON.stringify(old)}` }];
}

const STATUSES_OF: Record<string, string[]> = {
  ORDER_STATE_PLACED: ['acknowledged'],
  ORDER_STATE_PARTIAL: ['partially_filled'],
  ORDER_STATE_FILLED: ['filled'],
  ORDER_STATE_CANCELED: ['canceled', 'replaced'],
};

/** With faults over, all that can be proven has settled, and each order shows what the venue holds. */
export function* unsettled(records: Records, intent: Intent): Generator<Violation> {
  for (const view of records.operationsOf(intent)) {
    const { kind, operationId, outcome = '', order } = view;
    const atVenue = records.orderOf(view);
    if (!(outcome in TOOK_EFFECT)) {
      if (kind !== 'amend' || outcome !== 'unknown' || isProvable(records, intent, view))
        yield { kind: 'unsettled', detail: `the ${kind} ${operationId} is still ${outcome}` };
    } else if (kind === 'place' && atVenue && !STATUSES_OF[atVenue.state]?.includes(order?.status ?? '')) {
      yield { kind: 'unsettled', detail: `${operationId} shows ${order?.status}, and is ${atVenue.state}` };
    }
  }
}

/** An amendment carries no ref. Once its target has gone or has been amended again, nothing shows whether it came. */
function isProvable(records: Records, intent: Intent, amendment: View): boolean {
  const { operations, ledger, skewMs } = records.evidence;
  const { id, type, positionId } = amendment.order ?? {};
  const order = records.orderOf(amendment);
  // Of a market order, only its position can be amended.
  const isMarket = type === 'market';
  const ticket = isMarket ? (positionId ?? undefined) : order?.id;
  const stands = isMarket
    ? ledger.positions.some((position) => position.id === ticket)
    : order !== undefined && !['ORDER_STATE_FILLED', 'ORDER_STATE_CANCELED'].includes(order.state);

  // Two clocks, each off the other way, can put a later one first.
  const sinceMs = Date.parse(amendment.createdAt ?? '') - 2 * skewMs;
  const overtaken = operations.some(
    (other) =>
      other !== amendment &&
      other.kind === 'amend' &&
      other.order?.id === id &&
      Date.parse(other.createdAt ?? '') >= sinceMs,
  );
  const own = records.marked(intent.marks[0]);
  const touched = records.actingOn(ticket).some((arrival) => arrival.atMs >= sinceMs && !own.includes(arrival));
  return stands && !overtaken && !touched;
}
