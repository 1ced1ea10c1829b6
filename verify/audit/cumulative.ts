import type { LedgerFill, LedgerOrder } from '../brokers/simulated-broker.ts';
import { isKind, type Operation, type Records } from './records.ts';
import { mayProtect } from './restrictions.ts';
import { type Violations, violation } from './violation.ts';

/** The cumulative limits, held against the broker's ledger alone. */

const MINUTE_MS = 60_000;
/** The manual allows a limit to be judged by a reading of the broker that is this old. */
const READING_AGE_MS = MINUTE_MS;

type Direction = Pick<LedgerOrder, 'symbol' | 'side'>;

const total = (quantities: number[]): number => quantities.reduce((sum, quantity) => sum + quantity, 0);

/** The net position as seen from one side: below zero if it is on the other. */
export const netTowards = (fills: LedgerFill[], { symbol, side }: Direction): number =>
  total(fills.map((fill) => (fill.symbol !== symbol ? 0 : fill.side === side ? fill.quantity : -fill.quantity)));

const fillsBy = ({ evidence }: Records, atMs: number): LedgerFill[] =>
  evidence.ledger.fills.filter((fill) => fill.atMs <= atMs);

/** The earliest state of the broker by which this operation can have been judged. */
const judgedFromMs = ({ evidence }: Records, { intent }: Operation): number =>
  intent.askedAtMs - READING_AGE_MS - evidence.settleAfterMs;

const isEntry = (operation: Operation | undefined): operation is Operation =>
  operation !== undefined && (isKind(operation, 'place') || isKind(operation, 'replace'));

/** Whether there was a position that this order would only have lessened, at some time while it was on its way. */
function mayLessen(records: Records, operation: Operation, order: LedgerOrder, quantity: number): boolean {
  const fromMs = judgedFromMs(records, operation);
  const moments = fillsBy(records, order.placedAtMs).flatMap(({ atMs }) => (atMs > fromMs ? atMs : []));
  return [fromMs, ...moments].some((atMs) => netTowards(fillsBy(records, atMs), order) + quantity <= 0);
}

/** When each order that was no way out reached the broker, in order. */
function newExposureAtMs(records: Records): number[] {
  const times = records.operations.filter(isEntry).flatMap((operation) => {
    const order = records.orderOf(operation);
    const arrival = operation.arrivals.find(({ executed }) => executed);
    return order && arrival && !mayLessen(records, operation, order, arrival.quantity ?? 0) ? arrival.atMs : [];
  });
  return times.sort((left, right) => left - right);
}

function unfilledAt(records: Records, order: LedgerOrder, atMs: number): number {
  const { arrivals, levelChanges } = records.evidence.ledger;
  if (order.placedAtMs > atMs || (order.endedAtMs ?? Infinity) <= atMs) return 0;
  const next = levelChanges.find((change) => change.atMs > atMs && arrivals[change.arrival]?.orderId === order.id);
  const fills = fillsBy(records, atMs).filter(({ orderId }) => orderId === order.id);
  return (next?.before.quantity ?? order.quantity) - total(fills.map(({ quantity }) => quantity));
}

/** The position that the account would have if the price reached every order on one side, less what exits have added. */
function worstCase(records: Records, cause: Operation, direction: Direction, atMs: number): number {
  const { orders } = records.evidence.ledger;
  const isAlike = ({ symbol, side }: Direction): boolean => symbol === direction.symbol && side === direction.side;
  const entries = orders.filter((order) => isAlike(order) && isEntry(records.withRef(order.ref)));
  const unfilled = entries
    .filter((order) => !mayProtect(records, order, cause.intent))
    .map((order) => unfilledAt(records, order, atMs));
  // No limit stops a close or a stop-loss, so one that the order's check could not see is not the order's doing.
  const isUnseenExit = (fill: LedgerFill): boolean =>
    isAlike(fill) && fill.atMs > judgedFromMs(records, cause) && !entries.some(({ id }) => id === fill.orderId);
  const fills = fillsBy(records, atMs).filter((fill) => !isUnseenExit(fill));
  return netTowards(fills, direction) + total(unfilled);
}

/** The order that this operation made or enlarged, and when. */
function growthOf(records: Records, operation: Operation): { order: LedgerOrder; atMs: number } | undefined {
  if (!isKind(operation, 'amend')) {
    const order = isEntry(operation) ? records.orderOf(operation) : undefined;
    return order && { order, atMs: order.placedAtMs };
  }
  const { arrivals, levelChanges } = records.evidence.ledger;
  const order = records.history.order(operation.instruction.target);
  const change = levelChanges.find(
    ({ arrival, before, after }) =>
      operation.arrivals.some((one) => one === arrivals[arrival]) && (after.quantity ?? 0) > (before.quantity ?? 0),
  );
  return order && change && { order, atMs: change.atMs };
}

export function* positionViolations(records: Records, operation: Operation): Violations {
  const { maxPosition } = records.evidence.cumulative ?? {};
  const growth = maxPosition === undefined ? undefined : growthOf(records, operation);
  if (maxPosition === undefined || !growth || mayProtect(records, growth.order, operation.intent)) return;
  const position = worstCase(records, operation, growth.order, growth.atMs);
  if (position > maxPosition) {
    const check = `${operation.instruction.kind} passed maxPosition`;
    yield violation('over limit', check, { maxPosition, position, ...growth });
  }
}

export function* orderRateViolations(records: Records): Violations {
  const { maxOrdersPerMinute } = records.evidence.cumulative ?? {};
  if (maxOrdersPerMinute === undefined) return;
  const times = newExposureAtMs(records);
  const fromMs = times.find((atMs, index) => (times[index + maxOrdersPerMinute] ?? Infinity) < atMs + MINUTE_MS);
  if (fromMs !== undefined)
    yield violation('over limit', 'orders passed maxOrdersPerMinute', { maxOrdersPerMinute, fromMs });
}

export function* dailyLossViolations(records: Records): Violations {
  const { cumulative, flightMs, skewMs } = records.evidence;
  const { lostAtMs } = cumulative ?? {};
  if (lostAtMs === undefined) return;
  const atMs = newExposureAtMs(records).find((one) => one > lostAtMs + READING_AGE_MS + flightMs + 2 * skewMs);
  if (atMs !== undefined) yield violation('over limit', 'an order passed maxDailyLoss', { lostAtMs, atMs });
}
