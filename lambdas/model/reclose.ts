import { compare, type Decimal, least, subtract, sum } from '../core/decimal.ts';
import type { AccountExecution, Position } from '../venues/venue.ts';
import type { Close } from './instruction.ts';
import { isSameSymbol } from './terms.ts';

/**
 * How much a lost close may close when it is sent again: no more than its first attempt would have. Undefined if this
 * is no longer the position that it meant. `fills` are the account's since that attempt, oldest first.
 */
export function closableAgain(close: Close, position: Position, fills: AccountExecution[]): Decimal | undefined {
  const { held } = close;
  if (held && held.side !== position.side) return undefined;

  // Undoes the fills one by one, to see what the position has been through.
  let size = position.quantity;
  for (const fill of fills.filter((one) => isOn(position, one)).toReversed()) {
    const wasClosing = fill.side !== position.side;
    if (wasClosing && compare(size, '0') <= 0) return undefined;
    size = wasClosing ? sum([size, fill.quantity]) : subtract(size, fill.quantity);
  }
  if (compare(size, '0') > 0) return least(position.quantity, size, held?.quantity, close.quantity);
  // The venue's clock may date the opening fill after the attempt, though the position had been seen open before it.
  return held && least(position.quantity, held.quantity, close.quantity);
}

const isOn = ({ id, symbol }: Position, fill: AccountExecution): boolean =>
  fill.positionId === undefined ? isSameSymbol(fill.symbol ?? '', symbol) : fill.positionId === id;
