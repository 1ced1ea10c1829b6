import { compare, type Decimal, least, subtract, sum } from '../platform/decimal.ts';
import { isSameSymbol, type Side } from './terms.ts';
import type { Position } from './venue.ts';

/** Where a venue nets, several keys can build one position. Its fills say how much of it is whose. */

export interface PositionFill {
  positionId?: string;
  restPositionId?: string;
  symbol?: string;
  side?: Side;
  quantity: Decimal;
}

export interface PositionHistory<F> {
  /** Oldest first. */
  fills: F[];
  /** The size before them. Above zero if they do not reach back to the opening, and below if the first turned it. */
  sizeBefore: Decimal;
}

const growth = ({ side }: Position, fill: PositionFill): Decimal =>
  fill.side === side ? fill.quantity : subtract('0', fill.quantity);

const isPositive = (size: Decimal): boolean => compare(size, '0') > 0;

const atLeastZero = (size: Decimal): Decimal => (isPositive(size) ? size : '0');

/** The fills since a position was last flat or on the other side, among the account's, which are newest first. */
export function historyOf<F extends PositionFill>(position: Position, newestFirst: F[]): PositionHistory<F> {
  const tickets = new Set<string | undefined>([position.id]);
  const fills: F[] = [];
  let sizeBefore = position.quantity;
  for (const fill of newestFirst) {
    if (!isPositive(sizeBefore)) break;
    const isOnIt =
      fill.positionId === undefined
        ? isSameSymbol(fill.symbol ?? '', position.symbol)
        : tickets.has(fill.positionId) || tickets.has(fill.restPositionId);
    if (!isOnIt) continue;
    // MT4 gives the rest of a partly closed position a new ticket.
    tickets.add(fill.positionId ?? position.id);
    fills.push(fill);
    sizeBefore = subtract(sizeBefore, growth(position, fill));
  }
  return { fills: fills.reverse(), sizeBefore };
}

export const reachesOpening = ({ sizeBefore }: PositionHistory<unknown>): boolean => !isPositive(sizeBefore);

/**
 * How much of a position one key's fills account for. Whoever lessens a position lessens their own part first, and then
 * the rest. What no fill explains is not the key's.
 */
export function shareOf<F extends PositionFill>(
  position: Position,
  { fills, sizeBefore }: PositionHistory<F>,
  isOwn: (fill: F) => boolean,
): Decimal {
  let [size, others] = [sizeBefore, atLeastZero(sizeBefore)];
  for (const fill of fills) {
    size = sum([size, growth(position, fill)]);
    others = least(size, isOwn(fill) ? others : atLeastZero(sum([others, growth(position, fill)])));
  }
  return subtract(position.quantity, others);
}
