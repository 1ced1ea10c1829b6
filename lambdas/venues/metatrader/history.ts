import { MAX_PAST_PAGES, mapReading, type PastOrder, type Reading } from '../../domain/venue.ts';
import { isoTime } from '../../platform/clock.ts';
import { DAY_MS } from '../../platform/timing.ts';
import { type Row, ticket } from '../fields.ts';
import { PAGE_SIZE } from './lookup.ts';
import type { ReadList } from './positions.ts';
import { hasCutRef, refIn, termsIn } from './rows.ts';

/** Searches of an account's history, other than the lookup of an order. */

const since = (fromMs: number, nowMs: number): string => `${isoTime(fromMs)}/${isoTime(nowMs + DAY_MS)}`;

/** Reads the lists in the direction that an order moves. The first row with a ref speaks for it. */
export async function pastOrders(read: ReadList, fromMs: number, nowMs: number): Promise<Reading<PastOrder[]>> {
  const times = since(fromMs, nowMs);
  const [open, positions] = [await read('/orders'), await read('/positions')];
  const readings = [
    open,
    await everyPage(read, `/history-orders/time/${times}`),
    await everyPage(read, `/history-deals/time/${times}`),
    // History can lag behind a position. But a position's volume changes, so it speaks last.
    mapReading(positions, (rows) => rows.map((row): Row => ({ ...row, positionId: row.id }))),
  ];
  const orders = new Map<string, PastOrder>();
  for (const reading of readings) {
    if (reading.kind === 'failed') return reading;
    for (const row of reading.value) {
      const ref = refIn(row);
      if (ref && !hasCutRef(row) && !orders.has(ref))
        orders.set(ref, { ref, terms: termsIn(row), positionId: ticket(row.positionId) });
    }
  }
  return { kind: 'read', value: [...orders.values()] };
}

export async function refsOf(read: ReadList, id: string): Promise<Reading<string[]>> {
  // Tickets are numbers, and MetaApi may take anything else for an error.
  const paths = /^\d+$/.test(id)
    ? ['/orders', `/history-orders/ticket/${id}`, `/history-deals/ticket/${id}`, `/history-deals/position/${id}`]
    : [];
  for (const path of paths) {
    const reading = await read(path);
    if (reading.kind === 'failed') return reading;
    const refs = reading.value.flatMap(
      (row) => ([row.id, row.positionId].map(ticket).includes(id) && refIn(row)) || [],
    );
    if (refs.length > 0) return { kind: 'read', value: refs };
  }
  return { kind: 'read', value: [] };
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
