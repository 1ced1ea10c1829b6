import type { LedgerOrder } from '../brokers/simulated-broker.ts';
import { type Amendment, metTheTrigger, partsMissed } from './amendments.ts';
import type { Claim } from './evidence.ts';
import { sumOf } from './history.ts';
import { legsMayHaveEnded } from './reasons.ts';
import { isKind, type Operation, type OperationOf, type Records, type Subject } from './records.ts';
import { termsOf } from './terms.ts';
import { fillsOf, isSettled, TOOK_EFFECT, tookEffect } from './views.ts';
import { type Violations, violation } from './violation.ts';

/** For each outcome, whether the ledger bears it out. */
type Truths = Record<string, boolean>;

/** Every outcome that was ever given was true when it was given. */
export function* outcomeViolations(records: Records, operation: Operation): Violations {
  for (const claim of operation.claims) {
    const { outcome = '', reason } = claim.view;
    if (!truthsOf(records, operation, claim)[outcome])
      yield violation('false outcome', `${operation.instruction.kind} falsely called ${outcome}`, {
        reason,
        atMs: claim.heardAtMs,
      });
    yield* fillViolations(records, claim);
  }
}

/** An outcome agrees with `is_effective`, and a final one is never taken back. */
export function* consistencyViolations(_records: Records, { claims, view: final }: Subject): Violations {
  for (const { view } of claims) {
    if (view.is_effective !== TOOK_EFFECT[view.outcome ?? ''])
      yield violation('false outcome', 'is_effective disagrees with the outcome', view);
    if (isSettled(view) && isSettled(final) && tookEffect(view) !== tookEffect(final))
      yield violation('two answers', 'a final outcome was taken back', `${view.outcome}, then ${final.outcome}`);
  }
}

function truthsOf(records: Records, operation: Operation, claim: Claim): Truths {
  // An unknown has been sent, or was about to be. A MetaTrader-style route has no other word for pending.
  const unknown = claim.view.attempts !== 0;
  if (isKind(operation, 'cancel')) return { unknown, ...cancelTruths(records, operation, claim) };
  if (isKind(operation, 'amend')) return { unknown, ...amendmentTruths(records, operation, claim) };
  return { unknown, ...orderTruths(records, operation, claim) };
}

/** For whatever makes an order at the broker: a new order, a replacement or a close. */
function orderTruths(records: Records, operation: Operation, { askedAtMs, heardAtMs, view }: Claim): Truths {
  const { history } = records;
  const { instruction, acceptedFromMs } = operation;
  const order = records.orderOf(operation);
  const isThere = order !== undefined && order.placedAtMs <= heardAtMs;
  const unfilled = !order || (order.filled === 0 && order.state !== 'working');
  // A close is there to fill, so one that ends unfilled has done nothing.
  const never = !order || order.state === 'rejected' || (instruction.kind === 'close' && unfilled);
  const isPart = (filled: number): boolean => filled > 0 && filled < (order?.quantity ?? 0);
  const shown = Number(fillsOf(view)?.filledQuantity);
  const needless = isKind(operation, 'close')
    ? history.sizesShown(operation.instruction.positionId, acceptedFromMs, heardAtMs).includes(0)
    : (termsOf(records, operation)?.quantity ?? 1) <= 0;
  return {
    pending: !order || order.placedAtMs >= askedAtMs,
    applied: isThere && !isPart(shown),
    partial: isThere && isPart(history.fills(order, heardAtMs)[0]?.quantity ?? 0) && shown !== order.quantity,
    no_change: never && needless,
    rejected: never,
  };
}

function cancelTruths(records: Records, cancel: OperationOf<'cancel'>, { heardAtMs, view }: Claim): Truths {
  const { history } = records;
  const { instruction, arrivals } = cancel;
  const order = history.order(instruction.target);
  const state = order && history.stateAt(order, heardAtMs);
  const executed = arrivals.some((arrival) => arrival.executed);
  const rivals = records.actingOn(instruction.target, 'cancel').filter((other) => other !== cancel);
  const didNothing = !executed || rivals.some(({ view }) => tookEffect(view) || !isSettled(view));
  // At Alpaca the legs of an order that has filled are orders of their own, and the ledger does not say when they end.
  if (order && isLeg(records, cancel, order)) {
    // A leg that ends because the other has filled looks just as if it had been canceled.
    const applied = executed || (view.attempts !== 0 && legsMayHaveEnded(records, order));
    return { pending: true, applied, no_change: true, rejected: true };
  }
  // A cancel leaves no mark, so one that got no answer cannot be told from the broker's ending of a market order.
  const wasUnheard = arrivals.length > 0 && view.numericCode === null;
  const wasLost = order?.type === 'market' && ((view.attempts ?? 0) > arrivals.length || wasUnheard);
  return {
    pending: true,
    applied: order ? state === 'canceled' && (executed || wasLost) : wasWithdrawn(records, instruction.target),
    no_change: state !== 'working' && state !== 'filled' && didNothing,
    rejected: didNothing,
  };
}

export const isLeg = ({ evidence }: Records, { view }: OperationOf<'cancel'>, order: LedgerOrder): boolean =>
  evidence.platform === 'alpaca' && !view.order && (order.stopLoss ?? order.takeProfit) !== undefined;

const wasWithdrawn = (records: Records, ref: string): boolean =>
  records.withRef(ref)?.view.reason === 'canceled_before_send';

function amendmentTruths(records: Records, amendment: Amendment, { heardAtMs }: Claim): Truths {
  const executed = amendment.arrivals.filter((arrival) => arrival.executed);
  const inTime = executed.length > 0 && executed.every(({ atMs }) => atMs <= heardAtMs);
  const isHalfDone = executed.length === 1 && records.history.fills(targetOf(records, amendment)).length > 0;
  // A person can say only whether it took effect, and not how far.
  const wasResolved = amendment.view.message?.startsWith('Resolved by') === true;
  return {
    pending: true,
    applied: inTime && (wasResolved || partsMissed(records, amendment, heardAtMs).length === 0),
    partial: inTime && (isHalfDone || executed.some((arrival) => metTheTrigger(records, arrival))),
    // Each amendment has a level that its target never had.
    no_change: false,
    rejected: executed.length === 0,
  };
}

const targetOf = ({ history }: Records, { instruction }: Amendment): LedgerOrder | undefined =>
  history.order(instruction.target);

const ENDS: Record<string, LedgerOrder['state']> = {
  filled: 'filled',
  canceled: 'canceled',
  replaced: 'canceled',
  expired: 'expired',
  rejected: 'rejected',
};

/** No order that an answer shows has filled more than it had, or ended otherwise than it did. */
function* fillViolations({ history }: Records, { view, heardAtMs }: Claim): Violations {
  for (const shown of [view.order, view.replacedOrder, view.close]) {
    const order = history.order(shown?.ref);
    const filled = sumOf(history.fills(order, heardAtMs));
    if (Number(shown?.filledQuantity) > filled)
      yield violation('false outcome', 'more was shown as filled than had filled', { shown, filled });
    const end = ENDS[shown?.status ?? ''];
    if (end && (order ? history.stateAt(order, heardAtMs) !== end : end === 'filled'))
      yield violation('false outcome', `an order was falsely shown as ${end}`, { shown, order });
  }
}
