import { venueOf } from '../../accounts/connection.ts';
import { type DatedExecution, type Fill, inVenueOrder, type Origin, timeMsOf } from '../../domain/fill.ts';
import { type Id, idOfRef } from '../../domain/id.ts';
import { isInFlight, isOrder, type Operation, type Order, venueSymbolOf } from '../../domain/operation.ts';
import { isSameSymbol } from '../../domain/terms.ts';
import type { Reading } from '../../domain/venue.ts';
import { CLOCK_SKEW_MS } from '../../platform/timing.ts';
import { type Job, lookUntilMs } from '../send/job.ts';
import { refreshOne } from '../send/lookup.ts';
import { operationsOf } from '../store/list-operations.ts';
import { readOperation } from '../store/operation-store.ts';
import { fillsOf } from './fill-store.ts';

/** How far back the table is searched for a fill's order, before the venue is asked. */
const MAX_SEARCHED = 1_000;

/** Searches a list that is read only as far as it is needed, and only once. */
function searchable<T>(source: AsyncIterable<T>): (where: (item: T) => boolean) => Promise<T | undefined> {
  const [read, rest] = [[] as T[], source[Symbol.asyncIterator]()];
  return async (where) => {
    for (let index = 0; index < MAX_SEARCHED; index++) {
      if (index === read.length) {
        const next = await rest.next();
        if (next.done) break;
        read.push(next.value);
      }
      if (where(read[index] as T)) return read[index];
    }
    return undefined;
  };
}

const known = <T>(value: T): Reading<T> => ({ kind: 'read', value });

/** Works out whose each of one account's fills is. Give it the fills oldest first, one at a time. */
export class Origins {
  readonly #job: Job;
  /** Without this, a fill that the table cannot place is called external. */
  readonly #asksVenue: boolean;
  readonly #operations: Map<Id, Promise<Operation | undefined>>;
  readonly #findOperation: ReturnType<typeof searchable<Operation>>;
  readonly #findFill: ReturnType<typeof searchable<Fill>>;
  /** The last order that was seen to add to each position, by position and side. */
  readonly #openers = new Map<string, Id | undefined>();
  readonly #byVenueId = new Map<string, Operation | undefined>();

  constructor(
    job: Job,
    { operations = [] as Operation[], asksVenue = true, beforeMs = undefined as number | undefined } = {},
  ) {
    const { context, account } = job;
    this.#job = job;
    this.#asksVenue = asksVenue;
    this.#operations = new Map(operations.map((operation) => [operation.id, Promise.resolve(operation)]));
    this.#findOperation = searchable(operationsOf(context, account.id, { limit: 1, toMs: beforeMs }));
    this.#findFill = searchable(fillsOf(context, account.id, { limit: 1, toMs: beforeMs }));
  }

  operation(id: Id | undefined): Promise<Operation | undefined> {
    if (id === undefined) return Promise.resolve(undefined);
    const operation = this.#operations.get(id) ?? readOperation(this.#job.context, id);
    this.#operations.set(id, operation);
    return operation;
  }

  /** It fails if it cannot tell yet. */
  async of(fill: DatedExecution): Promise<Reading<Origin>> {
    const maker = fill.cause ? known(undefined) : await this.#makerOf(fill);
    if (maker.kind === 'failed') return maker;
    const operation = maker.value;
    if (isOrder(operation) && operation.instruction.terms.side !== fill.side) return this.#ofLeg(operation, fill);
    if (isOrder(operation)) {
      this.#openers.set(`${fill.positionId} ${fill.side}`, operation.id);
      return known(originIn(operation, 'order', operation.id));
    }
    if (!operation && !fill.cause && !fill.isExit) return known({ cause: 'external' });

    const opener = await this.#openerOf(fill);
    if (opener.kind === 'failed') return opener;
    if (fill.restPositionId) this.#openers.set(`${fill.restPositionId} ${openingSideOf(fill)}`, opener.value?.id);
    if (operation) return known(originIn(operation, 'close', opener.value?.id));
    if (!fill.cause) return known({ cause: 'external', orderId: opener.value?.id });
    return known(opener.value ? originIn(opener.value, fill.cause, opener.value.id) : { cause: fill.cause });
  }

