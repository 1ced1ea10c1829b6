import { isSameSymbol, type Terms } from '../../domain/terms.ts';
import type { OrderQuery } from '../../domain/venue.ts';
import { compare } from '../../platform/decimal.ts';
import { HOUR_MS, MINUTE_MS, VENUE_CLOCK_ERROR_MS } from '../../platform/timing.ts';
import { amount, type Row, text, ticket } from '../fields.ts';
import type { Evidence } from './evidence.ts';
import type { Positions } from './positions.ts';
import { causeOf, isExit, isMt4, linkIn, refIn, sideIn, termsIn, volumeOf, wholeRefIn } from './rows.ts';

/** A broker can overwrite or cut a comment. So an order is not absent while a row without its ref could be it. */

/** How slow a broker's clock may be, apart from the whole hours of a wrong time zone. */
const DRIFT_MS = 5 * MINUTE_MS;

/** Every row that a lookup has read. */
export class SeenRows {
  readonly #nowMs: number;
  /** Those with no whole ref of ours. */
  readonly #unsigned: Evidence = { orders: [], positions: [], historyOrders: [], deals: [] };
  /** Orders that carry a whole ref, or that the venue made by itself. */
  readonly #explained = new Set<unknown>();
  /** Orders whose own record has been seen, which says more than their deals and their position do. */
  readonly #recorded = new Set<unknown>();
  /** Positions whose opening deal has been seen. */
  readonly #opened = new Set<unknown>();

  constructor(nowMs: number) {
    this.#nowMs = nowMs;
  }

  add(list: keyof Evidence, row: Row): void {
    const signed = wholeRefIn(row) !== undefined;
    if (!signed) this.#unsigned[list].push(row);
    if (list === 'positions' || (isMt4(row) && isExit(row))) return;
    const id = ticket(list === 'deals' ? row.orderId : row.id);
    if (id && (signed || causeOf(row))) this.#explained.add(id);
    if (id && list !== 'deals') this.#recorded.add(id);
    if (list === 'deals' && signed && !isExit(row)) this.#opened.add(ticket(row.positionId));
  }

  couldBe(query: OrderQuery, positions: Positions): boolean {
    if (query.ref === undefined) return false;
    return query.closes ? this.#couldBeClose(query, query.closes, positions) : this.#couldBeOrder(query);
  }

  #couldBeOrder(query: OrderQuery): boolean {
    const { terms = {}, ref = '' } = query;
    const { orders, historyOrders, deals, positions } = this.#unsigned;
    const fits = (row: Row): boolean =>
      this.#isInTime(row, query) &&
      !linkIn(row, 'from') &&
      (callIn(refIn(row)) ?? callIn(ref)) === callIn(ref) &&
      agree(sideIn(row), terms.side) &&
      isSameSymbol(text(row.symbol) ?? terms.symbol ?? '', terms.symbol ?? text(row.symbol) ?? '');
    const unaccounted = (id: string | undefined): boolean => !this.#explained.has(id) && !this.#recorded.has(id);
    return (
      [...orders, ...historyOrders].some(
        (row) => !this.#explained.has(ticket(row.id)) && fits(row) && hasSize(row, terms) && hasType(row, terms),
      ) ||
      deals.some(
        (deal) =>
          unaccounted(ticket(deal.orderId)) &&
          sideIn(deal) !== undefined &&
          !(isExit(deal) && (isMt4(deal) || causeOf(deal))) &&
          fits(deal) &&
          isWithinSize(deal, terms),
      ) ||
      positions.some((row) => {
        const id = ticket(row.id);
        // MetaApi can write the ticket over the end of our own ref.
        const cutFromOurs = refIn(row) === `${callIn(ref)}${id}`;
        return !this.#opened.has(id) && (cutFromOurs || (unaccounted(id) && fits(row) && hasSize(row, terms)));
      })
    );
  }

  #couldBeClose(query: OrderQuery, closes: string, positions: Positions): boolean {
    const { terms = {} } = query;
    const deals = positions.ticketsOf(closes).flatMap((id) => positions.dealsOf(id));
    // A close can be shown with the ref of the order that opened the position. On MT4 it always is.
    const openings = deals.filter((deal) => !isExit(deal));
    const [openers, openingOrders] = [
      new Set(openings.map(refIn)),
      new Set(openings.flatMap((deal) => ticket(deal.orderId) ?? [])),
    ];
    const couldBeIt = (deal: Row): boolean => {
      // MT4 has no part fills, so a close of the whole position leaves no rest.
      if (isMt4(deal)) return terms.quantity ? hasSize(deal, terms) : !linkIn(deal, 'to');
      // On a netting account one order can both open and close. A close never opens anything.
      if (deal.entryType === 'DEAL_ENTRY_INOUT' || openingOrders.has(ticket(deal.orderId) ?? '')) return false;
      return (!wholeRefIn(deal) || openers.has(refIn(deal))) && isWithinSize(deal, terms);
    };
    return (
      deals.some((deal) => isExit(deal) && !causeOf(deal) && this.#isInTime(deal, query) && couldBeIt(deal)) ||
      this.#unsigned.orders.some(
        (row) =>
          ticket(row.positionId) === closes &&
          ticket(row.id) !== closes &&
          this.#isInTime(row, query) &&
          hasSize(row, terms),
      )
    );
  }

  /** Dated after the order was accepted, by our clock or by one that is whole hours behind. */
  #isInTime(row: Row, { sinceMs }: OrderQuery): boolean {
    const atMs = Date.parse(text(row.time) ?? '');
    if (Number.isNaN(atMs)) return true;
    const behindMs = Math.ceil((sinceMs - DRIFT_MS - atMs) / HOUR_MS) * HOUR_MS;
    return behindMs <= 0 || (behindMs <= VENUE_CLOCK_ERROR_MS && atMs + behindMs <= this.#nowMs + DRIFT_MS);
  }
}

/** The part of a ref that names the call, which a cut ref still has. */
const callIn = (ref: string | undefined): string | undefined => /^oo_[0-9a-z]{12}_/.exec(ref ?? '')?.[0];

/** What a row does not say does not rule it out. */
const agree = <T>(shown: T | undefined, asked: T | undefined): boolean =>
  shown === undefined || asked === undefined || shown === asked;

const hasSize = (row: Row, { quantity }: Partial<Terms>): boolean => agree(amount(row.volume), quantity);

const isWithinSize = (deal: Row, { quantity }: Partial<Terms>): boolean =>
  quantity === undefined || compare(volumeOf([deal]), quantity) <= 0;

/** A stop-limit order turns into a limit order, and some brokers show any order that has filled as a market order. */
function hasType(order: Row, { type }: Partial<Terms>): boolean {
  const shown = termsIn(order).type;
  return agree(shown, type) || shown === 'market' || (shown === 'limit' && type === 'stop_limit');
}
