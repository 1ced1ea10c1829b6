import { hasFills, hasLiveLegs, isResting, MAX_EXECUTIONS, type Report } from '../../domain/report.ts';
import { unlessZero } from '../../domain/terms.ts';
import type { LookupResult, OrderQuery } from '../../domain/venue.ts';
import { averagePrice, compare, type Decimal, subtract, sum } from '../../platform/decimal.ts';
import { amount, type Row, text, ticket } from '../fields.ts';
import { withLegs } from './legs.ts';
import type { Positions } from './positions.ts';
import { executionsIn, exitsIn, isBusted, isLaterTicket, isMt4, sideIn, termsIn } from './rows.ts';

/** The rows, from each of the venue's lists, that mention one order. */
export type Evidence = Record<'orders' | 'positions' | 'historyOrders' | 'deals', Row[]>;

const ENDED_EARLY = /^ORDER_STATE_(CANCELED|EXPIRED|REJECTED)$/;
const RESTING = /^ORDER_STATE_(PLACED|PARTIAL|REQUEST_MODIFY|REQUEST_CANCEL)$/;

/** Undefined when nothing mentions the order. `complete` says that every list has been read to its end. */
export function judge(
  query: OrderQuery,
  evidence: Evidence,
  positions: Positions,
  complete: boolean,
): LookupResult | undefined {
  const { known, closes } = query;
  const { own, duplicates } = query.resent ? splitAttempts(query, evidence) : { own: evidence, duplicates: undefined };
  const finished = known && !isResting(known) ? known : undefined;
  // Its fills are all known, and only its position is still of interest.
  const shown = finished?.executions && hasLiveLegs(known) ? finished : reportFrom(query, own, complete);
  // The venue's reply said that it filled, and history has yet to catch up.
  const repliedOnly =
    finished && !closes && (query.withLegs || hasLiveLegs(known)) && shown?.filledQuantity === undefined;
  const report = repliedOnly ? { ...finished, positionId: finished.positionId ?? shown?.positionId } : shown;
  if (!report) return Object.values(evidence).some((rows) => rows.length > 0) ? { kind: 'undecided' } : undefined;
  return {
    kind: 'found',
    report: { ...(closes ? report : withLegs(query, report, positions, complete)), duplicates },
  };
}

/** The order that later closes a position can carry the same clientId, on the other side. */
const isOnSide = ({ terms }: OrderQuery, row: Row): boolean =>
  !terms?.side || (sideIn(row) ?? terms.side) === terms.side;

/** Closing one position by another makes a deal on each. */
const isOnPosition = ({ closes }: OrderQuery, row: Row): boolean =>
  !closes || (ticket(row.positionId) ?? closes) === closes;

/** Where two attempts have made an order each, the one that is known, or else the first, stands for the intent. */
function splitAttempts(query: OrderQuery, evidence: Evidence): { own: Evidence; duplicates?: string[] } {
  const ticketsIn = (rows: Row[], field: string): string[] =>
    rows.flatMap((row) => (isOnSide(query, row) && isOnPosition(query, row) && ticket(row[field])) || []);
  const { orders, historyOrders, deals } = evidence;
  const tickets = [...new Set([...ticketsIn([...orders, ...historyOrders], 'id'), ...ticketsIn(deals, 'orderId')])];
  tickets.sort((left, right) => (isLaterTicket(left, right) ? 1 : -1));
  const first =
    (!query.closes && query.known?.venueOrderId) || tickets.find((id) => id === query.venueOrderId) || tickets[0];
  const duplicates = tickets.filter((id) => id !== first);
  if (duplicates.length === 0) return { own: evidence };
  const without = (rows: Row[], field: string): Row[] =>
    rows.filter((row) => !duplicates.includes(ticket(row[field]) ?? ''));
  const own = {
    orders: without(orders, 'id'),
    positions: without(evidence.positions, 'id'),
    historyOrders: without(historyOrders, 'id'),
    deals: without(deals, 'orderId'),
  };
  return { own, duplicates };
}

