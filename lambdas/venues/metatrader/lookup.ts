import { isoTime } from '../../core/clock.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../core/timing.ts';
import { hasFills, isWorking } from '../../orders/order.ts';
import type { Sighting, Wanted } from '../venue.ts';
import { type Evidence, judge } from './evidence.ts';
import { type Row, text, ticket } from './fields.ts';

/** Reads one list. A string says why it could not. */
export type ReadList = (path: string) => Promise<Row[] | string>;

/** The most that the venue gives at once. */
const PAGE_SIZE = 1_000;
const MAX_PAGES = 100;
/** History is searched from just before the order was accepted, and then, as a broker's clock can be off, earlier. */
const NEAR_MS = MINUTE_MS;
const FAR_MS = 3 * HOUR_MS;

interface Search {
  wanted: Wanted;
  evidence: Evidence;
}

/**
 * Reads open orders, then positions, then history. An order only ever moves that way, so one that moves during the
 * pass is met in the next list. Each list is read only while something is still to be learnt from it.
 */
export async function lookUp(read: ReadList, wanted: Wanted[], nowMs: number): Promise<Sighting[]> {
  const searches = wanted.map(
    (one): Search => ({ wanted: one, evidence: { orders: [], positions: [], historyOrders: [], deals: [] } }),
  );
  const file = filer(searches);
  let failure: string | undefined;

  async function scan(list: keyof Evidence, path: string): Promise<number> {
    const rows = await read(path);
    if (typeof rows === 'string') failure ??= rows;
    else for (const row of rows) file(list, row);
    return typeof rows === 'string' ? 0 : rows.length;
  }

  async function scanHistory(list: keyof Evidence, path: string, needed: (search: Search) => boolean): Promise<void> {
    for (let page = 0; searches.some(needed); page++) {
      if (page === MAX_PAGES) failure ??= `History is longer than ${MAX_PAGES} pages.`;
      if (page === MAX_PAGES) return;
      if ((await scan(list, `${path}?offset=${page * PAGE_SIZE}&limit=${PAGE_SIZE}`)) < PAGE_SIZE) return;
    }
  }

  await scan('orders', '/orders');
  if (searches.some((search) => lacksRecord(search) && !search.wanted.venueOrderId))
    await scan('positions', '/positions');

  const sinceMs = searches
    .filter(lacksDeals)
    .reduce((earliest, search) => Math.min(earliest, search.wanted.sinceMs), nowMs);
  const windows = [
    [sinceMs - NEAR_MS, nowMs + DAY_MS],
    [sinceMs - FAR_MS, sinceMs - NEAR_MS],
  ];
  for (const window of windows) {
    const times = window.map(isoTime).join('/');
    await scanHistory(
      'historyOrders',
      `/history-orders/time/${times}`,
      (search) => lacksRecord(search) && lacksDeals(search),
    );
    await scanHistory('deals', `/history-deals/time/${times}`, lacksDeals);
  }

  const nothing: Sighting = failure === undefined ? { kind: 'absent' } : { kind: 'failed', message: failure };
  return searches.map((search) => judge(search.wanted, search.evidence) ?? nothing);
}

const lacksRecord = ({ evidence }: Search): boolean => evidence.orders.length + evidence.historyOrders.length === 0;

function lacksDeals(search: Search): boolean {
  const sighting = judge(search.wanted, search.evidence);
  if (sighting?.kind !== 'found') return true;
  const { report } = sighting;
  if (report.venueStatus === undefined && isWorking(report.status)) return true;
  return hasFills(report) && report.averagePrice === undefined;
}

/** Files each row with the order that it mentions: by the whole ref, or by the ticket if the venue has given one. */
function filer(searches: Search[]): (list: keyof Evidence, row: Row) => void {
  const byRef = new Map(searches.map((search) => [search.wanted.ref, search]));
  const byTicket = new Map(searches.map((search) => [search.wanted.venueOrderId, search]));
  return (list, row) => {
    const orderTicket = list === 'positions' ? undefined : ticket(list === 'deals' ? row.orderId : row.id);
    const search =
      byRef.get(text(row.clientId) ?? text(row.comment) ?? '') ?? (orderTicket && byTicket.get(orderTicket));
    if (search) search.evidence[list].push(row);
  };
}
