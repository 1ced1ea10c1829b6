import { venueOf } from '../../../accounts/connection.ts';
import type { Batch, LegEntry } from '../../../domain/batch.ts';
import { serialOf } from '../../../domain/id.ts';
import type { NewClose, OrderFill } from '../../../domain/liquidation.ts';
import { isOrder, isSettled, type Operation, type Order, outcomeOf, precedes } from '../../../domain/operation.ts';
import { hasFills, isResting } from '../../../domain/report.ts';
import { isSameSymbol } from '../../../domain/terms.ts';
import { collect } from '../../../platform/table.ts';
import { MINUTE_MS } from '../../../platform/timing.ts';
import { openOperations, operationsOf } from '../../store/list-operations.ts';
import type { Job } from '../job.ts';
import { scopeKey } from '../queue-stop.ts';

/** Which orders and symbols are a liquidation's business. Its acceptance and its reviews ask the same questions. */

/** A batch's leg can go out this long after its batch was accepted, and so be filed this far back. */
const LOOK_BACK_MS = 5 * MINUTE_MS;
const MAX_OPERATIONS = 2_000;

/** `symbols` come from `scopeKey`. */
export function symbolFilter(
  { context, account }: Job,
  kind: Batch['kind'],
  symbols: string[] | undefined,
): (symbol: string) => boolean {
  const venue = venueOf(context, account);
  return (symbol) => symbols?.includes(scopeKey(venue, kind, symbol)) ?? true;
}

export const isLive = (order: Operation): boolean => !isSettled(order) || isResting(order.report);

/** The account's open operations, and those accepted shortly before `momentMs` or since. */
export async function operationsAround({ context, account }: Job, momentMs: number): Promise<Operation[]> {
  const between = (fromMs: number, toMs?: number): Promise<Operation[]> =>
    collect(operationsOf(context, account.id, { fromMs, toMs }), MAX_OPERATIONS);
  const lists = await Promise.all([
    between(momentMs - LOOK_BACK_MS, momentMs),
    between(momentMs),
    openOperations(context, account.id),
  ]);
  return distinct(lists.flat());
}

/** Each operation once, in the latest version that was read. */
export const distinct = <T extends Operation>(operations: T[]): T[] => [
  ...new Map(operations.toSorted((left, right) => left.version - right.version).map((one) => [one.id, one])).values(),
];

/** The earlier orders that were sent so shortly before `momentMs` that the venue may not have shown their fills by then. */
export function justSent({ account }: Job, operations: Operation[], momentMs: number): Order[] {
  const closedAtMs = new Map<string | undefined, number>();
  for (const operation of operations) {
    const { instruction, attemptedAtMs = 0 } = operation;
    const isWhole = instruction.kind === 'close' && !instruction.quantity && !instruction.byPositionId;
    if (isWhole && outcomeOf(operation) === 'applied' && !isLive(operation) && attemptedAtMs < momentMs)
      closedAtMs.set(instruction.positionId, Math.max(attemptedAtMs, closedAtMs.get(instruction.positionId) ?? 0));
  }
  return operations.filter(isOrder).filter((order) => {
    const { attemptedAtMs = 0, report } = order;
    const hasExited =
      report?.legs?.some(({ status }) => status === 'filled') ||
      (closedAtMs.get(report?.positionId) ?? 0) > attemptedAtMs;
    return precedes(order, momentMs) && attemptedAtMs > momentMs - account.venue.settleAfterMs && !hasExited;
  });
}

export const fillsOf = (orders: Order[]): OrderFill[] =>
  orders.flatMap(({ id, instruction: { terms }, report, attemptedAtMs: sentAtMs }) => {
    // MetaTrader can show an order's position before any record of its fills.
    const quantity = hasFills(report) ? report?.filledQuantity : report?.venueStatus ? undefined : terms.quantity;
    const opened = report?.positionId === report?.venueOrderId;
    return report?.positionId && quantity && (hasFills(report) || terms.type === 'market')
      ? [{ id: serialOf(id), positionId: report.positionId, side: terms.side, quantity, sentAtMs, opened }]
      : [];
  });

export const closeLeg = ({ positionId, position }: NewClose, sendByMs: number): Omit<LegEntry, 'id'> => ({
  instruction: {
    kind: 'close',
    positionId,
    held: position && { side: position.side, quantity: position.quantity, symbol: position.symbol },
  },
  sendByMs,
  resends: true,
});

/** For a symbol in which nothing was found: whether the account has it under another of the names that it `holds`. */
export function misnamedFault(symbol: string, holds: string[]): string | undefined {
  const meant = holds.find((name) => !isSameSymbol(name, symbol) && isMistakenFor(symbol, name));
  return meant && `matches nothing on this account, which has ${meant}; use that name`;
}

/** As in `EURUSD.r`, `m.EURUSD` and `EUR_USD`. Where one was asked for and another is held, "nothing to close" would mislead. */
function isMistakenFor(asked: string, held: string): boolean {
  const hasSuffix = isSameSymbol(held.slice(0, asked.length), asked) && /^[^A-Z0-9/]/.test(held.slice(asked.length));
  const [short = '', long = ''] = [asked, held]
    .map((name) => name.toUpperCase().replace(/[^A-Z0-9]/g, ''))
    .sort((left, right) => left.length - right.length);
  // A shorter name inside another, as GOOG is in GOOGL, is a symbol of its own. `*` has no letters at all.
  return hasSuffix || short === long || short === '' || (short.length >= 6 && long.includes(short));
}
