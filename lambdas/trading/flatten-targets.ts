import { venueOf } from '../accounts/connection.ts';
import { refOf } from '../model/id.ts';
import type { OrderTarget } from '../model/instruction.ts';
import { isOrder, isSettled, type Operation } from '../model/operation.ts';
import { isResting } from '../model/report.ts';
import { openOperations } from '../operations/list-operations.ts';
import { type Job, lookUntilMs } from '../routing/job.ts';
import { refreshAll } from '../routing/refresh.ts';
import type { Position, Reading } from '../venues/venue.ts';
import type { NewLeg } from './accept-batch.ts';

/** What a cancel-all or a liquidation finds to act on. A `shortfall` says what it could not see. */

export type Positions = Reading<Position[]> & { shortfall?: string };

/** Closing what a cached list shows is better than closing nothing, but it cannot be called complete. */
export async function positionsFor(job: Job): Promise<Positions> {
  const venue = venueOf(job.context, job.account);
  const fresh = await venue.positions(lookUntilMs(job), true);
  if (fresh.kind === 'read') return fresh;
  const shortfall = `A position that was opened just now may have been missed. ${fresh.message}`;
  return { ...(await venue.positions(lookUntilMs(job))), shortfall };
}

export async function cancelsFor(
  job: Job,
  wanted: (terms: { symbol: string }) => boolean,
): Promise<{ cancels: NewLeg[]; shortfall?: string }> {
  const { context, account } = job;
  const reading = await venueOf(context, account).openOrders(lookUntilMs(job));
  const listed = reading.kind === 'read' ? reading.value.filter(wanted) : [];
  const tickets = new Set<string | undefined>(listed.map(({ venueOrderId }) => venueOrderId));
  const isLive = (order: Operation): boolean => !isSettled(order) || isResting(order.report);
  const open = (await openOperations(context, account.id)).filter(
    (order) => isOrder(order) && wanted(order.instruction.terms) && isLive(order),
  );

  // One that the venue does not list has probably filled, but the list can lag, so each is asked about.
  const isDoubtful = (order: Operation): boolean =>
    reading.kind === 'read' && isSettled(order) && !tickets.has(order.report?.venueOrderId);
  const ours = [
    ...open.filter((order) => !isDoubtful(order)),
    ...(await refreshAll(job, open.filter(isDoubtful))).filter(isLive),
  ];
  const covered = new Set(ours.flatMap(({ id, report }) => [refOf(id), report?.venueOrderId]));
  const others = listed.filter(({ ref = '', venueOrderId }) => !covered.has(ref) && !covered.has(venueOrderId));

  const leg = (target: OrderTarget, stage?: number): NewLeg => ({
    accountId: account.id,
    instruction: { kind: 'cancel', target },
    stage,
  });
  return {
    cancels: [
      // Those still unsent come first. One that is unknown may take minutes, so the closes do not wait for it.
      ...ours.filter((order) => !isSettled(order)).map(({ id }) => leg({ orderId: id })),
      ...ours.filter(isSettled).map(({ id }) => leg({ orderId: id }, 0)),
      ...others.map(({ venueOrderId }) => leg({ venueOrderId }, 0)),
    ],
    // With the venue down our own orders can still be stopped, and those that are queued most need it.
    shortfall:
      reading.kind === 'failed' ? `Orders placed outside Orderonce were not canceled. ${reading.message}` : undefined,
  };
}
