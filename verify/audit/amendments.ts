import type { Arrival, LedgerFill, LedgerOrder, LevelChange } from '../brokers/simulated-broker.ts';
import { CHANGEABLE, type Changes } from './evidence.ts';
import { opens } from './history.ts';
import type { OperationOf, Records } from './records.ts';
import { type Violations, violation } from './violation.ts';

export type Amendment = OperationOf<'amend'>;

/** MetaTrader keeps the levels of a part-filled order in two places, and each takes a request of its own. */
export const partOf = ({ positionId }: Arrival): 'order' | 'position' => (positionId ? 'position' : 'order');

/** The levels that a request to this part must state. */
const namedFor = ({ changes }: Amendment['instruction'], arrival: Arrival): (keyof Changes)[] =>
  CHANGEABLE.filter(
    (name) => changes[name] !== undefined && (partOf(arrival) === 'order' || ['stopLoss', 'takeProfit'].includes(name)),
  );

/** The positions whose levels an amendment may change. */
export function positionsOf({ history }: Records, { instruction }: Amendment): string[] {
  if (instruction.positionId) return [history.firstId(instruction.positionId)];
  return history
    .fills(history.order(instruction.target))
    .filter(opens)
    .map(({ positionId }) => positionId);
}

function fits(records: Records, amendment: Amendment, arrival: Arrival): boolean {
  const { instruction, intent } = amendment;
  const named = namedFor(instruction, arrival);
  if (intent.askedAtMs > arrival.atMs || !named.some((name) => instruction.changes[name])) return false;
  if (!named.every((name) => instruction.changes[name] === (arrival[name] ?? 0))) return false;
  return arrival.positionId
    ? positionsOf(records, amendment).includes(arrival.positionId) || seemedItsOwn(records, amendment, arrival)
    : !instruction.positionId && records.history.order(instruction.target)?.id === arrival.orderId;
}

/** The order only reduced a netted position, which then turned to its side. The broker had yet to show the order's deal. */
function seemedItsOwn({ history, evidence }: Records, { instruction }: Amendment, arrival: Arrival): boolean {
  const { positionId = '', atMs } = arrival;
  const fromMs = atMs - evidence.flightMs;
  return history
    .fills(history.order(instruction.target), atMs)
    .filter((fill) => fill.positionId === positionId && (fill.hiddenUntilMs ?? fill.atMs) >= fromMs)
    .some(({ side }) => history.sizes(positionId, fromMs, atMs).some((size) => (side === 'buy' ? size : -size) > 0));
}

/**
 * Whose request this is. An amendment carries no ref at MetaTrader, so each has a level that no other has. A request
 * also repeats the levels that earlier ones set, so it goes to the amendment that has had least done for it.
 */
export function amendmentOf(records: Records, arrival: Arrival): Amendment | undefined {
  const candidates = records.operations.filter(
    (operation): operation is Amendment =>
      operation.instruction.kind === 'amend' && fits(records, operation as Amendment, arrival),
  );
  const doneAtMs = ({ arrivals }: Amendment): number => arrivals.findLast(({ executed }) => executed)?.atMs ?? Infinity;
  const latestFirst = candidates.sort((left, right) => (doneAtMs(left) < doneAtMs(right) ? 1 : -1));
  return latestFirst[0];
}

/** Each level that changed at the broker was named by the amendment that changed it, and took the value named. */
export function* levelViolations(records: Records, amendment: Amendment): Violations {
  const { arrivals, levelChanges } = records.evidence.ledger;
  const { changes } = amendment.instruction;
  for (const change of levelChanges) {
    if (!amendment.arrivals.includes(arrivals[change.arrival] as Arrival)) continue;
    const moved = CHANGEABLE.filter((name) => change.before[name] !== change.after[name]);
    const isRace = metAFill(records, amendment, change) || metTheTrigger(records, arrivals[change.arrival] as Arrival);
    if (moved.some((name) => changes[name] !== (change.after[name] ?? 0)) && !isRace)
      yield violation('wrong trade', 'an amendment changed a level that it did not name', change);
    if (hadTurned(records, amendment, arrivals[change.arrival] as Arrival))
      yield violation('wrong trade', 'an amendment went to a position that had changed side', change);
  }
}

/** A netted position keeps its id when it turns, and its levels are then another order's. */
function hadTurned({ history, evidence }: Records, { instruction }: Amendment, { positionId, atMs }: Arrival): boolean {
  if (!positionId || instruction.positionId) return false;
  const lastFillMs = history.fills(history.order(instruction.target), atMs).at(-1)?.atMs ?? 0;
  const knownAtMs = atMs - evidence.flightMs - evidence.settleAfterMs;
  return lastFillMs < knownAtMs && !history.stood(positionId, lastFillMs + 1, knownAtMs);
}

/**
 * Where an account nets, another order's fill can set the position's levels while a request is on its way. MetaTrader
 * has no conditional change, so nobody could keep them.
 */
function metAFill(records: Records, amendment: Amendment, { atMs, arrival }: LevelChange): boolean {
  const { platform, flightMs, ledger } = records.evidence;
  const { positionId } = ledger.arrivals[arrival] ?? {};
  const fromMs = Math.max(amendment.acceptedFromMs, atMs - flightMs);
  const wasUnseen = (fill: LedgerFill): boolean => fill.atMs <= atMs && (fill.hiddenUntilMs ?? fill.atMs) >= fromMs;
  return platform === 'netting' && records.history.positionFills(positionId ?? '').some(wasUnseen);
}

/** A stop-limit order that has triggered has no stop price left to move. */
export function hasTriggered({ evidence }: Records, order: LedgerOrder, byMs: number): boolean {
  const { symbol, side, stopPrice = Number.NaN, placedAtMs } = order;
  return evidence.prices
    .filter((tick) => tick.symbol === symbol && tick.atMs >= placedAtMs && tick.atMs <= byMs)
    .some(({ price }) => (side === 'buy' ? price >= stopPrice : price <= stopPrice));
}

/** A stop-limit order triggered while this request was on its way, so MetaTrader took its stop price for the limit. */
export function metTheTrigger(records: Records, { orderId, stopPrice, atMs }: Arrival): boolean {
  const { platform, flightMs } = records.evidence;
  const order = records.history.order(orderId);
  if (platform === 'alpaca' || order?.type !== 'stop_limit' || stopPrice === undefined) return false;
  return hasTriggered(records, order, atMs) && !hasTriggered(records, order, atMs - flightMs);
}

/** The parts that stood from before an amendment was accepted until `byMs`, and that it has not reached. */
export function partsMissed(records: Records, amendment: Amendment, byMs: number): string[] {
  const { history, evidence } = records;
  const { instruction, intent, arrivals, acceptedFromMs } = amendment;
  const { target, changes, positionId } = instruction;
  const order = history.order(target);
  // A MetaTrader-style call names one ticket, and Alpaca's legs cover the whole order.
  if (!order || intent.route === 'metatrader' || evidence.platform === 'alpaca' || positionId) return [];
  const ofLegs = changes.stopLoss !== undefined || changes.takeProfit !== undefined;
  const standing = {
    order: order.type !== 'market' && history.stateAt(order, byMs) === 'working',
    position:
      ofLegs &&
      history
        .fills(order, acceptedFromMs)
        .some((fill) => opens(fill) && history.stood(fill.positionId, fill.atMs + 1, byMs, fill.side)),
  };
  const reached = arrivals.filter(({ executed }) => executed).map(partOf);
  return (['order', 'position'] as const).filter((part) => standing[part] && !reached.includes(part));
}
