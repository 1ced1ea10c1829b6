import type { LedgerFill, LedgerOrder } from '../brokers/simulated-broker.ts';
import { closeByMsOf, hadTime } from './exits.ts';
import { opens, sumOf } from './history.ts';
import { isKeptToOwn, isShared } from './ownership.ts';
import { isKind, type Operation, type Records, type Subject } from './records.ts';
import { termsOf } from './terms.ts';
import { isSettled } from './views.ts';
import { type Violations, violation } from './violation.ts';

/** A liquidation gives a position up after this many closes of it have failed. */
const MAX_FAILED_CLOSES = 3;

/** A cancel-all, a liquidation or a close of a symbol, with what it covers. */
class Scope {
  readonly records: Records;
  readonly batch: Subject;
  readonly legs: Operation[];
  /** It answers for what was there by then. */
  readonly momentMs: number;
  /** It answers only for what the token opened. */
  readonly isKeptToOwn: boolean;

  constructor(records: Records, batch: Subject) {
    this.records = records;
    this.batch = batch;
    this.isKeptToOwn = isKeptToOwn(records, batch.intent);
    this.legs = records.operationsOf(batch.intent);
    // Only a liquidation looks twice. The others may have looked as soon as their request began.
    const lookedMs = batch.intent.wish.kind === 'liquidate' ? 0 : records.evidence.flightMs;
    this.momentMs = Math.max(batch.intent.askedAtMs, batch.acceptedFromMs - lookedMs);
  }

  covers(symbol: string | undefined): boolean {
    const { wish } = this.batch.intent;
    return 'symbol' in wish && wish.symbol !== undefined ? wish.symbol === symbol : true;
  }

  /** The order was surely accepted first, so the batch answers for it. */
  froze(operation: Operation | undefined): boolean {
    if (!operation || !this.covers(termsOf(this.records, operation)?.symbol)) return false;
    if (this.isKeptToOwn && operation.intent.credential !== 'token') return false;
    const byMs = Math.min(operation.acceptedByMs, ...operation.arrivals.map(({ atMs }) => atMs));
    return byMs < this.momentMs - this.records.evidence.skewMs && !this.seemsLater(operation);
  }

  /** It came at about the same time, and the two functions' clocks put it after the batch. */
  seemsLater(operation: Operation | undefined): boolean {
    const laterByMs = Date.parse(operation?.view.createdAt ?? '') - Date.parse(this.batch.view.createdAt ?? '');
    return laterByMs > 0 && laterByMs <= 2 * this.records.evidence.skewMs;
  }

  /** The order was surely accepted later, so the batch must leave it alone. */
  spares(operation: Operation | undefined): boolean {
    return (operation?.acceptedFromMs ?? 0) > this.batch.acceptedByMs + 2 * this.records.evidence.skewMs;
  }

  placer(order: LedgerOrder | undefined): Operation | undefined {
    return this.records.withRef(order?.ref);
  }

  placerOfFill({ orderId }: LedgerFill): Operation | undefined {
    return this.placer(this.records.history.order(orderId));
  }
}

export function* liquidationViolations(records: Records, batch: Subject): Violations {
  const { wish } = batch.intent;
  if (wish.kind === 'batch') return;
  const scope = new Scope(records, batch);
  yield* overreach(scope);
  if (wish.kind !== 'close_symbol') yield* unstopped(scope);
  if (!isSettled(batch.view)) return;
  const isComplete = batch.view.outcome === 'applied' || batch.view.outcome === 'no_change';
  if (isComplete && wish.kind !== 'close_symbol') yield* stillWorking(scope);
  // Past a deadline that left it no time, it may end by saying that it could not read the positions.
  if (batch.view.remaining === null && !isComplete && !hadTime(records, batch, closeByMsOf(batch))) return;
  if (wish.kind === 'liquidate') yield* remainingViolations(scope, isComplete);
  if (wish.kind === 'cancel_all' || (wish.kind === 'close_symbol' && !isComplete)) return;

  const named = (batch.view.remaining ?? []).map(({ id }) => records.history.firstId(id));
  for (const position of records.evidence.ledger.positions) {
    if (scope.covers(position.symbol) && !named.includes(position.id) && isLeftOver(scope, position.id, isComplete))
      yield violation('not flat', `a position outlived its ${wish.kind}, which did not say so`, position);
  }
}

