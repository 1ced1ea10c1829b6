import type { Account } from '../../../accounts/account.ts';
import type { Amendment } from '../../../domain/amendment-effect.ts';
import type { Id } from '../../../domain/id.ts';
import { type Place, targetOrderId } from '../../../domain/instruction.ts';
import { hasLevels, namedLevels, type Side, type Terms } from '../../../domain/terms.ts';
import { compare, type Decimal } from '../../../platform/decimal.ts';
import type { Job } from '../../send/job.ts';
import { effectAtVenue } from '../stop-orders.ts';
import type { Holder } from './holder.ts';
import { positionNamer } from './positions.ts';

/** A new order or an amendment, as the cumulative limits see it. */
export interface Demand {
  account: Account;
  holders: Holder[];
  /** The name of the position that it trades. */
  symbol: string;
  side: Side;
  /** Absent for an order by notional, and for a looser stop-loss. It includes what `supersedes` has filled. */
  quantity?: Decimal;
  /** The order that it replaces or amends. */
  supersedes?: Id;
  /** Absent for an amendment. */
  order?: Place;
  /** False for an amendment that leaves the quantity as it is, or lowers it. */
  raisesQuantity: boolean;
}

export const demandOfOrder = (job: Job, holders: Holder[], order: Place): Demand => ({
  account: job.account,
  holders,
  symbol: positionNamer(job)(order.venueSymbol ?? order.terms.symbol),
  side: order.terms.side,
  quantity: order.terms.quantity,
  supersedes: order.replaces?.orderId,
  order,
  raisesQuantity: true,
});

/** None if it only moves a stop-loss or a take-profit, or only lowers the quantity. `current` has the venue's symbol. */
export async function demandOfAmendment(
  job: Job,
  holders: Holder[],
  amendment: Amendment,
  current: Partial<Terms>,
): Promise<Demand | undefined> {
  const { quantity = current.quantity, limitPrice, stopPrice } = namedLevels(amendment.changes, current);
  const growth = compare(quantity ?? '0', current.quantity ?? '0');
  if (growth < 0 && !amendment.native && hasLevels(current, { limitPrice, stopPrice })) return undefined;
  if (!(await effectAtVenue(job, amendment, current)).changesEntry) return undefined;
  const { symbol = '', side } = current;
  return {
    account: job.account,
    holders,
    symbol: positionNamer(job)(symbol),
    side: side ?? 'buy',
    // An order whose side the venue does not show is of no size that could be judged.
    quantity: side && quantity,
    supersedes: targetOrderId(amendment),
    raisesQuantity: growth > 0,
  };
}

/** Widening or removing a stop-loss is no way out, so `maxDailyLoss` stops it. `current` must be the venue's own levels. */
export async function demandOfLooserStop(
  job: Job,
  holders: Holder[],
  amendment: Amendment,
  current: Partial<Terms>,
): Promise<Demand | undefined> {
  if (holders.every(({ limits }) => limits.maxDailyLoss === undefined)) return undefined;
  if ((await effectAtVenue(job, amendment, current)).stopLoss !== 'loosened') return undefined;
  const { symbol = '', side = 'buy' } = current;
  return { account: job.account, holders, symbol: positionNamer(job)(symbol), side, raisesQuantity: false };
}
