import { compare, type Decimal, sum } from '../platform/decimal.ts';
import { SECOND_MS } from '../platform/timing.ts';
import type { BatchState } from './batch.ts';
import { isSettled, type Operation, outcomeOf, reasonOf } from './operation.ts';
import { isResting } from './report.ts';
import type { Side } from './terms.ts';
import type { Position } from './venue.ts';

/** Which positions a liquidation has still to close. It closes what it found, and what the orders that it froze opened. */

/** What one order has filled, on the position that the venue names for it. */
export interface OrderFill {
  /** Names the order, or the one fill. */
  id: string;
  positionId: string;
  side: Side;
  quantity: Decimal;
  sentAtMs?: number;
  /** The position has this order's ticket, so it held nothing before. */
  opened?: boolean;
}

export interface Holdings {
  /** Those in the liquidation's symbols. */
  positions: Position[];
  /** By orders that came before the liquidation, and that may have filled too late for its first list. */
  frozen: OrderFill[];
  /** By orders that came after it, which are not its to undo. */
  later: OrderFill[];
}

export interface NewClose {
  positionId: string;
  /** Absent where a fill is known and the venue does not show its position yet. */
  position?: Position;
  covers?: string[];
  /** It is too soon to try again before then. */
  notBeforeMs?: number;
}

/** A venue that has refused to close a position this often will not be talked round by another try. */
const MAX_FAILED_CLOSES = 3;
/** After each failed close, where the venue's last refusal was one that passes, such as a requote. */
const PAUSES_MS = [0, 1, 2, 4, 8, 16].map((seconds) => seconds * SECOND_MS);

export const isFinished = (leg: Operation): boolean => isSettled(leg) && !isResting(leg.report);

const hasFailed = (close: Operation): boolean => outcomeOf(close) === 'rejected' || outcomeOf(close) === 'partial';

const on = (fills: OrderFill[], id: string): OrderFill[] => fills.filter(({ positionId }) => positionId === id);

const netOf = (fills: OrderFill[], side: Side): Decimal =>
  sum(fills.map((fill) => (fill.side === side ? fill.quantity : `-${fill.quantity}`)));

/** The end of an id tells orders apart well enough, and keeps the batch's item small. */
const coverOf = (frozen: OrderFill[]): string[] | undefined =>
  frozen.length > 0 ? frozen.map(({ id, quantity }) => `${id.slice(-14)} ${quantity}`) : undefined;

const hasGrown = (covers: string[] | undefined, last: Close | undefined): boolean =>
  covers?.some((fill) => !last?.covers?.includes(fill)) ?? false;

/** Even a fresh list can lag behind a fill, so a position that is known only from its order is closed as well. */
function unlisted({ positions, frozen, later }: Holdings): string[] {
  const signOf = (fills: OrderFill[], id: string): number => compare(netOf(on(fills, id), 'buy'), '0');
  // Where a venue nets, a frozen order may only have lessened what a later one opened.
  const isOwed = (id: string): boolean => signOf(frozen, id) * signOf([...frozen, ...later], id) > 0;
  return [...new Set(frozen.map(({ positionId }) => positionId))].filter(
    (id) => !positions.some((position) => position.id === id) && isOwed(id),
  );
}

export function firstCloses(holdings: Holdings): NewClose[] {
  const closes: NewClose[] = [
    ...holdings.positions.map((position) => ({ positionId: position.id, position })),
    ...unlisted(holdings).map((positionId) => ({ positionId })),
  ];
  return closes.map((close) => ({ ...close, covers: coverOf(on(holdings.frozen, close.positionId)) }));
}

export interface Close {
  leg: Operation;
  covers?: string[];
}

/** A liquidation's closes so far, by position, oldest first. */
export function closesOf({ batch, legs }: BatchState): Map<string, Close[]> {
  const closes = new Map<string, Close[]>();
  for (const [index, leg] of legs.entries()) {
    if (leg.instruction.kind !== 'close') continue;
    const { positionId } = leg.instruction;
    closes.set(positionId, [...(closes.get(positionId) ?? []), { leg, covers: batch.plan[index]?.covers }]);
  }
  return closes;
}

/** The positions whose last close has left something. The venue may have given that a new ticket. */
export const leftOpen = (closes: Map<string, Close[]>): string[] =>
  [...closes].flatMap(([id, own]) => (own.slice(-1).some(({ leg }) => isFinished(leg) && hasFailed(leg)) ? [id] : []));

/**
 * `open` is what the venue holds in the liquidation's symbols, less what later orders account for. `isFirstList` says
 * that the liquidation has seen no positions before these.
 */
export function furtherCloses(
  closes: Map<string, Close[]>,
  holdings: Holdings,
  isFirstList: boolean,
): { open: Position[]; closes: NewClose[] } {
  const open = holdings.positions.filter((position) => !isLater(position, holdings, closes.get(position.id)));
  const wanted = open.flatMap((position): NewClose[] => {
    const own = closes.get(position.id) ?? [];
    const last = own.at(-1);
    if (last && !isFinished(last.leg)) return [];
    const fills = on(holdings.frozen, position.id);
    const [covers, added] = [coverOf(fills), coverOf(fills.filter(({ side }) => side === position.side))];
    const isLeft = last && hasFailed(last.leg) && reasonOf(last.leg) !== 'position_changed';
    const notBeforeMs = nextTryMs(own);
    // A close that was sent again takes no more than its first list showed, which may have lagged behind a fill.
    const taken = sum(own.map(({ leg }) => leg.report?.filledQuantity ?? '0'));
    const fellShort =
      last?.leg.lost && outcomeOf(last.leg) === 'applied' && compare(netOf(fills, position.side), taken) > 0;
    const isWanted = isFirstList || hasGrown(added, last) || isLeft || fellShort;
    return isWanted && notBeforeMs !== undefined ? [{ positionId: position.id, position, covers, notBeforeMs }] : [];
  });
  const unseen = unlisted(holdings).flatMap((positionId): NewClose[] => {
    const [last, covers] = [closes.get(positionId)?.at(-1), coverOf(on(holdings.frozen, positionId))];
    return (!last || isFinished(last.leg)) && hasGrown(covers, last) ? [{ positionId, covers }] : [];
  });
  return { open, closes: [...wanted, ...unseen] };
}

/** Undefined once it is time to give the position up. */
function nextTryMs(own: Close[]): number | undefined {
  const failed = own.map(({ leg }) => leg).filter(hasFailed);
  const last = failed.at(-1);
  if (last?.progress.state !== 'rejected' || !last.progress.temporary)
    return failed.length < MAX_FAILED_CLOSES ? 0 : undefined;
  const pauseMs = PAUSES_MS[failed.length - 1];
  return pauseMs === undefined ? undefined : (last.closedAtMs ?? 0) + pauseMs;
}

/** Where a venue nets, a later order that went before the liquidation's close was closed along with the rest. */
function isLater({ id, side, quantity }: Position, { later, frozen }: Holdings, own: Close[] = []): boolean {
  // Its size says nothing here, as the order's latest fills may not show yet.
  if (on(later, id).some(({ opened }) => opened) && on(frozen, id).length === 0 && own.length === 0) return true;
  const close = own.findLast(({ leg }) => outcomeOf(leg) === 'applied' && isFinished(leg))?.leg;
  // A close that was sent again took no more than there was at its first attempt.
  const closedAtMs = close?.firstAttemptAtMs ?? close?.attemptedAtMs ?? 0;
  const since = on(later, id).filter(({ sentAtMs = 0 }) => sentAtMs >= closedAtMs);
  return compare(netOf(since, side), quantity) >= 0;
}
