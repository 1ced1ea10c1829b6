import { isoTime } from '../../core/clock.ts';
import { DAY_MS, MINUTE_MS, VENUE_CLOCK_ERROR_MS } from '../../core/timing.ts';
import { hasFills, hasLiveLegs, isResting, isWorking } from '../../model/report.ts';
import { type Row, ticket } from '../fields.ts';
import type { Reading, Sighting, Wanted } from '../venue.ts';
import { type Evidence, judge } from './evidence.ts';
import { legsAt, type Positions } from './legs.ts';
import { hasCutRef, isExit, refIn } from './rows.ts';

export type ReadList = (path: string) => Promise<Reading<Row[]>>;

/** The most that the venue gives at once. */
export const PAGE_SIZE = 1_000;
const MAX_PAGES = 100;
/** History is searched from just before the order was accepted, and then, as a broker's clock can be off, earlier. */
const NEAR_MS = MINUTE_MS;
/** An order that was working at the last sweep and is gone now will be in this much history, however old it is. */
const RECENT_MS = 5 * MINUTE_MS;

/** MetaApi answers from its own copy of the terminal, which can lag. Going past it is slower. */
export const positionsPath = (fresh = false): string => `/positions${fresh ? '?refreshTerminalState=true' : ''}`;

interface Search {
  wanted: Wanted;
  evidence: Evidence;
}

/**
 * Reads open orders, then positions, then history. An order only ever moves that way, so one that moves during the
 * pass is met in the next list. Each list is read only while something is still to be learnt from it.
 */
export async function lookUp(read: ReadList, wanted: Wanted[], nowMs: number): Promise<Sighting[]> {
  const pass = new Pass(read, wanted);
  await pass.scan('orders', '/orders');
  // An amendment sends back the levels that it does not change, so stale ones would undo an earlier amendment.
  const fresh = wanted.some(({ withLegs }) => withLegs);
  if (pass.searches.some(needsPositions)) await pass.scan('positions', positionsPath(fresh));

  const left = pass.searches.filter((search) => pass.needsDeals(search)).map((search) => search.wanted);
  const sinceMs = left.reduce((earliest, { sinceMs }) => Math.min(earliest, sinceMs), nowMs);
  const splitMs = left.some(({ known }) => isWorking(known)) ? nowMs - RECENT_MS : 0;
  const edges = [
    nowMs + DAY_MS,
    ...(splitMs > sinceMs ? [splitMs] : []),
    sinceMs - NEAR_MS,
    sinceMs - VENUE_CLOCK_ERROR_MS,
  ];
  for (const [index, startMs] of edges.slice(1).entries()) {
    const times = `${isoTime(startMs)}/${isoTime(edges[index] ?? nowMs)}`;
    await pass.scanPages('historyOrders', `/history-orders/time/${times}`, (search) => pass.needsRecord(search));
    await pass.scanPages('deals', `/history-deals/time/${times}`, (search) => pass.needsDeals(search));
  }
  return pass.sightings();
}

const lacksRecord = ({ evidence }: Search): boolean => evidence.orders.length + evidence.historyOrders.length === 0;

/** The list can be long, so it is read only as evidence of an order not yet seen, or for an order's legs. */
function needsPositions(search: Search): boolean {
  const { ref, venueOrderId, closes, terms = {}, known, withLegs } = search.wanted;
  const hasLegs = withLegs || hasLiveLegs(known) || (!known?.legs && legsAt(terms, 'working') !== undefined);
  return lacksRecord(search) && !closes && ((ref !== undefined && venueOrderId === undefined) || hasLegs);
}

class Pass {
  readonly searches: Search[];
  readonly #read: ReadList;
  readonly #byRef: Map<unknown, Search>;
  readonly #byTicket: Map<unknown, Search>;
  readonly #positions: Positions = { exits: new Map() };
  /** Positions whose opening order is known by its whole ref. */
  readonly #accountedFor = new Set<unknown>();
  #failure: string | undefined;

