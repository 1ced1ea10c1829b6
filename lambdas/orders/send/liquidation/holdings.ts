import { venueOf } from '../../../accounts/connection.ts';
import type { BatchState } from '../../../domain/batch.ts';
import { acceptedAtMs, idOfRef } from '../../../domain/id.ts';
import { type Owner, targetOrderId } from '../../../domain/instruction.ts';
import { closesOf, type Holdings, leftOpen, type OrderFill } from '../../../domain/liquidation.ts';
import { isOrder, type Operation, type Order, precedes, venueSymbolOf } from '../../../domain/operation.ts';
import { hasFills, isResting } from '../../../domain/report.ts';
import { isSameSymbol } from '../../../domain/terms.ts';
import { mapReading, type OpenOrder, type Position, type Reading } from '../../../domain/venue.ts';
import { compare } from '../../../platform/decimal.ts';
import { MINUTE_MS } from '../../../platform/timing.ts';
import { ownPositions } from '../../risk/own-orders.ts';
import { isRowOf, Ownership } from '../../risk/ownership.ts';
import { readOperation } from '../../store/operation-store.ts';
import { readPosition } from '../instructions/target.ts';
import { type Job, lookUntilMs } from '../job.ts';
import { readFills, refreshAll } from '../lookup.ts';
import { distinct, fillsOf, isLive, justSent, operationsAround, symbolFilter } from './scope.ts';

/** What a liquidation reads of the venue and the table, to see how far it has got. */

/** `shortfall` says what the list may lack. */
export type Positions = Reading<Position[]> & { shortfall?: string };

/** Closing what a cached list shows is better than closing nothing, but it cannot be called complete. */
export async function readPositions(
  job: Job,
  { orCached = true, owner }: { orCached?: boolean; owner?: Owner },
): Promise<Positions> {
  const venue = venueOf(job.context, job.account);
  // A share cannot be worked out from a cached list.
  if (owner) return ownPositions(job, owner, () => venue.positions(lookUntilMs(job), true));
  const fresh = await venue.positions(lookUntilMs(job), true);
  if (fresh.kind === 'read' || !orCached) return fresh;
  const shortfall = `A position that was opened just now may have been missed. ${fresh.message}`;
  return { ...(await venue.positions(lookUntilMs(job))), shortfall };
}

export interface Survey extends Holdings {
  /** Earlier orders that are live and have no cancel: a batch created them while the liquidation was being accepted. */
  overlooked: Order[];
  /** Orders from outside Orderonce that have no cancel. Absent if the venue's open orders have still not been read. */
  external?: OpenOrder[];
  /** The positions that may be all the work of a later order, whose own fills are not yet known. */
  inDoubt: string[];
  /** The venue's present id for each position that is here under an earlier one. */
  tickets: Map<string, string>;
}

/** `listed` is the venue's list of positions, which has just been read. */
export async function survey(job: Job, state: BatchState, listed: Position[]): Promise<Reading<Survey>> {
  const { batch, legs } = state;
  const momentMs = acceptedAtMs(batch.id);
  const inScope = symbolFilter(job, batch.kind, batch.liquidation?.symbols);
  const positions = listed.filter(({ symbol }) => inScope(symbol));

  const targetIds = new Set(legs.flatMap(({ instruction }) => targetOrderId(instruction) ?? []));
  const owner = batch.liquidation?.owner;
  const [all, targets] = await Promise.all([
    operationsAround(job, momentMs),
    Promise.all([...targetIds].map((id) => readOperation(job.context, id))),
  ]);
  const around = owner ? await new Ownership(job, owner).ownAmong(all) : all;
  const ours = (operations: (Operation | undefined)[]): Order[] =>
    distinct(operations.filter(isOrder)).filter((order) => inScope(venueSymbolOf(order)));
  const overlooked = ours(around).filter((one) => precedes(one, momentMs) && isLive(one) && !targetIds.has(one.id));
  const frozen = ours([...targets, ...justSent(job, around, momentMs)]);
  // Clocks differ, so an order that the liquidation found may bear a later time than it does.
  const later = ours(around).filter((order) => !precedes(order, momentMs) && !targetIds.has(order.id));

  // With nothing open, it does not matter whose it would have been.
  const stale = positions.length > 0 ? [...frozen, ...later].filter(mayHaveUnseenFills) : [];
  const refreshed = new Map((await refreshAll(job, stale)).map((order) => [order.id, order]));
  const current = (orders: Order[]): Order[] => orders.map((order) => refreshed.get(order.id) ?? order).filter(isOrder);

  const isWanted = (row: OpenOrder): boolean => inScope(row.symbol) && (!owner || isRowOf(around, row));
  const external = batch.liquidation?.unread.orders ? await externalOrders(job, later, isWanted) : [];
  const outside = positions.length > 0 ? await outsideFills(job, state) : NO_FILLS;
  if (outside.kind === 'failed') return outside;
  const laterFills = fillsOf(current(later));
  const unknown = current(later).filter((order) => fillsOf([order]).length === 0);
  return mapReading(await followed(job, state, positions, laterFills), (tickets) => {
    const firstIds = new Map([...tickets].map(([first, present]) => [present, first]));
    return {
      positions: positions.map((position) => ({ ...position, id: firstIds.get(position.id) ?? position.id })),
      frozen: [...fillsOf(current(frozen)), ...outside.value],
      later: laterFills,
      inDoubt: positions.filter((one) => unknown.some((order) => mayHaveOpened(order, one))).map(({ id }) => id),
      overlooked,
      external,
      tickets,
    };
  });
}

