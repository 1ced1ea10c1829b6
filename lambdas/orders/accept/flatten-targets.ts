import { venueOf } from '../../accounts/connection.ts';
import { refOf } from '../../domain/id.ts';
import type { OrderTarget } from '../../domain/instruction.ts';
import { isOrder, isSettled, type Operation, type Order, venueSymbolOf } from '../../domain/operation.ts';
import { isSameSymbol } from '../../domain/terms.ts';
import type { OpenOrder } from '../../domain/venue.ts';
import { removesStopLoss } from '../risk/stop-orders.ts';
import { type Job, lookUntilMs } from '../send/job.ts';
import { isLive } from '../send/liquidation/scope.ts';
import { refreshAll } from '../send/lookup.ts';

/** An order that a cancel-all or a liquidation is to cancel. */
export interface CancelTarget {
  target: OrderTarget;
  symbol: string;
  /** Absent for one that was placed outside Orderonce. */
  order?: Order;
  /** Absent for one that the venue does not list. */
  listed?: OpenOrder;
}

export interface CancelTargets {
  targets: CancelTarget[];
  /** Our orders that turned out to have ended. */
  ended: Order[];
  /** The symbols of all the orders that the venue lists, wanted or not. */
  symbols: string[];
  /** What could not be seen. */
  shortfall?: string;
}

/** Stands for a list that the request has no time to read. */
export const NOT_READ = { kind: 'failed', message: 'The venue has not been read yet.' } as const;

/** `operations` are the account's, with all the open ones among them. */
export async function cancelTargets(
  job: Job,
  operations: Operation[],
  wanted: (symbol: string) => boolean,
  readsVenue: boolean,
): Promise<CancelTargets> {
  const reading = readsVenue ? await venueOf(job.context, job.account).openOrders(lookUntilMs(job)) : NOT_READ;
  const all = reading.kind === 'read' ? reading.value : [];
  const rows = new Map(all.flatMap((row) => [row.venueOrderId, row.ref ?? row.venueOrderId].map((id) => [id, row])));
  const rowOf = ({ id, report }: Order): OpenOrder | undefined =>
    rows.get(report?.venueOrderId ?? '') ?? rows.get(refOf(id));
  const open = operations.filter(isOrder).filter((order) => wanted(venueSymbolOf(order)) && isLive(order));

  // One that the venue does not list has probably filled, but the list can lag, so each is asked about.
  const isDoubtful = (order: Order): boolean => reading.kind === 'read' && isSettled(order) && !rowOf(order);
  const asked = (await refreshAll(job, open.filter(isDoubtful))).filter(isOrder);
  const ours = [...open.filter((order) => !isDoubtful(order)), ...asked.filter(isLive)].map(
    (order): CancelTarget => ({
      target: { orderId: order.id },
      symbol: venueSymbolOf(order),
      order,
      listed: rowOf(order),
    }),
  );
  const covered = new Set(ours.map(({ listed }) => listed));
  const others = all
    .filter((row) => wanted(row.symbol) && !covered.has(row))
    .map((listed): CancelTarget => ({ target: { venueOrderId: listed.venueOrderId }, symbol: listed.symbol, listed }));

  return {
    targets: [...ours, ...others],
    ended: asked.filter((order) => !isLive(order)),
    symbols: all.map(({ symbol }) => symbol),
    // With the venue down our own orders can still be stopped, and those that are queued most need it.
    shortfall:
      reading.kind === 'failed' ? `Orders placed outside Orderonce were not canceled. ${reading.message}` : undefined,
  };
}

/** Where a stop-loss is an order of its own, cancelling everything would leave the positions unprotected. */
export async function withoutStopLosses(job: Job, found: CancelTargets, readsVenue: boolean): Promise<CancelTargets> {
  const venue = venueOf(job.context, job.account);
  const positions = venue.stopLossIsOrder && readsVenue ? await venue.positions(lookUntilMs(job), true) : undefined;
  const wouldClose = ({ listed }: CancelTarget): boolean =>
    positions?.kind === 'read' &&
    positions.value.some(
      ({ symbol, side }) =>
        listed && listed.side !== side && isSameSymbol(venue.positionSymbol?.(listed.symbol) ?? listed.symbol, symbol),
    );
  const spared = new Set<CancelTarget>();
  // Without the venue's lists each order is judged alone, which reads the venue only for a working stop order.
  for (const one of readsVenue ? found.targets.filter(wouldClose) : found.targets)
    if (await removesStopLoss(job, one.target)) spared.add(one);
  if (spared.size === 0) return found;

  const why = `Under the kill switch, cancelling a stop-loss needs "manage" access. Orders left working: ${spared.size}.`;
  const targets = found.targets.filter((one) => !spared.has(one));
  return { ...found, targets, shortfall: [found.shortfall, why].filter(Boolean).join(' ') };
}
