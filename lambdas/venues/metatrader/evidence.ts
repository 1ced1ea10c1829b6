import { averagePrice, compare, type Decimal, subtract, sum } from '../../core/decimal.ts';
import { MINUTE_MS } from '../../core/timing.ts';
import { hasFills, hasLiveLegs, isResting, MAX_EXECUTIONS, type Report } from '../../model/report.ts';
import { amount, type Row, text, ticket } from '../fields.ts';
import type { Sighting, Wanted } from '../venue.ts';
import { type Positions, withLegs } from './legs.ts';
import { executionsIn, exitsIn, isBusted, sideIn, termsIn } from './rows.ts';

/** The rows, from each of the venue's lists, that mention one order. */
export type Evidence = Record<'orders' | 'positions' | 'historyOrders' | 'deals', Row[]>;

const ENDED_EARLY = /^ORDER_STATE_(CANCELED|EXPIRED|REJECTED)$/;
const RESTING = /^ORDER_STATE_(PLACED|PARTIAL|REQUEST_MODIFY|REQUEST_CANCEL)$/;

/** Undefined when nothing mentions the order. `complete` says that every list has been read to its end. */
export function judge(
  wanted: Wanted,
  evidence: Evidence,
  positions: Positions,
  complete: boolean,
): Sighting | undefined {
  const { known, closes } = wanted;
  // Its fills are all known, and only its position is still of interest.
  const report =
    known?.executions && !isResting(known) && hasLiveLegs(known) ? known : reportFrom(wanted, evidence, complete);
  if (report) return { kind: 'found', report: closes ? report : withLegs(wanted, report, positions) };

  const mentioned = Object.values(evidence).some((rows) => rows.length > 0);
  // MT4 keeps the opening order's comment on a close, so there a close with no ref may still be ours.
  const unsigned = [...(positions.exits.get(closes ?? '')?.values() ?? [])].some(
    (deal) => deal.platform === 'mt4' && !(Date.parse(text(deal.time) ?? '') < wanted.sinceMs - MINUTE_MS),
  );
  return mentioned || unsigned ? { kind: 'undecided' } : undefined;
}

function reportFrom(wanted: Wanted, evidence: Evidence, complete: boolean): Report | undefined {
  const { terms, known, closes } = wanted;
  // The order that later closes a position can carry the same clientId, on the other side.
  const ours = (row: Row): boolean => !terms?.side || (sideIn(row) ?? terms.side) === terms.side;
  const finished = evidence.historyOrders.find(ours);
  const record = finished ?? evidence.orders.find(ours);
  // Closing one position by another makes a deal on each.
  const deals = evidence.deals.filter(
    (deal) => ours(deal) && (!closes || (ticket(deal.positionId) ?? closes) === closes),
  );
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
    (usable && stateOf(wanted, usable, finished !== undefined, volumes)) ??
    stateWithoutRecord(wanted, volumes.dealt, position);
  if (!state || (closes && !known && hasFills(state) && executions.length === 0)) return undefined;

  const report: Report = {
    ...state,
    venueOrderId: ticket(record?.id ?? deals[0]?.orderId),
    positionId: ticket(record?.positionId ?? deals[0]?.positionId ?? position?.id),
    // Once it has filled, the levels that count are its position's.
    terms: record && { ...termsIn(record), ...((!finished || !hasFills(state)) && exitsIn(record)) },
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
  { terms }: Wanted,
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
      return {
        ...report(untouched ? 'acknowledged' : 'partially_filled'),
        changing: venueStatus.includes('REQUEST') || undefined,
      };
    }
  }
}

/** A position shows that the order took effect, but its size may include other orders, so it is no fill. */
function stateWithoutRecord({ terms, ref }: Wanted, dealt: Decimal, position: Row | undefined): Report | undefined {
  if (dealt === '0') return position && { status: 'acknowledged' };
  // Of an order that is not ours, we do not know how much would be all.
  if (!ref) return undefined;
  return { status: compare(dealt, terms?.quantity ?? '0') >= 0 ? 'filled' : 'partially_filled', filledQuantity: dealt };
}