function mayHaveOpened(order: Order, { id, symbol, side, quantity }: Position): boolean {
  const { terms } = order.instruction;
  return (
    ('attempt' in order.progress || order.report?.positionId === id) &&
    isSameSymbol(venueSymbolOf(order), symbol) &&
    terms.side === side &&
    compare(terms.quantity ?? quantity, quantity) >= 0
  );
}

const NO_FILLS: Reading<OrderFill[]> = { kind: 'read', value: [] };

const mayHaveUnseenFills = ({ progress, report, reportedByHand = false }: Order): boolean =>
  'attempt' in progress || reportedByHand || isResting(report) || (hasFills(report) && !report?.positionId);

/** The legs of a later order have ids of the venue's own, but are not external orders. */
async function externalOrders(
  job: Job,
  later: Order[],
  isWanted: (row: OpenOrder) => boolean,
): Promise<OpenOrder[] | undefined> {
  const reading = await venueOf(job.context, job.account).openOrders(lookUntilMs(job));
  const spared = new Set(
    later.flatMap(({ report }) => [report, ...(report?.legs ?? [])].map((one) => one?.venueOrderId)),
  );
  const isExternal = ({ ref, venueOrderId }: OpenOrder): boolean =>
    !idOfRef(job.account.id, ref) && !spared.has(venueOrderId);
  return reading.kind === 'read' ? reading.value.filter((row) => isWanted(row) && isExternal(row)) : undefined;
}

/** What the orders that were placed outside Orderonce filled before their cancels reached them. */
async function outsideFills(job: Job, { batch, legs }: BatchState): Promise<Reading<OrderFill[]>> {
  const tickets = new Set(
    legs.flatMap(({ instruction }) =>
      instruction.kind === 'cancel' && 'venueOrderId' in instruction.target ? [instruction.target.venueOrderId] : [],
    ),
  );
  if (tickets.size === 0) return NO_FILLS;
  return mapReading(await readFills(job, acceptedAtMs(batch.id) - MINUTE_MS), (fills) =>
    fills.flatMap(({ id, venueOrderId = '', positionId, side, quantity }) =>
      tickets.has(venueOrderId) && positionId && side ? [{ id, positionId, side, quantity }] : [],
    ),
  );
}

/**
 * Finds the positions that the venue now lists under another id: those that one of its own closes has left something
 * of, and those that a later order opened and a bot has closed in part.
 */
async function followed(
  job: Job,
  state: BatchState,
  positions: Position[],
  later: OrderFill[],
): Promise<Reading<Map<string, string>>> {
  const closes = closesOf(state);
  const tickets = new Map<string, string>();
  const external = positions.filter(({ id }) => !closes.has(id) && !later.some(({ positionId }) => positionId === id));
  const mayBeTheWhole = (fill: OrderFill): boolean =>
    external.some(({ side, quantity }) => side === fill.side && compare(quantity, fill.quantity) < 0);
  const unseen = [...leftOpen(closes), ...later.filter(mayBeTheWhole).map(({ positionId }) => positionId)];
  for (const id of new Set(external.length > 0 ? unseen : [])) {
    if (positions.some((position) => position.id === id)) continue;
    const reading = await readPosition(job, id);
    if (reading.kind === 'failed') return reading;
    if (reading.value) tickets.set(id, reading.value.id);
  }
  return { kind: 'read', value: tickets };
}
