import type { Context } from '../../../domain/context.ts';
import type { Decimal } from '../../../platform/decimal.ts';
import type { Refusal } from '../../../platform/refusal.ts';
import type { Job } from '../../send/job.ts';
import { type DailyLoss, dailyLossOf, isReached, readEquity } from './daily-loss.ts';
import type { Demand } from './demand.ts';
import type { Holder } from './holder.ts';
import { type OrderRate, readOrderRate } from './order-rate.ts';
import { listedPositionLimits, type Positions, readPositions, tallyName } from './positions.ts';

/** Reads as much of the limits' use as it takes to judge some demands, and no more. */

/** A refusal says why that part could not be read. The maps go by the holder's id. */
export interface AccountUsage {
  job: Job;
  losses: Map<string, DailyLoss | Refusal>;
  listedLimits: Map<string, Map<string, Decimal>>;
  positions?: Positions | Refusal;
}

export interface Usage {
  /** By the holder's id. */
  rates: Map<string, OrderRate>;
  /** By the account's id. */
  accounts: Map<string, AccountUsage>;
}

export const positionLimitOf = ({ listedLimits }: AccountUsage, holder: Holder, symbol: string): Decimal | undefined =>
  typeof holder.limits.maxPosition === 'string' ? holder.limits.maxPosition : listedLimits.get(holder.id)?.get(symbol);

const distinct = <T extends { id: string }>(items: T[]): T[] => [
  ...new Map(items.map((one) => [one.id, one])).values(),
];

const readEach = async <T extends { id: string }, U>(
  items: T[],
  read: (item: T) => Promise<U>,
): Promise<Map<string, U>> =>
  new Map(await Promise.all(distinct(items).map(async (item) => [item.id, await read(item)] as const)));

export const readRates = (context: Context, holders: Holder[]): Promise<Usage['rates']> =>
  readEach(
    holders.filter(({ limits }) => limits.maxOrdersPerMinute !== undefined),
    ({ id }) => readOrderRate(context, id),
  );

/** All but the positions. A reading of the venue that is younger than `reuseMs` is used again. */
export async function readAccountUsage(job: Job, holders: Holder[], reuseMs?: number): Promise<AccountUsage> {
  const withLossLimit = holders.filter(({ limits }) => limits.maxDailyLoss !== undefined);
  const equity = withLossLimit.length > 0 ? await readEquity(job, reuseMs) : undefined;
  const [losses, listedLimits] = await Promise.all([
    equity && readEach(withLossLimit, async (holder) => ('code' in equity ? equity : dailyLossOf(job, holder, equity))),
    readEach(holders, ({ limits }) => listedPositionLimits(job, limits)),
  ]);
  return { job, losses: losses ?? new Map(), listedLimits };
}

export async function readUsage(context: Context, demands: Demand[], reuseMs?: number): Promise<Usage> {
  const orders = demands.filter(({ order }) => order);
  const rates = await readRates(
    context,
    orders.flatMap(({ holders }) => holders),
  );
  const mayLackSlots = ({ id, limits: { maxOrdersPerMinute = Infinity } }: Holder): boolean =>
    (rates.get(id)?.slots.length ?? 0) + orders.length > maxOrdersPerMinute;

  /** The position is needed for a limit on it, and to see whether an order that another limit stops only lessens it. */
  function needsPosition(usage: AccountUsage, { holders, symbol, order, raisesQuantity }: Demand): boolean {
    return holders.some((holder) => {
      const daily = usage.losses.get(holder.id);
      if (daily && ('code' in daily || isReached(holder, daily.loss))) return true;
      if (raisesQuantity && positionLimitOf(usage, holder, symbol) !== undefined) return true;
      return order !== undefined && mayLackSlots(holder);
    });
  }

  const accounts = await readEach(
    demands.map(({ account }) => account),
    async (account) => {
      const own = demands.filter((demand) => demand.account.id === account.id);
      const job = { context, account, hurried: true };
      const usage = await readAccountUsage(job, own[0]?.holders ?? [], reuseMs);
      if (!own.some((demand) => needsPosition(usage, demand))) return usage;
      const tallyNames = new Set(own.map(({ side, symbol }) => tallyName(side, symbol)));
      return { ...usage, positions: await readPositions(job, [...tallyNames], reuseMs) };
    },
  );
  return { rates, accounts };
}
