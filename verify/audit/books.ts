import type { LedgerFill } from '../brokers/simulated-broker.ts';
import { opens } from './history.ts';
import type { Records } from './records.ts';
import type { ExecutionView, FeedEvent, View } from './views.ts';
import { type Violations, violation } from './violation.ts';

interface Trade {
  symbol: string;
  side: string;
  quantity: number | string;
}

/** The executions in the feed are the broker's fills, one for one, and each says truly why it was made and for whom. */
export function* bookViolations(records: Records): Violations {
  const { feed, ledger } = records.evidence;
  if (!feed) return;
  const told = feed.filter(({ type }) => type.startsWith('execution.')) as FeedEvent<ExecutionView>[];
  const executions = [...new Map(told.map(({ data }) => [data.id, data])).values()];

  for (const symbol of new Set([...executions, ...ledger.positions].map((one) => one.symbol))) {
    const [followed, held] = [netOf(executions, symbol), netOf(ledger.positions, symbol)];
    if (followed !== held)
      yield violation('wrong books', "the feed does not add up to the broker's position", { symbol, followed, held });
  }

  // The ledger has no ids for fills, and those of one instant can be alike.
  const unmatched = Map.groupBy(executions, (one) => factsOf(one, Date.parse(one.time), one.price));
  for (const fill of ledger.fills) {
    const alike = unmatched.get(factsOf(fill, fill.atMs, fill.price)) ?? [];
    const best = alike.findIndex((one) => !flawIn(records, one, fill));
    const [execution] = alike.splice(Math.max(best, 0), 1);
    const flaw = execution && flawIn(records, execution, fill);
    if (!execution) yield violation('missed event', 'no execution.recorded', fill);
    if (flaw) yield violation('wrong books', flaw, { execution, fill });
  }
  for (const execution of [...unmatched.values()].flat())
    yield violation('wrong books', 'an execution that the broker did not make', execution);
}

const netOf = (trades: Trade[], symbol: string): number =>
  trades
    .filter((trade) => trade.symbol === symbol)
    .reduce((net, { side, quantity }) => net + (side === 'buy' ? 1 : -1) * Number(quantity), 0);

const factsOf = ({ symbol, side, quantity }: Trade, atMs: number, price: number | string): string =>
  [atMs, symbol, side, Number(quantity), Number(price)].join(' ');

/** The operation that made the order which the broker knows by this id. */
const viewOf = (records: Records, venueId: string | undefined): View | undefined =>
  records.withRef(records.history.order(venueId)?.ref)?.view;

function flawIn(records: Records, execution: ExecutionView, fill: LedgerFill): string | undefined {
  const maker = viewOf(records, fill.orderId);
  const cause = fill.cause === 'order' && maker?.kind === 'close' ? 'close' : fill.cause;
  if (execution.cause !== cause) return `a fill with cause ${cause} is called ${execution.cause}`;
  if (maker && execution.operationId !== maker.operationId) return `a fill with cause ${cause} names another operation`;
  // At Alpaca a stop-loss or a take-profit is a leg of its order, whatever has become of the position.
  const isLeg = fill.cause !== 'order' && records.evidence.platform === 'alpaca';
  const ownOrder = isLeg ? viewOf(records, execution.venueOrderId) : maker;
  const orderIds = isLeg || cause === 'order' ? [ownOrder?.order?.id] : openersOf(records, fill);
  if (orderIds.includes(execution.orderId ?? undefined)) return undefined;
  return `a fill with cause ${cause} names ${execution.orderId ? 'another' : 'no'} order`;
}

/** The orders that had added to the position which this fill lessened. */
function openersOf(records: Records, { positionId, side, atMs }: LedgerFill): (string | undefined)[] {
  const ids = records.history
    .positionFills(positionId)
    .filter((earlier) => earlier.atMs <= atMs && earlier.side !== side && opens(earlier))
    .map(({ orderId }) => viewOf(records, orderId)?.order?.id);
  return ids.length > 0 ? ids : [undefined];
}
