import { compare, type Decimal } from '../platform/decimal.ts';
import type { Amend, Instruction } from './instruction.ts';
import { hasLevels, namedLevels, type Side, type Terms, unlessZero } from './terms.ts';

/** What an amendment would do to the risk of an order or a position, which is what the guards go by. */

export type Amendment = Instruction & Amend;

/** Adding a stop-loss tightens it, and removing one loosens it. */
export type StopMove = 'kept' | 'tightened' | 'loosened';

export interface Effect {
  /** It changes the order's own size, price or lifetime. */
  changesEntry: boolean;
  stopLoss: StopMove;
  changesTakeProfit: boolean;
}

/** All that it does is lessen risk, or it moves a take-profit along with that. Nothing may stop it. */
export const isProtective = ({ changesEntry, stopLoss, changesTakeProfit }: Effect): boolean =>
  !changesEntry && (stopLoss === 'tightened' || (stopLoss === 'kept' && !changesTakeProfit));

/** A stop-loss that trails, or is a distance from some price, has no level until the venue works it out. */
const hasRelativeStop = ({ native }: Amendment): boolean =>
  (native?.stopLoss ?? native?.trailingStopLoss) !== undefined;

export const setsStopLoss = (amendment: Amendment): boolean =>
  unlessZero(amendment.changes.stopLoss) !== undefined || hasRelativeStop(amendment);

/** `side` is that of the position which the stop protects. */
export function stopMove(side: Side | undefined, from: Decimal | undefined, to: Decimal | undefined): StopMove {
  if (from === to) return 'kept';
  if (from === undefined) return 'tightened';
  if (to === undefined || side === undefined) return 'loosened';
  return compare(to, from) > 0 === (side === 'buy') ? 'tightened' : 'loosened';
}

/** A level that is restated, as `ORDER_MODIFY` restates the price, is no change. What cannot be compared is one. */
export function effectOf(amendment: Amendment, current: Partial<Terms>): Effect {
  const { changes, native = {} } = amendment;
  const from = unlessZero(current.stopLoss);
  const { stopLoss = from, takeProfit, ...entry } = namedLevels(changes, current);
  const ofOrder = native.openPrice ?? native.stopLimitPrice ?? (changes.price && native.expiration);
  const relative = from === undefined ? 'tightened' : 'loosened';
  return {
    changesEntry: ofOrder !== undefined || !hasLevels(current, entry),
    stopLoss: hasRelativeStop(amendment) ? relative : stopMove(current.side, from, unlessZero(stopLoss)),
    changesTakeProfit: native.takeProfit !== undefined || !hasLevels(current, { takeProfit }),
  };
}
