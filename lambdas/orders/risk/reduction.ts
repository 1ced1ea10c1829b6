import { venueOf } from '../../accounts/connection.ts';
import type { LimitUse } from '../../accounts/limits.ts';
import { commitmentsOf } from '../../domain/commitment.ts';
import { heldSymbol } from '../../domain/fill.ts';
import type { Id } from '../../domain/id.ts';
import type { Place } from '../../domain/instruction.ts';
import { isSameSymbol } from '../../domain/terms.ts';
import { mapReading, type Reading } from '../../domain/venue.ts';
import { compare, subtract, sum } from '../../platform/decimal.ts';
import type { Refusal } from '../../platform/refusal.ts';
import { type Job, lookUntilMs } from '../send/job.ts';
import { operationsAround } from '../send/liquidation/scope.ts';
import { metered } from '../send/meter.ts';

/** A position can grow in value past `maxNotional`, and the order that sells it must still go. */

/** The order is worth too much, or its quote could not be read. `maxNotional` is judged last, so it passed the rest. */
const isAboutValue = ({ code, facts }: Refusal): boolean =>
  code === 'venue_unreachable' ||
  code === 'rate_limited' ||
  (facts?.limit as LimitUse | undefined)?.name === 'maxNotional';

/**
 * Whether a refused order goes all the same, because it cannot take the net position past flat even if every other order
 * on its side fills too. Only a stored order's answer is final: of two that race, at least one then sees the other.
 */
export async function passesAsReduction(job: Job, refusal: Refusal, order: Place, id?: Id): Promise<Reading<boolean>> {
  const { context, account } = job;
  const { symbol, side, quantity, stopLoss, takeProfit } = order.terms;
  if (!isAboutValue(refusal) || !quantity || order.replaces || stopLoss || takeProfit)
    return { kind: 'read', value: false };

  const venue = venueOf(context, account);
  const isItsSymbol = (other: { symbol: string }): boolean =>
    isSameSymbol(heldSymbol(venue, other.symbol), heldSymbol(venue, order.venueSymbol ?? symbol));
  const nowMs = context.clock.nowMs();
  // The venue's list of positions may lack a recent fill.
  const doubtsFromMs = nowMs - account.venue.settleAfterMs;
  const others = commitmentsOf(await operationsAround(job, nowMs), doubtsFromMs)
    .filter((other) => other.id !== id && other.side === side && isItsSymbol(other))
    .flatMap(({ open, queued, filled, changedAtMs }) => [open, queued, changedAtMs >= doubtsFromMs ? filled : '0']);

  // A bot that is refused again and again must not use up the room that orders and exits need.
  const asking = metered(job, id === undefined ? 'refresh' : 'order');
  return mapReading(await venueOf(asking.context, account).positions(lookUntilMs(job), true), (positions) => {
    const opposed = positions
      .filter(isItsSymbol)
      .map((one) => (one.side === side ? subtract('0', one.quantity) : one.quantity));
    return compare(sum([quantity, ...others]), sum(opposed)) <= 0;
  });
}
