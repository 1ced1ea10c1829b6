import { compare, type Decimal, greatest, least, subtract } from '../platform/decimal.ts';
import type { Id } from './id.ts';
import { type Close, targetOrderId } from './instruction.ts';
import {
  currentTerms,
  isOpen,
  isOrder,
  isSettled,
  type Operation,
  type Order,
  updatedAtMsOf,
  venueSymbolOf,
} from './operation.ts';
import { isResting } from './report.ts';
import type { Side } from './terms.ts';

/**
 * What an order or a close has done to a position, and may yet do. It is worked out from the operation each time and
 * never stored, so nothing has to be given back when the operation ends.
 */
export interface Commitment {
  id: Id;
  /** As the venue names the order's symbol. */
  symbol: string;
  side: Side;
  filled: Decimal;
  /** How much more may fill of what has been sent: it is on its way, unknown or working. */
  open: Decimal;
  /** How much more waits in the queue. */
  queued: Decimal;
  changedAtMs: number;
}

/** `doubtsFromMs` is the earliest change of an operation that the venue's positions may not show yet. */
export function commitmentsOf(operations: Operation[], doubtsFromMs: number): Commitment[] {
  const amendments = amendmentsByOrder(operations);
  const byId = new Map(operations.map((operation) => [operation.id, operation]));

  function ofOrder(order: Order): Commitment {
    const { quantity = '0', side } = currentTerms(order);
    const largest = (some: Operation[]): Decimal => greatest(quantity, ...some.map(amendedQuantity));
    const pending = isResting(order.report) ? (amendments.get(order.id) ?? []) : [];
    const sent = largest(pending.filter(({ progress }) => progress.state !== 'queued'));
    const own = commitmentOf(order, { symbol: venueSymbolOf(order), side, quantity: sent }, doubtsFromMs);
    if (order.progress.state !== 'queued') return { ...own, queued: subtract(largest(pending), sent) };

    // Until a replacement is first sent, its quantity includes the old order's.
    const old = order.attemptedAtMs === undefined ? byId.get(targetOrderId(order.instruction) ?? '') : undefined;
    const { filled = '0', open = '0' } = isOrder(old) ? ofOrder(old) : {};
    return { ...own, queued: greatest('0', subtract(subtract(quantity, filled), open)) };
  }

  return operations.flatMap((operation) => {
    if (isOrder(operation)) return ofOrder(operation);
    const closing = operation.instruction.kind === 'close' && closingOrderOf(operation.instruction);
    return closing ? commitmentOf(operation, closing, doubtsFromMs) : [];
  });
}

interface Traded {
  symbol: string;
  side: Side;
  quantity: Decimal;
}

function commitmentOf(operation: Operation, { symbol, side, quantity }: Traded, doubtsFromMs: number): Commitment {
  const { id, progress, report } = operation;
  const changedAtMs = updatedAtMsOf(operation);
  const filled = report?.filledQuantity ?? (report?.status === 'filled' ? quantity : undefined);
  // The venue took it and it has ended, but how much of it filled has yet to show.
  const isInDoubt = progress.state === 'applied' && filled === undefined && changedAtMs >= doubtsFromMs;
  const mayFill = progress.state === 'sending' || progress.state === 'unknown' || isResting(report) || isInDoubt;
  return {
    id,
    symbol,
    side,
    filled: filled ?? '0',
    open: mayFill ? greatest('0', subtract(quantity, filled ?? '0')) : '0',
    queued: '0',
    changedAtMs,
  };
}

/** A close by an opposite position leaves the net as it is. One whose position was never read is like an outside trade. */
function closingOrderOf({ held, quantity, byPositionId }: Close): Traded | undefined {
  if (!held?.symbol || byPositionId) return undefined;
  return { symbol: held.symbol, side: held.side === 'buy' ? 'sell' : 'buy', quantity: least(held.quantity, quantity) };
}

const amendedQuantity = ({ instruction }: Operation): Decimal | undefined =>
  instruction.kind === 'amend' ? instruction.changes.quantity : undefined;

/** The amendments of each order's quantity that its report may not show: all that are unsettled, and the last applied. */
function amendmentsByOrder(operations: Operation[]): Map<Id, Operation[]> {
  const inTurn = operations.filter(amendedQuantity).sort((left, right) => (left.id < right.id ? -1 : 1));
  const byOrder = new Map<Id, Operation[]>();
  for (const amendment of inTurn) {
    const orderId = targetOrderId(amendment.instruction) ?? '';
    const earlier = byOrder.get(orderId) ?? [];
    if (!isSettled(amendment)) byOrder.set(orderId, [...earlier, amendment]);
    else if (amendment.progress.state === 'applied')
      byOrder.set(orderId, [...earlier.filter((one) => !isSettled(one)), amendment]);
  }
  return byOrder;
}

/** The operations that a later count must read again: all that may still move a position, or did so from `fromMs` on. */
export function stillCounted(operations: Operation[], fromMs: number): Operation[] {
  const amendments = amendmentsByOrder(operations);
  const resting = operations.filter(isOrder).filter(({ report }) => isResting(report));
  const unshown = resting.flatMap((order) =>
    (amendments.get(order.id) ?? []).filter(
      (amendment) => compare(amendedQuantity(amendment) ?? '0', currentTerms(order).quantity ?? '0') > 0,
    ),
  );
  return operations.filter((operation) => {
    const { instruction } = operation;
    if (instruction.kind === 'cancel' || (instruction.kind === 'amend' && !amendedQuantity(operation))) return false;
    return isOpen(operation) || updatedAtMsOf(operation) >= fromMs || unshown.includes(operation);
  });
}