function* overreach(scope: Scope): Violations {
  const { records } = scope;
  const { history, evidence } = records;
  for (const leg of scope.legs) {
    const { instruction } = leg;
    if (instruction.kind === 'cancel') {
      const order = history.order(instruction.target);
      const placer = scope.placer(order) ?? records.withRef(instruction.target);
      // At Alpaca a later order can hold shares that are to be closed.
      const inTheWay = evidence.platform === 'alpaca' && scope.batch.intent.wish.kind === 'liquidate';
      // One whose ref was garbled can look like an order from outside.
      const isSpared = scope.spares(placer) && !inTheWay && !evidence.garbledRefs.includes(order?.ref ?? '');
      if (!scope.covers(order?.symbol ?? termsOf(records, placer)?.symbol) || isSpared)
        yield violation('wrong trade', 'it canceled an order outside its scope', instruction);
    } else if (instruction.kind === 'close') {
      // On a netting account, an earlier order that lessened a position is part of it once a later one has turned it.
      const [taken] = history.fills(records.orderOf(leg));
      const isPartOfIt = (fill: LedgerFill): boolean =>
        opens(fill) || (isOrder(scope.placerOfFill(fill)) && fill.side !== taken?.side);
      const fills = history.positionFills(instruction.positionId).filter(isPartOfIt);
      if (!scope.covers(fills[0]?.symbol) || fills.every((fill) => scope.spares(scope.placerOfFill(fill))))
        yield violation('wrong trade', 'it closed a position outside its scope', instruction);
    }
  }
}

/** What was queued never goes, however long the cancels take. */
function* unstopped(scope: Scope): Violations {
  const { records, batch } = scope;
  for (const operation of records.operations) {
    const late = operation.arrivals.find(({ atMs }) => atMs > batch.acceptedByMs + records.evidence.flightMs);
    if (late && isOrder(operation) && scope.froze(operation))
      yield violation('not flat', `a queued order went after a ${batch.intent.wish.kind}`, late);
  }
}

function* stillWorking(scope: Scope): Violations {
  const { records, batch } = scope;
  const settledAtMs = Math.min(...batch.claims.filter(({ view }) => isSettled(view)).map(({ heardAtMs }) => heardAtMs));
  for (const order of records.evidence.ledger.orders) {
    if (
      records.history.stateAt(order, settledAtMs) === 'working' &&
      isOrder(scope.placer(order)) &&
      scope.froze(scope.placer(order))
    )
      yield violation('not flat', `an order outlived a ${batch.intent.wish.kind} that was called complete`, order);
  }
}

const isOrder = (operation: Operation | undefined): boolean => operation?.view.kind === 'place';

/** Whether a position has held, ever since, something that the batch should have closed. */
function isLeftOver(scope: Scope, positionId: string, isComplete: boolean): boolean {
  const { records, batch } = scope;
  const { history, evidence } = records;
  if (scope.isKeptToOwn && isShared(records, positionId)) return false;
  // A close of a symbol goes by one reading, which can lack what has only just opened.
  const isLiquidation = batch.intent.wish.kind === 'liquidate';
  const knownAtMs = scope.momentMs - (isLiquidation && isComplete ? 0 : evidence.settleAfterMs);
  // An order whose cancel failed can fill after the end, and the outcome has said that it is not complete.
  const isOwed = (fill: LedgerFill): boolean =>
    (fill.atMs < knownAtMs && !scope.seemsLater(scope.placerOfFill(fill))) ||
    (isLiquidation && isComplete && scope.froze(scope.placerOfFill(fill)));
  const fills = history.positionFills(positionId);
  const last = fills.findLastIndex((fill) => opens(fill) && isOwed(fill));
  const owed = fills[last];
  if (!owed) return false;
  const since = fills.slice(last);
  const least = Math.min(...since.map(({ positionAfter }) => positionAfter * Math.sign(owed.positionAfter)));
  return least > sumOf(fills.filter((fill) => opens(fill) && !isOwed(fill)));
}

function* remainingViolations(scope: Scope, isComplete: boolean): Violations {
  const { records, batch } = scope;
  const { history, evidence } = records;
  const { remaining } = batch.view;
  if (!remaining) yield violation('false outcome', 'a liquidation does not say what remains');
  if (remaining?.length && isComplete)
    yield violation('false outcome', 'a liquidation is complete, yet something remains');
  for (const position of remaining ?? []) {
    const size = Number(position.quantity) * (position.side === 'buy' ? 1 : -1);
    const sizes = history.sizesShown(position.id, batch.acceptedFromMs - evidence.settleAfterMs, evidence.nowMs);
    const isShare = scope.isKeptToOwn && isShared(records, position.id);
    if (!scope.covers(position.symbol) || !(isShare || sizes.includes(size)))
      yield violation('false outcome', 'what a liquidation says remains was never so', position);
    const closes = scope.legs.filter(
      (leg) => isKind(leg, 'close') && history.firstId(leg.instruction.positionId) === history.firstId(position.id),
    );
    const hadCause = closes.length >= MAX_FAILED_CLOSES || !hadTime(records, batch, closeByMsOf(batch));
    if (!hadCause && isLeftOver(scope, history.firstId(position.id), true))
      yield violation('not flat', 'a liquidation gave a position up too soon', position);
  }
}
