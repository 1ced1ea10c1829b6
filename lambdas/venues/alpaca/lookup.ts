import type { trading } from '@alpacahq/alpaca-trade-api/rest';
import { isoTime } from '../../core/clock.ts';
import { sum } from '../../core/decimal.ts';
import { MINUTE_MS } from '../../core/timing.ts';
import { type Execution, isWorking } from '../../model/report.ts';
import { amount } from '../fields.ts';
import type { ExecutionPage, Reading, Sighting, Wanted } from '../venue.ts';
import { type Ask, isNotFound, readingOf } from './client.ts';
import { type AlpacaOrder, executionOf, reportOf } from './reports.ts';

const ORDER_PAGE_SIZE = 500;
export const FILL_PAGE_SIZE = 100;
const MAX_PAGES = 20;
/** Up to this many are cheaper to ask for one by one than to list. */
const FEW = 2;
/** What one pass may spend of Alpaca's 200 requests a minute on single orders. The next pass does the rest. */
const MAX_SINGLE_READS = 40;

export async function listOrders(
  ask: Ask,
  query: trading.GetAllOrdersRequest,
  maxPages = MAX_PAGES,
): Promise<Reading<trading.Order[]>> {
  const orders: trading.Order[] = [];
  for (let page = 0; page < maxPages; page++) {
    // Alpaca pages by id or by time, but not by both.
    const from = page === 0 ? {} : { afterOrderId: orders.at(-1)?.id, after: undefined };
    const reading = readingOf(
      'orders',
      await ask((apis) => apis.orders.getAllOrders({ ...query, ...from, direction: 'asc', limit: ORDER_PAGE_SIZE })),
    );
    if (reading.kind === 'failed') return reading;
    orders.push(...reading.value);
    if (reading.value.length < ORDER_PAGE_SIZE) return { kind: 'read', value: orders };
  }
  return { kind: 'failed', message: `There are more than ${maxPages} pages of orders.` };
}

export async function listFills(
  ask: Ask,
  page: Partial<ExecutionPage> & { orderId?: string },
): Promise<Reading<trading.TradingActivities[]>> {
  const { fromMs, toMs, limit = FILL_PAGE_SIZE, after: pageToken, orderId } = page;
  const times = {
    after: fromMs === undefined ? undefined : new Date(fromMs - 1),
    until: toMs === undefined ? undefined : new Date(toMs),
  };
  const query = { activityType: 'FILL', direction: 'asc', pageSize: limit, pageToken, orderId, ...times } as const;
  return readingOf('fills', await ask((apis) => apis.activities.getAccountActivitiesByActivityType(query))) as Reading<
    trading.TradingActivities[]
  >;
}

class Unreadable extends Error {}

