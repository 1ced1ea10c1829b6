import { isoTime } from '../../core/clock.ts';
import { DAY_MS } from '../../core/timing.ts';
import { type Row, ticket } from '../fields.ts';
import { MAX_PAST_PAGES, type PastOrder, type Reading } from '../venue.ts';
import { PAGE_SIZE, type ReadList } from './lookup.ts';
import { refIn, termsIn } from './rows.ts';

/** Reads the lists in the direction that an order moves. The first row with a ref speaks for it. */
export async function pastOrders(read: ReadList, fromMs: number, nowMs: number): Promise<Reading<PastOrder[]>> {
  const times = `${isoTime(fromMs)}/${isoTime(nowMs + DAY_MS)}`;
  const readings = [
    await read('/orders'),
    await everyPage(read, `/history-orders/time/${times}`),
    await everyPage(read, `/history-deals/time/${times}`),
  ];
  const orders = new Map<string, PastOrder>();
  for (const reading of readings) {
    if (reading.kind === 'failed') return reading;
    for (const row of reading.value) {
      const ref = refIn(row);
      if (ref && !orders.has(ref)) orders.set(ref, { ref, terms: termsIn(row), positionId: ticket(row.positionId) });
    }
  }
  return { kind: 'read', value: [...orders.values()] };
}

async function everyPage(read: ReadList, path: string): Promise<Reading<Row[]>> {
  const rows: Row[] = [];
  for (let page = 0; page < MAX_PAST_PAGES; page++) {
    const reading = await read(`${path}?offset=${page * PAGE_SIZE}&limit=${PAGE_SIZE}`);
    if (reading.kind === 'failed') return reading;
    rows.push(...reading.value);
    if (reading.value.length < PAGE_SIZE) return { kind: 'read', value: rows };
  }
  return { kind: 'failed', message: `History is longer than ${MAX_PAST_PAGES} pages.` };
}
