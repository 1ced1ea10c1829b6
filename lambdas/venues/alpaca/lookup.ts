import { type Execution, isWorking } from '../../domain/report.ts';
import type { LookupResult, OrderQuery } from '../../domain/venue.ts';
import { isoTime } from '../../platform/clock.ts';
import { sum } from '../../platform/decimal.ts';
import { MINUTE_MS } from '../../platform/timing.ts';
import { amount } from '../fields.ts';
import type { Ask } from './client.ts';
import { chainFrom, currentLegs } from './generations.ts';
import { FILL_PAGE_SIZE, listFills, MAX_PAGES } from './lists.ts';
import { attempt, type OrderReader, orderReader, required } from './order-reader.ts';
import { type AlpacaOrder, executionOf, legsOf, reportOf } from './reports.ts';

/** Up to this many are cheaper to ask for one by one than to list. */
const FEW = 2;

/** Lists what many orders need, and asks by id for what the lists lack. Only Alpaca's own 404 for the ref proves absence. */
export async function lookUp(ask: Ask, queries: OrderQuery[]): Promise<LookupResult[]> {
  const reader = orderReader(ask);
  const isBulk = queries.length > FEW;
  if (isBulk) await listFor(reader, queries);

  const lookups: LookupResult[] = [];
  for (const one of queries) {
    const reading = await attempt(() => sight(ask, reader, one, isBulk));
    lookups.push(reading.kind === 'read' ? reading.value : reading);
  }
  return lookups;
}

async function listFor(reader: OrderReader, queries: OrderQuery[]): Promise<void> {
  if (queries.some(({ known }) => isWorking(known))) await reader.list({ status: 'open' });
  const missing = queries.filter(({ ref, venueOrderId }) => !reader.listed(venueOrderId ?? ref));
  // An old order would need all of history since, so it is asked for by its id instead.
  const newestMs = Math.max(...missing.map(({ sinceMs }) => sinceMs));
  const sinceMs = Math.min(
    ...missing.filter((one) => one.watched || one.sinceMs > newestMs - 5 * MINUTE_MS).map((one) => one.sinceMs),
  );
  if (missing.length > FEW || missing.some(({ watched }) => watched))
    await reader.list({ status: 'all', after: isoTime(sinceMs - MINUTE_MS) });
}

async function sight(ask: Ask, reader: OrderReader, one: OrderQuery, isBulk: boolean): Promise<LookupResult> {
  const inList = reader.listed(one.venueOrderId ?? one.ref);
  if (!inList && one.watched && isBulk) return { kind: 'undecided' };
  const first = inList ?? (await readFirst(reader, one));
  if (!first) return { kind: 'absent' };

  const { chain, hasLost } = await chainFrom(reader, first);
  const legs = await currentLegs(reader, chain.flatMap(legsOf), one.known?.legs ?? []);
  const amended = chain.length > 1 || Boolean(first.replaces);
  const executions = amended || !isBulk ? await fillsOf(ask, one, chain, amended) : undefined;
  // Only a leg can lose, and no leg carries the ref of an order.
  const report = reportOf(chain, legs, executions, hasLost && !one.ref);
  return report ? { kind: 'found', report } : { kind: 'undecided' };
}

async function readFirst(
  reader: OrderReader,
  { ref = '', venueOrderId, terms }: OrderQuery,
): Promise<AlpacaOrder | undefined> {
  if (venueOrderId) return reader.read(venueOrderId);
  const order = await reader.readByRef(ref);
  // Asked for by its ref, a bracket may come without its legs.
  const lacksLegs = order?.id && legsOf(order).length === 0 && (terms?.stopLoss || terms?.takeProfit);
  return (lacksLegs && (await reader.read(order.id ?? ''))) || order;
}

/** The known fills with any new ones. They are `needed` where the order's own count cannot be trusted to be whole. */
async function fillsOf(
  ask: Ask,
  { known }: OrderQuery,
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
