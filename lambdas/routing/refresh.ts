import { venueOf } from '../accounts/connection.ts';
import { acceptedAtMs, refOf } from '../model/id.ts';
import { isOrder, type Operation, venueSymbolOf } from '../model/operation.ts';
import { applyEvents } from '../operations/operation-store.ts';
import type { Sighting, Wanted } from '../venues/venue.ts';
import { beginLookup, type Job, lookUntilMs } from './job.ts';

const UNANSWERED: Sighting = { kind: 'failed', message: 'The adapter gave no answer for this order.' };

export function wantedFor(operation: Operation): Wanted {
  const { id, instruction, report, progress, promisedOrderId, lost } = operation;
  const close = instruction.kind === 'close' ? (operation.sentClose ?? instruction) : undefined;
  return {
    ref: refOf(id),
    venueOrderId: report?.venueOrderId ?? promisedOrderId,
    sinceMs: acceptedAtMs(id),
    known: report,
    watched: progress.state === 'rejected',
    resent: lost !== undefined,
    ...(isOrder(operation) && { terms: { ...operation.instruction.terms, symbol: venueSymbolOf(operation) } }),
    ...(close && { closes: close.positionId, terms: { quantity: close.quantity } }),
  };
}

export async function lookUpOne(job: Job, wanted: Wanted): Promise<Sighting> {
  const [sighting = UNANSWERED] = await venueOf(job.context, job.account).lookUp([wanted], lookUntilMs(job));
  return sighting;
}

/** Asks about one order, and stores what is learnt. */
export async function refreshOne(
  job: Job,
  order: Operation,
  extra?: Partial<Wanted>,
): Promise<{ order: Operation; sighting: Sighting }> {
  const eventFor = beginLookup(job);
  const sighting = await lookUpOne(job, { ...wantedFor(order), ...extra });
  return { order: await applyEvents(job.context, order, { type: 'tick' }, eventFor(order, sighting)), sighting };
}

/** Asks about any number of one account's orders in one pass, and stores what is learnt. */
export async function refreshAll(job: Job, orders: Operation[]): Promise<Operation[]> {
  if (orders.length === 0) return [];
  const eventFor = beginLookup(job);
  const sightings = await venueOf(job.context, job.account).lookUp(orders.map(wantedFor), lookUntilMs(job));
  return Promise.all(
    orders.map((order, index) => applyEvents(job.context, order, eventFor(order, sightings[index] ?? UNANSWERED))),
  );
}