  constructor(read: ReadList, wanted: Wanted[]) {
    this.#read = read;
    this.searches = wanted.map((one) => ({
      wanted: one,
      evidence: { orders: [], positions: [], historyOrders: [], deals: [] },
    }));
    this.#byRef = new Map(this.searches.map((search) => [search.wanted.ref ?? search, search]));
    // On MT4, the ticket in the reply to a close is the opening order's.
    this.#byTicket = new Map(
      this.searches.map((search) => [(!search.wanted.closes && search.wanted.venueOrderId) || search, search]),
    );
  }

  /** Returns how many rows there were. */
  async scan(list: keyof Evidence, path: string): Promise<number> {
    const reading = await this.#read(path);
    if (reading.kind === 'failed') {
      this.#failure ??= reading.message;
      return 0;
    }
    if (list === 'positions') this.#positions.open = new Map(reading.value.map((row) => [ticket(row.id) ?? '', row]));
    for (const row of reading.value) this.#file(list, row);
    return reading.value.length;
  }

  async scanPages(list: keyof Evidence, path: string, needed: (search: Search) => boolean): Promise<void> {
    for (let page = 0; page < MAX_PAGES; page++) {
      if (!this.searches.some(needed)) return;
      if ((await this.scan(list, `${path}?offset=${page * PAGE_SIZE}&limit=${PAGE_SIZE}`)) < PAGE_SIZE) return;
    }
    this.#failure ??= `History is longer than ${MAX_PAGES} pages.`;
  }

  needsRecord(search: Search): boolean {
    const sighting = this.#judge(search);
    return (
      lacksRecord(search) &&
      (sighting?.kind !== 'found' || (sighting.report.venueStatus === undefined && this.needsDeals(search)))
    );
  }

  needsDeals(search: Search): boolean {
    const sighting = this.#judge(search);
    if (sighting?.kind !== 'found') return true;
    const { report } = sighting;
    if (isResting(report) && report.venueStatus === undefined) return true;
    const caresForPosition = hasFills(report) && !isResting(report) && (hasLiveLegs(report) || search.wanted.withLegs);
    const positionLost = this.#positions.open && caresForPosition && report.positionOpen === undefined;
    return Boolean(positionLost) || (hasFills(report) && report.averagePrice === undefined);
  }

  sightings(): Sighting[] {
    const nothing: Sighting =
      this.#failure === undefined ? { kind: 'absent' } : { kind: 'failed', message: this.#failure };
    return this.searches.map(
      (search) =>
        this.#judge(search, this.#failure === undefined) ?? (this.#mayBeOpen(search) ? { kind: 'undecided' } : nothing),
    );
  }

  /** A position with a cut ref proves nothing, but nor is the order absent while that position may be its own. */
  #mayBeOpen({ wanted: { ref } }: Search): boolean {
    const start = ref?.replace(/[^_]*$/, '');
    return [...(this.#positions.open ?? [])].some(
      ([id, row]) => refIn(row) === `${start}${id}` && !this.#accountedFor.has(id),
    );
  }

  #judge({ wanted, evidence }: Search, complete = false): Sighting | undefined {
    return judge(wanted, evidence, this.#positions, complete);
  }

  /** A row mentions an order by its whole ref, or by its ticket if the venue has given one. */
  #file(list: keyof Evidence, row: Row): void {
    const orderTicket = list === 'positions' ? undefined : ticket(list === 'deals' ? row.orderId : row.id);
    (this.#byRef.get(refIn(row)) ?? this.#byTicket.get(orderTicket))?.evidence[list].push(row);

    if (list === 'deals' && !isExit(row) && refIn(row) && !hasCutRef(row))
      this.#accountedFor.add(ticket(row.positionId));
    const positionId = list === 'deals' && isExit(row) ? ticket(row.positionId) : undefined;
    if (positionId === undefined) return;
    const exits = this.#positions.exits.get(positionId) ?? new Map();
    this.#positions.exits.set(positionId, exits.set(ticket(row.id), row));
  }
}
