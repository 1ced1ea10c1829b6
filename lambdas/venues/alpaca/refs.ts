import { HOUR_MS, SECOND_MS } from '../../core/timing.ts';
import { mapReading, type Reading } from '../venue.ts';
import { type Ask, isNotFound, readingOf } from './client.ts';
import { listFills } from './lookup.ts';

const ORDER_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
/** A fill's id starts with its time in New York. */
const FILL_ID = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)\d*::/;
const MAX_AMENDMENTS = 20;

/** An amendment makes a new order with a ref of its own, so this follows them back to the first. */
export async function refsOf(ask: Ask, id: string): Promise<Reading<string[]>> {
  const first = ORDER_ID.test(id) ? ({ kind: 'read', value: id } as const) : await orderOfFill(ask, id);
  if (first.kind === 'failed') return first;
  const refs: string[] = [];
  for (let next = first.value; next && refs.length < MAX_AMENDMENTS; ) {
    const orderId = next;
    const answer = await ask(({ orders }) => orders.getOrderByOrderID({ orderId }));
    if (isNotFound(answer)) break;
    const reading = readingOf('the order', answer);
    if (reading.kind === 'failed') return reading;
    refs.push(reading.value.clientOrderId ?? '');
    next = reading.value.replaces ?? undefined;
  }
  return { kind: 'read', value: refs.slice(-1) };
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
