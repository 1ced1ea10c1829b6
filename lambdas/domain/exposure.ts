import { compare, type Decimal, greatest, least, subtract, sum } from '../platform/decimal.ts';
import type { Commitment } from './commitment.ts';
import type { Id } from './id.ts';
import type { Side } from './terms.ts';

/**
 * The worst case for one symbol's net position. A venue's list of positions lags, so a recent fill may or may not be in
 * it. To leave that fill out would pass a limit, and to add it would count it twice. So the position is also carried
 * forward from the last count, fill by fill, and the worse of the two figures is taken.
 */
export interface Exposure {
  /** The net position in the venue's list. Here and below, a short position is below zero. */
  shown: Decimal;
  /** The net position once the venue shows every fill that is on record. */
  expected: Decimal;
  /** The venue's list has contradicted the last count, as after a stop-loss or a trade made elsewhere. */
  isCorrected: boolean;
  commitments: Commitment[];
  /** The venue's list may lack what changed from then on. */
  doubtsFromMs: number;
}

/** A net position, and how much of each recent order's fill is in it. */
export interface Count {
  position: Decimal;
  filled: Record<Id, Decimal>;
}

type Evidence = Pick<Exposure, 'shown' | 'commitments' | 'doubtsFromMs'>;

/** As seen from one side: a position on the other side is below zero. */
const towards = (side: Side, net: Decimal): Decimal => (side === 'buy' ? net : subtract('0', net));

const total = ({ commitments }: Evidence, side: Side, part: (commitment: Commitment) => Decimal): Decimal =>
  sum(commitments.filter((commitment) => commitment.side === side).map(part));

const recentFills = (evidence: Evidence, side: Side): Decimal =>
  total(evidence, side, ({ filled, changedAtMs }) => (changedAtMs >= evidence.doubtsFromMs ? filled : '0'));

const openQuantity = (evidence: Evidence, side: Side): Decimal => total(evidence, side, ({ open }) => open);

/** With no `last` count, the venue's list is taken as it is. */
export function exposureOf(evidence: Evidence, last: Count | undefined): Exposure {
  const { shown, commitments } = evidence;
  if (!last) return { ...evidence, expected: shown, isCorrected: false };
  const since = commitments.map(({ id, side, filled }) => towards(side, subtract(filled, last.filled[id] ?? '0')));
  const carried = sum([last.position, ...since]);
  // The list may lack recent fills, and may have fills of open orders that are not on record. Nothing else can explain a gap.
  const highest = sum([shown, recentFills(evidence, 'buy'), openQuantity(evidence, 'sell')]);
  const lowest = subtract(shown, sum([recentFills(evidence, 'sell'), openQuantity(evidence, 'buy')]));
  const expected = greatest(lowest, least(highest, carried));
  return { ...evidence, expected, isCorrected: expected !== carried };
}

/** The position on `side` if every order on that side fills, and none on the other. Below zero, it never gets there. */
export function worstCase(exposure: Exposure, side: Side, counts: (commitment: Commitment) => Decimal): Decimal {
  const shown = towards(side, exposure.shown);
  const caughtUp = least(towards(side, exposure.expected), sum([shown, recentFills(exposure, side)]));
  return sum([greatest(shown, caughtUp), total(exposure, side, counts)]);
}

/** The orders whose fills the venue seems to show before they are on record. Until then, the worst case has them twice. */
export const aheadOfRecord = ({ shown, expected, commitments }: Exposure): Commitment[] =>
  commitments.filter(({ side, open }) => open !== '0' && compare(towards(side, subtract(shown, expected)), '0') > 0);
