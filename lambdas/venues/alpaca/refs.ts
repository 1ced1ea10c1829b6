import { mapReading, type Reading } from '../../domain/venue.ts';
import { isoTime } from '../../platform/clock.ts';
import { HOUR_MS, SECOND_MS } from '../../platform/timing.ts';
import { type Ask, UUID } from './client.ts';
import { MAX_GENERATIONS } from './generations.ts';
import { listFills, orderPage } from './lists.ts';
import { attempt, orderReader, required } from './order-reader.ts';
import { type AlpacaOrder, legsOf } from './reports.ts';

/** A fill's id starts with its time in New York. */
const FILL_ID = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)\d*::/;

/** An amendment makes a new order with a ref of its own, and so does a leg. The ref that counts is the first order's. */
export const refsOf = (ask: Ask, id: string): Promise<Reading<string[]>> =>
  attempt(async () => {
    const reader = orderReader(ask);
    const orderId = UUID.test(id) ? id : required(await orderOfFill(ask, id));
    const line: AlpacaOrder[] = [];
    let order = orderId ? await reader.read(orderId) : undefined;
    while (order && line.push(order) < MAX_GENERATIONS) order = await reader.neighbour(order, 'replaces', line.length);

    const first = line.at(-1);
    if (!first) return [];
    return [((await parentOf(ask, first, line)) ?? first).clientOrderId ?? ''];
  });

/** A leg does not name its parent, but the two were submitted together. */
async function parentOf(ask: Ask, first: AlpacaOrder, line: AlpacaOrder[]): Promise<AlpacaOrder | undefined> {
  const { orderClass, symbol: symbols } = first;
  const atMs = (first.createdAt ?? first.submittedAt)?.getTime();
  if ((orderClass !== 'bracket' && orderClass !== 'oto') || legsOf(first).length > 0 || !atMs) return undefined;
  const around = { after: isoTime(atMs - SECOND_MS), until: isoTime(atMs + SECOND_MS) };
  const ids = new Set(line.map(({ id }) => id));
  const orders = required(await orderPage(ask, { status: 'all', nested: true, symbols, ...around }));
  return orders.find((order) => legsOf(order).some(({ id }) => ids.has(id)));
}

async function orderOfFill(ask: Ask, id: string): Promise<Reading<string | undefined>> {
  const [, year, month, day, hour, minute, second] = FILL_ID.exec(id) ?? [];
  const inNewYorkMs = Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
  for (const hoursBehind of inNewYorkMs ? [4, 5] : []) {
    const fromMs = inNewYorkMs + hoursBehind * HOUR_MS - SECOND_MS;
    const fills = await listFills(ask, { fromMs, toMs: fromMs + 3 * SECOND_MS });
    const reading = mapReading(fills, (some) => some.find((fill) => fill.id === id)?.orderId);
    if (reading.kind === 'failed' || reading.value) return reading;
  }
  return { kind: 'read', value: undefined };
}
