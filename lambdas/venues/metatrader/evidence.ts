import { averagePrice, compare, type Decimal, subtract, sum } from '../../core/decimal.ts';
import type { Execution, Report, Sighting, Wanted } from '../venue.ts';
import { amount, type Row, text, ticket } from './fields.ts';

/** The rows, from each of the venue's lists, that mention one order. */
export type Evidence = Record<'orders' | 'positions' | 'historyOrders' | 'deals', Row[]>;

/** Keeps an order's item far below DynamoDB's 400 KB. The average price still counts every fill. */
const MAX_EXECUTIONS = 1_000;

const RESTING = /^ORDER_STATE_(PLACED|PARTIAL|REQUEST_MODIFY|REQUEST_CANCEL)$/;

/** Undefined when nothing mentions the order. Whether that means it is absent is for the caller to judge. */
export function judge(wanted: Wanted, evidence: Evidence): Sighting | undefined {
  if (Object.values(evidence).every((rows) => rows.length === 0)) return undefined;
  // The order that later closes a position can carry the same clientId, on the other side.
  const ours = (row: Row): boolean => text(row.type)?.includes(`_${wanted.terms.side.toUpperCase()}`) ?? true;
  const finished = evidence.historyOrders.find(ours);
  const record = finished ?? evidence.orders.find(ours);
  const deals = evidence.deals.filter((deal) => ours(deal) && !text(deal.type)?.endsWith('_CANCELED'));
  const position = evidence.positions.find(ours);

  const executions = executionsOf(deals);
  const dealt = sum(executions.map((execution) => execution.quantity));
  const state =
    (record && stateOf(wanted, record, finished !== undefined, dealt)) ?? stateWithoutRecord(wanted, dealt, position);
  if (!state) return { kind: 'undecided' };

  const report: Report = {
    ...state,
    venueOrderId: ticket(record?.id ?? deals[0]?.orderId),
    positionId: ticket(record?.positionId ?? deals[0]?.positionId ?? position?.id),
  };
  if (executions.length > 0) report.executions = executions.slice(0, MAX_EXECUTIONS);
  if (executions.length > 0 && dealt === report.filledQuantity) report.averagePrice = averagePrice(executions);
  return { kind: 'found', report };
}

function stateOf({ terms }: Wanted, record: Row, finished: boolean, dealt: Decimal): Report | undefined {
  const venueStatus = text(record.state) ?? '';
  const [volume, left] = [amount(record.volume) ?? terms.quantity ?? '0', amount(record.currentVolume)];
  const recorded = left === undefined ? '0' : subtract(volume, left);
  const filledQuantity = compare(recorded, dealt) > 0 ? recorded : dealt;
  const untouched = filledQuantity === '0';
  const report = (status: Report['status']): Report => ({ status, filledQuantity, venueStatus });

  switch (venueStatus) {
    case 'ORDER_STATE_FILLED':
      return {
        status: 'filled',
        filledQuantity: untouched || left === undefined ? volume : filledQuantity,
        venueStatus,
      };
    case 'ORDER_STATE_REJECTED':
    case 'ORDER_STATE_CANCELED':
    case 'ORDER_STATE_EXPIRED': {
      // MT4 has no partial fills, and may leave `currentVolume` at 0 on an order that never traded.
      const none = untouched || (left === '0' && dealt === '0');
      const neverLive = none && (venueStatus === 'ORDER_STATE_REJECTED' || terms.type === 'market');
      const status = neverLive ? 'rejected' : venueStatus === 'ORDER_STATE_EXPIRED' ? 'expired' : 'canceled';
      return { status, filledQuantity: none ? '0' : filledQuantity, venueStatus };
    }
    default:
      // In history, "partial" is an order whose remainder was dropped.
      if (finished) return venueStatus === 'ORDER_STATE_PARTIAL' && !untouched ? report('canceled') : undefined;
      return RESTING.test(venueStatus) ? report(untouched ? 'acknowledged' : 'partially_filled') : undefined;
  }
}

/** A position shows that the order took effect, but its size may include other orders, so it is no fill. */
function stateWithoutRecord({ terms }: Wanted, dealt: Decimal, position: Row | undefined): Report | undefined {
  if (dealt === '0') return position && { status: 'acknowledged' };
  const whole = compare(dealt, terms.quantity ?? '0') >= 0;
  return { status: whole ? 'filled' : 'partially_filled', filledQuantity: dealt };
}

/** Pages can overlap while history grows, so a deal may have been read twice. */
function executionsOf(deals: Row[]): Execution[] {
  const byId = new Map<string, Execution>();
  for (const deal of deals) {
    const [id, quantity, price] = [ticket(deal.id), amount(deal.volume), amount(deal.price)];
    if (id && quantity && quantity !== '0' && price) byId.set(id, { id, quantity, price, time: text(deal.time) });
  }
  return [...byId.values()];
}
