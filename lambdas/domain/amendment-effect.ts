import { compare, type Decimal } from '../platform/decimal.ts';
import type { Amend, Instruction } from './instruction.ts';
import { hasLevels, namedLevels, type Side, type Terms, unlessZero } from './terms.ts';
import type { NativeEffect, Venue } from './venue.ts';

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

export const nativeEffectOf = (venue: Pick<Venue, 'native'>, { native }: Instruction): NativeEffect =>
  (native && venue.native?.effectOf(native)) ?? {};

/** A level that only the venue can work out does not come back as it was sent, so no lookup can check it. */
export const isCheckable = ({ price, stopLoss, takeProfit }: NativeEffect): boolean =>
  !(price || stopLoss || takeProfit);

export const setsStopLoss = ({ changes }: Amend, native: NativeEffect): boolean =>
  unlessZero(changes.stopLoss) !== undefined || native.stopLoss === true;

/** `side` is that of the position which the stop protects. */
export function stopMove(side: Side | undefined, from: Decimal | undefined, to: Decimal | undefined): StopMove {
  if (from === to) return 'kept';
  if (from === undefined) return 'tightened';
  if (to === undefined || side === undefined) return 'loosened';
  return compare(to, from) > 0 === (side === 'buy') ? 'tightened' : 'loosened';
}

/** A level that is restated, as `ORDER_MODIFY` restates the price, is no change. What cannot be compared is one. */
export function effectOf({ changes }: Amend, native: NativeEffect, current: Partial<Terms>): Effect {
  const from = unlessZero(current.stopLoss);
  const { stopLoss = from, takeProfit, ...entry } = namedLevels(changes, current);
  const relative = from === undefined ? 'tightened' : 'loosened';
  return {
    changesEntry: Boolean(native.price || (changes.price && native.expiry)) || !hasLevels(current, entry),
    stopLoss: native.stopLoss ? relative : stopMove(current.side, from, unlessZero(stopLoss)),
    changesTakeProfit: native.takeProfit === true || !hasLevels(current, { takeProfit }),
  };
}