/** Lists what many orders need, and asks by id for what the lists lack. Only Alpaca's own 404 for the ref proves absence. */
export async function lookUp(ask: Ask, wanted: Wanted[]): Promise<Sighting[]> {
  const listed = new Map<string | undefined, AlpacaOrder>();
  let singleReads = 0;

  async function list(query: trading.GetAllOrdersRequest): Promise<void> {
    const reading = await listOrders(ask, { ...query, nested: true });
    for (const order of reading.kind === 'read' ? reading.value : [])
      listed.set(order.id, order).set(order.clientOrderId, order);
    listed.delete(undefined);
  }

  async function single({
    ref = '',
    venueOrderId,
  }: Pick<Wanted, 'ref' | 'venueOrderId'>): Promise<AlpacaOrder | undefined> {
    if (singleReads++ >= MAX_SINGLE_READS) throw new Unreadable('This pass has used its share of the rate limit.');
    const answer = await ask(({ orders }) =>
      venueOrderId
        ? orders.getOrderByOrderID({ orderId: venueOrderId, nested: true })
        : orders.getOrderByClientOrderId({ clientOrderId: ref }),
    );
    if (isNotFound(answer)) return undefined;
    const order = required(readingOf('the order', answer));
    if (!order.id || (!venueOrderId && order.clientOrderId !== ref))
      throw new Unreadable('The venue answered with another order.');
    return order;
  }

  /** An amendment makes a new order, so an order is the whole line of them. */
  async function chainOf(first: AlpacaOrder): Promise<AlpacaOrder[]> {
    const chain = [first];
    for (
      let last = first;
      last.status === 'replaced' && last.replacedBy && chain.length <= MAX_SINGLE_READS;
      chain.push(last)
    ) {
      const next = listed.get(last.replacedBy) ?? (await single({ venueOrderId: last.replacedBy }));
      if (!next) break;
      last = next;
    }
    return chain;
  }

  /** The successor of an amended bracket may not list the legs that it took over. */
  async function knownLegs({ known }: Wanted): Promise<AlpacaOrder[]> {
    const legs: (AlpacaOrder | undefined)[] = [];
    for (const { venueOrderId } of known?.legs ?? [])
      legs.push(listed.get(venueOrderId) ?? (await single({ venueOrderId })));
    return legs.filter((leg) => leg !== undefined);
  }

  async function sight(one: Wanted): Promise<Sighting> {
    const inList = listed.get(one.venueOrderId ?? one.ref);
    if (!inList && one.watched && wanted.length > FEW) return { kind: 'undecided' };
    let first = inList ?? (await single(one));
    if (!first) return { kind: 'absent' };
    // Asked for by its ref, a bracket may come without its legs.
    if (!legsOf(first).length && (one.terms?.stopLoss || one.terms?.takeProfit) && !one.venueOrderId) {
      first = (await single({ venueOrderId: first.id })) ?? first;
    }
    const chain = await chainOf(first);
    const legs: AlpacaOrder[] = [];
    for (const leg of chain.map(legsOf).findLast((some) => some.length > 0) ?? (await knownLegs(one)))
      legs.push(...(await chainOf(leg)).slice(-1));

    const amended = chain.length > 1 || Boolean(first.replaces);
    const executions = amended || wanted.length <= FEW ? await fillsOf(ask, one, chain, amended) : undefined;
    const report = reportOf(chain, [...new Map(legs.map((leg) => [leg.id, leg])).values()], executions);
    return report ? { kind: 'found', report } : { kind: 'undecided' };
  }

  if (wanted.length > FEW) {
    if (wanted.some(({ known }) => isWorking(known))) await list({ status: 'open' });
    const missing = wanted.filter(({ ref, venueOrderId }) => !listed.has(venueOrderId ?? ref));
    // An old order would need all of history since, so it is asked for by its id instead.
    const newestMs = Math.max(...missing.map(({ sinceMs }) => sinceMs));
    const sinceMs = Math.min(
      ...missing.filter((one) => one.watched || one.sinceMs > newestMs - 5 * MINUTE_MS).map((one) => one.sinceMs),
    );
    if (missing.length > FEW || missing.some(({ watched }) => watched))
      await list({ status: 'all', after: isoTime(sinceMs - MINUTE_MS) });
  }

  const sightings: Sighting[] = [];
  for (const one of wanted) sightings.push(await sight(one).catch(asFailure));
  return sightings;
}

const legsOf = (order: AlpacaOrder): AlpacaOrder[] =>
  ('legs' in order && (order.legs as AlpacaOrder[] | undefined)) || [];

/** The known fills with any new ones. They are `needed` where the order's own count cannot be trusted to be whole. */
async function fillsOf(
  ask: Ask,
  { known }: Wanted,
  chain: AlpacaOrder[],
  needed: boolean,
): Promise<Execution[] | undefined> {
  const filled = chain.filter(({ filledQty }) => (amount(filledQty) ?? '0') !== '0');
  const [only] = filled;
  const isKnown =
    sum(known?.executions?.map(({ quantity }) => quantity) ?? []) === amount(only?.filledQty) &&
    known?.averagePrice === amount(only?.filledAvgPrice);
  if (!only || (!needed && isKnown)) return known?.executions;

  const executions = new Map((needed ? (known?.executions ?? []) : []).map((execution) => [execution.id, execution]));
  for (const { id: orderId } of filled) {
    for (let after: string | undefined, page = 0; page < MAX_PAGES; page++) {
      const reading = await listFills(ask, { orderId, after });
      if (reading.kind === 'failed' && !needed) return undefined;
      const fills = required(reading);
      for (const execution of fills.filter((fill) => fill.orderId === orderId).flatMap(executionOf))
        executions.set(execution.id, execution);
      if (fills.length < FILL_PAGE_SIZE) break;
      after = fills.at(-1)?.id;
    }
  }
  return [...executions.values()];
}

function required<T>(reading: Reading<T>): T {
  if (reading.kind === 'failed') throw new Unreadable(reading.message);
  return reading.value;
}

function asFailure(error: unknown): Sighting {
  if (error instanceof Unreadable) return { kind: 'failed', message: error.message };
  throw error;
}
