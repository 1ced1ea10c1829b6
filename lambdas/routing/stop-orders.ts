import { venueOf } from '../accounts/connection.ts';
import { compare } from '../core/decimal.ts';
import { type Amendment, type Effect, effectOf, stopMove } from '../model/amendment-effect.ts';
import type { OrderTarget } from '../model/instruction.ts';
import { currentTerms, isOrder } from '../model/operation.ts';
import { isResting } from '../model/report.ts';
import { namedLevels, type Side, type Terms } from '../model/terms.ts';
import { openOperations } from '../operations/list-operations.ts';
import { readOperation } from '../operations/operation-store.ts';
import { readPosition, sightAtVenue } from './conduct/target.ts';
import type { Job } from './job.ts';

/** At a venue such as Alpaca a stop-loss is an order of its own, so moving or cancelling that order changes it. */

const hasStopOrders = ({ context, account }: Job): boolean => !venueOf(context, account).closesWithOpenOrders;

/** The side of the open position that this order is a stop-loss for, if the venue shows one. */
async function protectedSide(job: Job, terms: Partial<Terms>): Promise<Side | undefined> {
  const { symbol, side, quantity, stopPrice } = terms;
  if (!symbol || !side || !quantity || !stopPrice || !hasStopOrders(job)) return undefined;
  const reading = await readPosition(job, venueOf(job.context, job.account).positionSymbol?.(symbol) ?? symbol);
  const position = reading.kind === 'read' ? reading.value : undefined;
  // A larger order would go on to open a position the other way.
  return position && position.side !== side && compare(quantity, position.quantity) <= 0 ? position.side : undefined;
}

/** As `effectOf`, but the stop price of an order that protects a position counts as a stop-loss. */
export async function effectAtVenue(job: Job, amendment: Amendment, current: Partial<Terms>): Promise<Effect> {
  const effect = effectOf(amendment, current);
  const { stopPrice = current.stopPrice, ...others } = namedLevels(amendment.changes, current);
  const rest = effectOf({ ...amendment, changes: others }, current);
  if (stopPrice === current.stopPrice || rest.changesEntry || rest.stopLoss !== 'kept') return effect;
  const side = await protectedSide(job, current);
  return side ? { ...rest, stopLoss: stopMove(side, current.stopPrice, stopPrice) } : effect;
}

/** Whether cancelling this order takes a stop-loss off. A read that fails holds no cancel up, so the answer is then no. */
export async function removesStopLoss(job: Job, target: OrderTarget): Promise<boolean> {
  if (!hasStopOrders(job)) return false;
  if ('orderId' in target) {
    const order = await readOperation(job.context, target.orderId);
    return isOrder(order) && isResting(order.report) && (await protectedSide(job, currentTerms(order))) !== undefined;
  }
  const sighting = await sightAtVenue(job, target, job.context.clock.nowMs(), false);
  if (sighting.kind !== 'found') return isLegBesideStop(job, target.venueOrderId);
  const { report } = sighting;
  if (!isResting(report)) return false;
  return (
    (await isLegBesideStop(job, target.venueOrderId)) || (await protectedSide(job, report.terms ?? {})) !== undefined
  );
}

/** The legs of a bracket end together, so cancelling its take-profit takes the stop-loss off as well. */
async function isLegBesideStop({ context, account }: Job, venueOrderId: string): Promise<boolean> {
  return (await openOperations(context, account.id)).some(({ report }) => {
    const live = report?.legs?.filter(({ status }) => status === 'waiting' || status === 'working') ?? [];
    return live.some((leg) => leg.venueOrderId === venueOrderId) && live.some(({ role }) => role === 'stop_loss');
  });
}
