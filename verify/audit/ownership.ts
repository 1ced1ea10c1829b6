import type { LedgerFill } from '../brokers/simulated-broker.ts';
import type { Intent } from './evidence.ts';
import { sumOf } from './history.ts';
import { isKind, type Operation, type Records } from './records.ts';
import { type Violations, violation } from './violation.ts';

/** Under an account's `ownOrdersOnly`, the token may change and close only what it opened. The owner may do anything. */

export const isKeptToOwn = ({ evidence }: Records, { credential }: Intent): boolean =>
  evidence.ownOrdersOnly === true && credential === 'token';

const placerOf = (records: Records, order: string | undefined): Operation | undefined =>
  records.withRef(records.history.order(order)?.ref ?? order);

const isTokens = (operation: Operation | undefined): boolean => operation?.intent.credential === 'token';

const isTokensFill = (records: Records, { orderId }: LedgerFill): boolean => isTokens(placerOf(records, orderId));

/** Whether anything but the token's own requests has ever changed this position. */
export const isShared = (records: Records, positionId: string): boolean =>
  records.history
    .positionFills(positionId)
    .some((fill) => !isTokensFill(records, fill) && (fill.orderId || records.evidence.platform === 'alpaca'));

/** Whether an order or a position that this intent acts on may be, in part, another's. */
export function mayBeOthers(records: Records, intent: Intent): boolean {
  const { wish } = intent;
  if (!isKeptToOwn(records, intent) || wish.kind === 'place' || wish.kind === 'batch') return false;
  if (wish.kind === 'close') return isShared(records, wish.positionId);
  if (!('target' in wish)) {
    const closes = records.operationsOf(intent).filter((leg) => isKind(leg, 'close'));
    return closes.some(({ instruction }) => isShared(records, instruction.positionId));
  }
  const fills = wish.kind === 'amend' ? records.history.fills(records.history.order(wish.target)) : [];
  return !isTokens(placerOf(records, wish.target)) || fills.some(({ positionId }) => isShared(records, positionId));
}

export function* ownershipViolations(records: Records, operation: Operation): Violations {
  const { instruction, intent, arrivals } = operation;
  if (!isKeptToOwn(records, intent) || arrivals.length === 0) return;
  if (instruction.kind === 'close') {
    for (const fill of records.history.fills(records.orderOf(operation))) yield* overdrawn(records, fill);
    return;
  }
  // A position's levels go with the position, whichever order the bot had in mind.
  if (!('target' in instruction) || (instruction.kind === 'amend' && instruction.positionId)) {
    const { positionId } = instruction.kind === 'amend' ? instruction : {};
    if (positionId && !records.history.positionFills(positionId).some((fill) => isTokensFill(records, fill)))
      yield violation('guard passed', 'a key changed a position that it did not open', instruction);
    return;
  }
  // A cancel that arrived could be that of any who asked for one.
  const senders = instruction.kind === 'cancel' ? records.actingOn(instruction.target, 'cancel') : [operation];
  if (senders.every(isTokens) && !isTokens(placerOf(records, instruction.target)))
    yield violation('guard passed', 'a key changed an order that it did not place', instruction);
}

/** Up to this fill of a close, the token's closes have taken no more of the position than its orders had put in. */
function* overdrawn(records: Records, fill: LedgerFill): Violations {
  const fills = records.history.positionFills(fill.positionId);
  const own = fills.slice(0, fills.indexOf(fill) + 1).filter((one) => isTokensFill(records, one));
  const isClose = ({ orderId }: LedgerFill): boolean => placerOf(records, orderId)?.instruction.kind === 'close';
  const opened = sumOf(own.filter((one) => !isClose(one) && one.side !== fill.side));
  const closed = sumOf(own.filter((one) => isClose(one) && one.side === fill.side));
  if (closed > opened)
    yield violation('guard passed', 'a key closed more than it had opened', { opened, closed, fill });
}
