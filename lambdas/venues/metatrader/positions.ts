import { mapReading, type Reading } from '../../domain/venue.ts';
import { compare, subtract } from '../../platform/decimal.ts';
import { amount, type Row, ticket } from '../fields.ts';
import { isExit, isLaterTicket, isMt4, linkIn, refIn, sideIn, volumeOf, wholeRefIn } from './rows.ts';

export type ReadList = (path: string) => Promise<Reading<Row[]>>;

/** Each part close on MT4 is one step. A position is followed from the last ticket that was known for it. */
const MAX_STEPS = 100;

/** MetaApi answers from its own copy of the terminal, which can lag. Going past it is slower. */
export const FRESH = '?refreshTerminalState=true';
export const positionsPath = (fresh = false): string => `/positions${fresh ? FRESH : ''}`;

/** What has been read of an account's positions, open and closed. */
export class Positions {
  /** By ticket. Absent until the list has been read. */
  open: Map<string, Row> | undefined;
  /** The rest of a partly closed MT4 position, by the ticket that it came from. */
  #rests = new Map<string | undefined, string>();
  readonly #deals = new Map<string | undefined, Map<unknown, Row>>();
  /** Tickets whose whole history has been asked for. */
  readonly #traced = new Set<string>();
  /** Tickets whose fate history could not show, as when their rest may be open but was not found. */
  readonly #lost = new Set<string>();

  setOpen(rows: Row[]): void {
    this.open = new Map(rows.map((row) => [ticket(row.id) ?? '', row]));
    this.#rests = new Map([...this.open].map(([id, row]) => [linkIn(row, 'from'), id]));
  }

  addDeal(deal: Row): void {
    const id = ticket(deal.positionId);
    this.#deals.set(id, (this.#deals.get(id) ?? new Map()).set(ticket(deal.id), deal));
  }

  dealsOf(id: string): Row[] {
    return [...(this.#deals.get(id)?.values() ?? [])];
  }

  /** This ticket, and each that MT4 has since given to the rest of the position. */
  ticketsOf(id: string): string[] {
    const tickets = [id];
    for (let next = this.#next(id); next && tickets.length <= MAX_STEPS; next = this.#next(next)) tickets.push(next);
    return tickets;
  }

  lastTicketOf(id: string): string {
    return this.ticketsOf(id).at(-1) ?? id;
  }

  /** The open position that this ticket now stands for. */
  current(id: string): Row | undefined {
    return this.open?.get(this.lastTicketOf(id));
  }

  isLost(id: string): boolean {
    return this.#lost.has(id);
  }

  markLost(id: string): void {
    this.#lost.add(id);
  }

  /** Reads the deals of one ticket, once. */
  async readDeals(read: ReadList, id: string): Promise<Reading<unknown>> {
    // Tickets are numbers, and MetaApi may take anything else for an error.
    if (this.#traced.has(id) || !/^\d+$/.test(id)) return { kind: 'read', value: undefined };
    this.#traced.add(id);
    return mapReading(await read(`/history-deals/position/${id}`), (deals) => {
      for (const deal of deals) this.addDeal(deal);
    });
  }

  /** Reads history for as long as some open position may be the rest of this one. */
  async follow(read: ReadList, id: string): Promise<Reading<Row | undefined>> {
    const reading = await this.#follow(read, id);
    if (reading.kind === 'failed') this.#lost.add(this.lastTicketOf(id));
    return reading;
  }

  async #follow(read: ReadList, id: string): Promise<Reading<Row | undefined>> {
    for (let step = 0; step < MAX_STEPS; step++) {
      const last = this.lastTicketOf(id);
      const later = this.open?.has(last) ? [] : this.#laterThan(last);
      if (later.length === 0) return { kind: 'read', value: this.open?.get(last) };
      const reading = await this.readDeals(read, last);
      if (reading.kind === 'failed') return reading;
      if (this.#next(last)) continue;

      const historyLags = !this.dealsOf(last).some(isExit) && later.some((row) => linkIn(row, 'from'));
      if (!historyLags && this.#lookalikes(last).length === 0) return { kind: 'read', value: undefined };
      break;
    }
    return { kind: 'failed', message: `History does not show which position, if any, is the rest of ${id}.` };
  }

  #next(id: string): string | undefined {
    if (this.open?.has(id)) return undefined;
    const named = this.#rests.get(id) ?? this.dealsOf(id).flatMap((deal) => linkIn(deal, 'to') ?? [])[0];
    if (named) return isLaterTicket(named, id) ? named : undefined;
    const [only, another] = this.#lookalikes(id);
    return another ? undefined : ticket(only?.id);
  }

  #laterThan(id: string): Row[] {
    return [...(this.open ?? [])].flatMap(([other, row]) =>
      row.platform !== 'mt5' && isLaterTicket(other, id) ? [row] : [],
    );
  }

  /** For a broker that writes no "from #" or "to #". The rest keeps the opening price, and has what was not closed. */
  #lookalikes(id: string): Row[] {
    const deals = this.dealsOf(id).filter(isMt4);
    const [opening, exits] = [deals.find((deal) => !isExit(deal)), deals.filter(isExit)];
    if (!opening || exits.length === 0) return [];
    const rest = subtract(volumeOf([opening]), volumeOf(exits));
    return this.#laterThan(id).filter((row) => {
      const sameRef = wholeRefIn(row) !== undefined && deals.some((deal) => refIn(deal) === refIn(row));
      if (sideIn(row) !== sideIn(opening) || row.symbol !== opening.symbol) return false;
      if (sameRef || wholeRefIn(row) || linkIn(row, 'from')) return sameRef;
      const excess = compare(volumeOf([row]), rest);
      return (
        amount(row.openPrice) === amount(opening.price) && (excess === 0 || (excess < 0 && row.time === opening.time))
      );
    });
  }
}

/** The open position that `id` now stands for, read past the cache. */
export async function readPosition(read: ReadList, id: string): Promise<Reading<Row | undefined>> {
  const [positions, open] = [new Positions(), await read(positionsPath(true))];
  if (open.kind === 'failed') return open;
  if (!open.value.every((row) => ticket(row.id))) return { kind: 'failed', message: 'A position has no ticket.' };
  positions.setOpen(open.value);
  return positions.follow(read, id);
}