  /** The order or the close that asked for this fill, or the order whose leg did. */
  async #makerOf(fill: DatedExecution): Promise<Reading<Operation | undefined>> {
    const { context, account } = this.#job;
    const named = await this.operation(idOfRef(account.id, fill.ref));
    // MT4 shows a close under the ref of the order that opened its position.
    if (named && (!isOrder(named) || named.instruction.terms.side === fill.side)) return known(named);
    const name = `${fill.venueOrderId} ${fill.side}`;
    if (this.#byVenueId.has(name)) return known(this.#byVenueId.get(name));

    const given = (await Promise.all(this.#operations.values())).find((one) => one && hasMade(one, fill));
    const stored =
      given ?? (await this.#findOperation((one) => hasMade(one, fill))) ?? (await this.#resolvedClose(fill));
    const { fillsLackRefs } = venueOf(context, account);
    const found = stored || !fillsLackRefs ? known(stored) : await this.#byRefs(fill.venueOrderId);
    if (found.kind === 'failed') return found;
    const nowMs = context.clock.nowMs();
    if (
      !found.value &&
      !fillsLackRefs &&
      (await this.#findOperation((one) => isInFlight(one, nowMs) && mayHaveMade(one, fill)))
    )
      return { kind: 'failed', message: 'A fill may belong to a request that is still being sent.' };
    this.#byVenueId.set(name, found.value);
    return found;
  }

  /** A close on MT4 has no ticket of its own, so a person who resolves one gives only its size and its price. */
  async #resolvedClose({ isExit, quantity, positionId }: DatedExecution): Promise<Operation | undefined> {
    const fits = ({ reportedByHand, report }: Operation): boolean =>
      reportedByHand === true && report?.venueOrderId === undefined && report?.filledQuantity === quantity;
    if (!isExit || positionId === undefined || !(await this.#findOperation(fits))) return undefined;
    // The close may name a ticket that the position had before it was closed in part.
    const tickets = new Set([positionId]);
    for (const ticket of tickets) {
      const earlier = await this.#findFill((one) => one.restPositionId === ticket);
      if (earlier?.positionId) tickets.add(earlier.positionId);
    }
    return this.#findOperation(
      (one) => fits(one) && one.instruction.kind === 'close' && tickets.has(one.instruction.positionId),
    );
  }

  async #byRefs(venueId: string | undefined): Promise<Reading<Operation | undefined>> {
    const { context, account } = this.#job;
    const asks = this.#asksVenue && venueId !== undefined;
    const refs = asks ? await venueOf(context, account).refsOf?.(venueId, lookUntilMs(this.#job)) : undefined;
    if (refs?.kind === 'failed') return refs;
    const operations = await Promise.all((refs?.value ?? []).map((ref) => this.operation(idOfRef(account.id, ref))));
    return known(operations.find(isOrder) ?? operations.find(Boolean));
  }

  /** An amendment gives a leg a new id, which only a lookup shows. */
  async #ofLeg(stored: Order, fill: DatedExecution): Promise<Reading<Origin>> {
    const legIn = ({ report }: Operation) =>
      report?.legs?.find(({ venueOrderId }) => venueOrderId === fill.venueOrderId);
    const { order, lookup } = legIn(stored)
      ? { order: stored, lookup: undefined }
      : await refreshOne(this.#job, stored);
    if (lookup?.kind === 'failed') return lookup;
    this.#operations.set(order.id, Promise.resolve(order));
    const legs = order.report?.legs ?? [];
    const leg = legIn(order) ?? legs.find(({ filledQuantity }) => filledQuantity) ?? legs[0];
    return known(originIn(order, leg?.role ?? 'stop_loss', order.id));
  }

  /** Where several orders share a position, this is the last one that added to it. */
  async #openerOf(fill: DatedExecution): Promise<Reading<Operation | undefined>> {
    const { positionId, side, cause } = fill;
    const name = `${positionId} ${openingSideOf(fill)}`;
    if (positionId === undefined || this.#openers.has(name))
      return known(await this.operation(this.#openers.get(name)));
    const atMs = timeMsOf(fill);
    const adds = (one: Fill): boolean => one.positionId === positionId && one.side !== side && one.cause === 'order';
    const earlier = await this.#lastFill(
      (one) => timeMsOf(one) <= atMs && (adds(one) || one.restPositionId === positionId),
    );
    // MT4 gives the rest of a partly closed position a new ticket, which the order has if it has been looked up since.
    const holds = (one: Operation): boolean =>
      isOrder(one) && one.report?.positionId === positionId && one.instruction.terms.side !== side;
    const stored = earlier ? await this.operation(earlier.orderId) : await this.#findOperation(holds);
    const found = stored || !cause ? known(stored) : await this.#byRefs(positionId);
    if (found.kind === 'failed') return found;
    const opener = isOrder(found.value) ? found.value : undefined;
    this.#openers.set(name, opener?.id);
    return known(opener);
  }

  /** Two orders can fill in one instant, and only the second turn the position. */
  async #lastFill(where: (fill: Fill) => boolean): Promise<Fill | undefined> {
    const latest: Fill[] = [];
    await this.#findFill((one) => {
      const isPast = latest.some((found) => timeMsOf(one) < timeMsOf(found));
      if (!isPast && where(one)) latest.push(one);
      return isPast;
    });
    return latest.sort(inVenueOrder).at(-1);
  }
}

const openingSideOf = (exit: DatedExecution): string => (exit.side === 'buy' ? 'sell' : 'buy');

const originIn = ({ id, clientOrderId }: Operation, cause: Origin['cause'], orderId: Id | undefined): Origin => ({
  cause,
  operationId: id,
  orderId,
  clientOrderId,
});

function hasMade(operation: Operation, { id, venueOrderId, side, isExit }: DatedExecution): boolean {
  const { report } = operation;
  if (!report || venueOrderId === undefined) return false;
  if (report.legs?.some((leg) => leg.venueOrderId === venueOrderId)) return true;
  if (report.executions?.some((execution) => execution.id === id)) return true;
  // On MT4, a close has the ticket of the order that opened its position.
  const isItsSide = isOrder(operation) ? operation.instruction.terms.side === side : isExit !== false;
  return report.venueOrderId === venueOrderId && isItsSide;
}

function mayHaveMade(operation: Operation, fill: DatedExecution): boolean {
  const { instruction, attemptedAtMs = Infinity } = operation;
  if (attemptedAtMs > timeMsOf(fill) + CLOCK_SKEW_MS) return false;
  if (!isOrder(operation)) return instruction.kind === 'close' && fill.isExit === true;
  return operation.instruction.terms.side === fill.side && isSameSymbol(venueSymbolOf(operation), fill.symbol ?? '');
}
