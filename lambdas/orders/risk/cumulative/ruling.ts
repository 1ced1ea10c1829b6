import type { Context } from '../../../domain/context.ts';
import type { Id } from '../../../domain/id.ts';
import type { Refusal } from '../../../platform/refusal.ts';
import type { Write } from '../../../platform/table.ts';
import { LIMIT_READING_REUSE_MS } from '../../../platform/timing.ts';
import { addsStopLoss, isShown } from '../stop-orders.ts';
import type { Demand } from './demand.ts';
import type { CumulativeUse } from './holder.ts';
import { Judge, type Moment } from './judge.ts';
import { isSettling, recount } from './positions.ts';
import { type Reservation, reservationWrite, tallyWrite } from './reservations.ts';
import { readUsage, type Usage } from './usage.ts';

/** The one way to the cumulative limits, for a request that is accepted and for an operation that is about to go. */

/** Both lists go by the index of the demand. */
export interface Ruling {
  refusals: (Refusal | undefined)[];
  /** Whether the position that a demand was judged against may be about to fall. */
  isSettling(demand: Demand): boolean;
  /** What must commit along with the operations. It fails if concurrent orders may have used up the room. */
  writes(ids: Id[]): Write[];
}

/** They share a transaction of 100 with their request's own. Every leg reserves again when it is sent. */
const MAX_WRITES = 40;

/** An entry that is undefined comes under no limit. If all are, nothing is read. */
export async function ruleOn(context: Context, entries: (Demand | undefined)[], moment: Moment): Promise<Ruling> {
  const demands = entries.filter((demand) => demand !== undefined);
  // The legs of a batch go one after another, and need not each read the venue.
  const usage = await readUsage(context, demands, moment === 'send' ? LIMIT_READING_REUSE_MS : 0);
  function judgeAll(): { judge: Judge; refusals: Ruling['refusals'] } {
    const judge = new Judge(usage, moment, context.clock.nowMs());
    return { judge, refusals: entries.map((demand) => demand && judge.judge(demand)) };
  }
  if (judgeAll().refusals.some(Boolean)) await recountAll(usage);
  const { judge, refusals: breaches } = judgeAll();
  const refusals = await Promise.all(
    entries.map(async (demand, index) =>
      breaches[index] && !(await isStopLoss(context, demand)) ? breaches[index] : undefined,
    ),
  );
  return {
    refusals,
    isSettling({ account, symbol }) {
      const positions = usage.accounts.get(account.id)?.positions;
      return positions !== undefined && !('code' in positions) && isSettling(positions, symbol);
    },
    writes(ids) {
      if (judge.claims.length === 0) return [];
      const passed = entries.map((demand, index) => (refusals[index] ? undefined : demand));
      const tallies = judge.claims.map(({ tally, amount, room }) => tallyWrite(tally, amount, room));
      return [...reservationWrites(context, passed, ids), ...tallies].slice(0, MAX_WRITES);
    },
  };
}

/** Set if the refusal is for a limit that is used up, and not for one that could not be evaluated. */
export const limitIn = (refusal: Refusal | undefined): CumulativeUse | undefined =>
  refusal?.facts?.limit as CumulativeUse | undefined;

async function recountAll({ accounts }: Usage): Promise<void> {
  const counting = [...accounts.values()].map(async (usage) => {
    if (usage.positions && !('code' in usage.positions)) usage.positions = await recount(usage.job, usage.positions);
  });
  await Promise.all(counting);
}

const isStopLoss = async (context: Context, demand: Demand | undefined): Promise<boolean> =>
  demand?.order !== undefined &&
  isShown(await addsStopLoss({ context, account: demand.account, hurried: true }, demand.order));

/** An order is filed under its account, and under its key if that has a rate of its own. */
function reservationWrites(context: Context, demands: (Demand | undefined)[], ids: Id[]): Write[] {
  const byHolder = new Map<string, Reservation[]>();
  for (const [index, demand] of demands.entries()) {
    if (!demand) continue;
    const { account, holders, symbol, side, quantity = '0' } = demand;
    const rated = holders.filter(({ limits }) => limits.maxOrdersPerMinute !== undefined);
    for (const holderId of new Set([...rated.map(({ id }) => id), account.id]))
      byHolder.set(holderId, [...(byHolder.get(holderId) ?? []), { id: ids[index] as Id, symbol, side, quantity }]);
  }
  return [...byHolder].map(([holderId, reservations]) => reservationWrite(context, holderId, reservations));
}