function reportFrom(query: OrderQuery, evidence: Evidence, complete: boolean): Report | undefined {
  const { known, closes } = query;
  const ours = (row: Row): boolean => isOnSide(query, row);
  const finished = evidence.historyOrders.find(ours);
  const record = finished ?? evidence.orders.find(ours);
  const deals = evidence.deals.filter((deal) => ours(deal) && isOnPosition(query, deal));
  const position = closes ? undefined : evidence.positions.find(ours);

  const executions = executionsIn(deals.filter((deal) => !isBusted(deal)));
  const volumes = { dealt: total(executions), busted: total(executionsIn(deals.filter(isBusted))) };
  // A record that ended early and has no volume left does not say how much filled. Only all of its deals do.
  const silent =
    finished !== undefined &&
    ENDED_EARLY.test(text(finished.state) ?? '') &&
    (amount(finished.currentVolume) ?? '0') === '0';
  const dealsLag =
    compare(sum([volumes.dealt, volumes.busted]), known?.filledQuantity ?? '0') < 0 ||
    (deals.length === 0 && (position || hasFills(known)));
  const usable = !silent || (complete && !dealsLag) ? record : undefined;
  const state =
    (usable && stateOf(query, usable, finished !== undefined, volumes)) ??
    stateWithoutRecord(query, volumes.dealt, position, isAllClosed(query, deals));
  if (!state || (closes && !known && hasFills(state) && executions.length === 0)) return undefined;

  const report: Report = {
    ...state,
    venueOrderId: ticket(record?.id ?? deals[0]?.orderId),
    // On MT4 the position may have been followed to a later ticket than the one on the order.
    positionId:
      (isMt4(record ?? deals[0] ?? {}) && known?.positionId) ||
      ticket(record?.positionId ?? deals.at(-1)?.positionId ?? position?.id),
    restingPrice: record && !finished ? unlessZero(amount(record.openPrice)) : undefined,
    // Once it has filled, the levels that count are its position's.
    terms: record && { ...termsIn(record), ...((!finished || !hasFills(state)) && exitsIn(record)) },
    canceledLevels: finished && state.status === 'canceled' && hasFills(state) ? exitsIn(finished) : undefined,
  };
  if (isResting(report) && executions.length === 0 && report.filledQuantity === known?.filledQuantity) {
    return { ...report, executions: known?.executions, averagePrice: known?.averagePrice };
  }
  if (executions.length > 0) report.executions = executions.slice(0, MAX_EXECUTIONS);
  if (executions.length > 0 && volumes.dealt === report.filledQuantity) report.averagePrice = averagePrice(executions);
  return report;
}

const total = (executions: { quantity: Decimal }[]): Decimal => sum(executions.map(({ quantity }) => quantity));

function stateOf(
  { terms }: OrderQuery,
  record: Row,
  finished: boolean,
  { dealt, busted }: Record<'dealt' | 'busted', Decimal>,
): Report | undefined {
  const venueStatus = text(record.state) ?? '';
  const [volume, left] = [amount(record.volume) ?? terms?.quantity ?? '0', amount(record.currentVolume)];
  const recorded = left === undefined ? '0' : subtract(volume, left);
  const atLeastDealt = (quantity: Decimal): Decimal =>
    compare(subtract(quantity, busted), dealt) > 0 ? subtract(quantity, busted) : dealt;
  const report = (status: Report['status'], filledQuantity = atLeastDealt(recorded)): Report => ({
    status,
    filledQuantity,
    venueStatus,
  });

  switch (venueStatus) {
    case 'ORDER_STATE_FILLED':
      return report(busted === '0' ? 'filled' : 'canceled', atLeastDealt(recorded === '0' ? volume : recorded));
    case 'ORDER_STATE_REJECTED':
    case 'ORDER_STATE_CANCELED':
    case 'ORDER_STATE_EXPIRED': {
      const filledQuantity = atLeastDealt(left === '0' ? '0' : recorded);
      const neverLive =
        filledQuantity === '0' && (venueStatus === 'ORDER_STATE_REJECTED' || termsIn(record).type === 'market');
      return report(
        neverLive ? 'rejected' : venueStatus === 'ORDER_STATE_EXPIRED' ? 'expired' : 'canceled',
        filledQuantity,
      );
    }
    default: {
      const untouched = atLeastDealt(recorded) === '0';
      // In history, "partial" is an order whose remainder was dropped.
      if (finished) return venueStatus === 'ORDER_STATE_PARTIAL' && !untouched ? report('canceled') : undefined;
      if (!RESTING.test(venueStatus)) return undefined;
      // The last fill came after the order's row was read, and before its deals were.
      if (volume !== '0' && compare(dealt, volume) >= 0) return report('filled');
      return {
        ...report(untouched ? 'acknowledged' : 'partially_filled'),
        changing: venueStatus.includes('REQUEST') || undefined,
      };
    }
  }
}

/** A close of a whole position states no size. MT4 has no part fills. Elsewhere, another close may have taken the rest. */
const isAllClosed = ({ known }: OrderQuery, deals: Row[]): boolean => known?.status === 'filled' || deals.some(isMt4);

/** A position shows that the order took effect, but its size may include other orders, so it is no fill. */
function stateWithoutRecord(
  { terms, ref, known }: OrderQuery,
  dealt: Decimal,
  position: Row | undefined,
  allClosed: boolean,
): Report | undefined {
  if (dealt === '0') return position && { status: 'acknowledged' };
  // Of an order that is not ours, we do not know how much would be all.
  if (!ref) return undefined;
  const asked = terms?.quantity ?? known?.terms?.quantity;
  // Nothing says yet whether these deals are all of a whole close, and "partial" would be a guess.
  if (asked === undefined && !allClosed && known?.filledQuantity !== dealt) return undefined;
  const whole = asked === undefined ? allClosed : compare(dealt, asked) >= 0;
  return { status: whole ? 'filled' : 'partially_filled', filledQuantity: dealt };
}
