import { venueOf } from '../../accounts/connection.ts';
import { type Amendment, type Effect, effectOf, nativeEffectOf, stopMove } from '../../domain/amendment-effect.ts';
import type { OrderTarget, Place } from '../../domain/instruction.ts';
import { currentTerms, isOrder } from '../../domain/operation.ts';
import { isResting } from '../../domain/report.ts';
import { namedLevels, type Terms } from '../../domain/terms.ts';
import { mapReading, type Reading } from '../../domain/venue.ts';
import { compare } from '../../platform/decimal.ts';
import { lookUpAtVenue, readPosition } from '../send/instructions/target.ts';
import type { Job } from '../send/job.ts';
import { openOperations } from '../store/list-operations.ts';
import { readOperation } from '../store/operation-store.ts';

/** At a venue such as Alpaca a stop-loss is an order of its own, which is placed, moved and canceled like any other. */

const hasStopOrders = ({ context, account }: Job): boolean => venueOf(context, account).stopLossIsOrder === true;

const NO = { kind: 'read', value: false } as const;

/** Whether this order is a stop-loss for an open position. */
async function protects(job: Job, { symbol, side, quantity, stopPrice }: Partial<Terms>): Promise<Reading<boolean>> {
  if (!symbol || !side || !quantity || !stopPrice || !hasStopOrders(job)) return NO;
  const position = await readPosition(job, venueOf(job.context, job.account).positionSymbol?.(symbol) ?? symbol);
  // A larger order would go on to open a position the other way.
  return mapReading(
    position,
    (held) => held !== undefined && held.side !== side && compare(quantity, held.quantity) <= 0,
  );
}

export const isShown = (reading: Reading<boolean>): boolean => reading.kind === 'read' && reading.value;

/** Whether this new order is only a stop-loss. A replacement may be a wider one, so it never counts. */
export const addsStopLoss = async (
  job: Job,
  { terms, replaces, venueSymbol: symbol = terms.symbol }: Place,
): Promise<Reading<boolean>> =>
  replaces || terms.stopLoss || terms.takeProfit ? NO : protects(job, { ...terms, symbol });

/**
 * As `effectOf`, but the stop price of an order that protects a position counts as a stop-loss. `inDoubt` says that the
 * position could not be read, so that it may be one.
 */
export async function effectAtVenue(
  job: Job,
  amendment: Amendment,
  current: Partial<Terms>,
): Promise<Effect & { inDoubt?: boolean }> {
  const native = nativeEffectOf(venueOf(job.context, job.account), amendment);
  const effect = effectOf(amendment, native, current);
  const { stopPrice = current.stopPrice, ...others } = namedLevels(amendment.changes, current);
  const rest = effectOf({ ...amendment, changes: others }, native, current);
  if (stopPrice === current.stopPrice || rest.changesEntry || rest.stopLoss !== 'kept') return effect;
  const reading = await protects(job, current);
  if (!isShown(reading)) return { ...effect, inDoubt: reading.kind === 'failed' };
  return { ...rest, stopLoss: stopMove(current.side === 'sell' ? 'buy' : 'sell', current.stopPrice, stopPrice) };
}

/** Whether cancelling this order takes a stop-loss off. A read that fails holds no cancel up, so the answer is then no. */
export async function removesStopLoss(job: Job, target: OrderTarget): Promise<boolean> {
  if (!hasStopOrders(job)) return false;
  if ('orderId' in target) {
    const order = await readOperation(job.context, target.orderId);
    if (!isOrder(order) || !isResting(order.report)) return false;
    return isShown(await protects(job, { ...currentTerms(order), ...order.report?.terms }));
  }
  const lookup = await lookUpAtVenue(job, target, job.context.clock.nowMs(), false);
  const report = lookup.kind === 'found' ? lookup.report : undefined;
  if (report && !isResting(report)) return false;
  return (await isLegBesideStop(job, target.venueOrderId)) || isShown(await protects(job, report?.terms ?? {}));
}

/** The legs of a bracket end together, so cancelling its take-profit takes the stop-loss off as well. */
async function isLegBesideStop({ context, account }: Job, venueOrderId: string): Promise<boolean> {
  return (await openOperations(context, account.id)).some(({ report }) => {
    const live = report?.legs?.filter(({ status }) => status === 'waiting' || status === 'working') ?? [];
    return live.some((leg) => leg.venueOrderId === venueOrderId) && live.some(({ role }) => role === 'stop_loss');
  });
}
