import { venueOf } from '../../../accounts/connection.ts';
import type { Batch, LegEntry, Liquidation, PlanEntry } from '../../../domain/batch.ts';
import { acceptedAtMs, newId } from '../../../domain/id.ts';
import type { NewClose } from '../../../domain/liquidation.ts';
import type { Job } from '../job.ts';
import { scopeKey } from '../queue-stop.ts';
import type { Survey } from './holdings.ts';
import { closeLeg } from './scope.ts';

/** They are kept in the batch's own item, which must stay below DynamoDB's 400 KB. */
const MAX_ADDED_LEGS = 500;

export interface Addition {
  added: LegEntry[];
  plan: PlanEntry[];
  /** Some legs did not fit. */
  isFull: boolean;
}

/** A liquidation's legs and plan with these closes, and with a cancel for each order that the survey found without one. */
export function addLegs(
  { context, account }: Job,
  batch: Batch,
  { overlooked, external = [], tickets }: Survey,
  closes: NewClose[],
): Addition {
  const { closeByMs, cancelByMs, clientOrderId, owner, ...liquidation } = batch.liquidation as Liquidation;
  const venue = venueOf(context, account);
  const addition = { added: [...(liquidation.added ?? [])], plan: [...batch.plan], isFull: false };
  function add(leg: Omit<LegEntry, 'id'>, place: Omit<PlanEntry, 'id'>): void {
    addition.isFull = addition.added.length >= MAX_ADDED_LEGS;
    if (addition.isFull) return;
    const id = newId(account.id, batch.keyHash, acceptedAtMs(batch.id), addition.plan.length);
    addition.added.push({ ...leg, id });
    addition.plan.push({ ...place, id });
  }

  for (const { id: orderId } of overlooked)
    add({ instruction: { kind: 'cancel', target: { orderId } }, sendByMs: cancelByMs }, {});
  // Half of the room is kept for the closes.
  for (const { venueOrderId, symbol } of external.slice(0, MAX_ADDED_LEGS / 2)) {
    const place = { stage: 0, symbol: venue.closesWithOpenOrders ? undefined : scopeKey(venue, batch.kind, symbol) };
    add({ instruction: { kind: 'cancel', target: { venueOrderId } }, sendByMs: cancelByMs }, place);
  }
  for (const close of closes) {
    // An earlier close may have been refused because of any order in its symbol, so this one waits for them all.
    const symbol = close.position && scopeKey(venue, batch.kind, close.position.symbol);
    const after = addition.plan.flatMap((entry, index) => (symbol && entry.symbol === symbol ? [index] : []));
    // Without the position, the close reads it first, and so follows it to its new ticket.
    const position = tickets.has(close.positionId) || after.length > 0 ? undefined : close.position;
    const leg = closeLeg({ ...close, position }, closeByMs);
    add(
      { ...leg, instruction: { ...leg.instruction, owner }, clientOrderId },
      { stage: 0, covers: close.covers, after },
    );
  }
  return { ...addition, isFull: addition.isFull || external.length > MAX_ADDED_LEGS / 2 };
}
