import { compare, type Decimal, least, subtract, sum } from '../platform/decimal.ts';
import type { Close } from './instruction.ts';
import { isSameSymbol } from './terms.ts';
import type { AccountExecution, Position } from './venue.ts';

/** A close that goes minutes after it was asked for must still be about the position that it meant. */

/**
 * The size that a position had before these fills, which are the account's, oldest first. Undefined if it has been
 * closed or has changed side during them, and so is now another position under the same id.
 */
export function sizeBefore(position: Position, fills: AccountExecution[]): Decimal | undefined {
  let size = position.quantity;
  for (const fill of fills.filter((one) => isOn(position, one)).toReversed()) {
    const wasClosing = fill.side !== position.side;
    if (wasClosing && compare(size, '0') <= 0) return undefined;
    size = wasClosing ? sum([size, fill.quantity]) : subtract(size, fill.quantity);
  }
  return compare(size, '0') < 0 ? undefined : size;
}

/** How much a lost close may close when it is sent again: no more than its first attempt, since which `fills` came. */
export function closableAgain(close: Close, position: Position, fills: AccountExecution[]): Decimal | undefined {
  const { held } = close;
  const size = sizeBefore(position, fills);
  if (size === undefined || (held && held.side !== position.side)) return undefined;
  if (size !== '0') return least(position.quantity, size, held?.quantity, close.quantity);
  // The venue's clock may date the opening fill after the attempt, though the position had been seen open before it.
  return held && least(position.quantity, held.quantity, close.quantity);
}

const isOn = ({ id, symbol }: Position, fill: AccountExecution): boolean =>
  fill.positionId === undefined ? isSameSymbol(fill.symbol ?? '', symbol) : fill.positionId === id;
