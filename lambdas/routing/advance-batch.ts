import { requireAccount } from '../accounts/account.ts';
import { concurrently } from '../core/concurrently.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import type { Batch, BatchState } from '../model/batch.ts';
import { carriesRef, isSettled, type Operation } from '../model/operation.ts';
import { allowance, turnOf } from '../model/pacing.ts';
import { ensureLegs, retire } from '../operations/batch-store.ts';
import { applyEvents } from '../operations/operation-store.ts';
import { byAccount } from './by-account.ts';
import type { Job } from './job.ts';
import { refreshAll } from './refresh.ts';
import { route } from './send.ts';

const ACCOUNTS_AT_ONCE = 8;
/** Few, because a crash leaves each leg that is in flight unknown. */
const LEGS_AT_ONCE_PER_ACCOUNT = 4;

export interface Advance extends BatchState {
  /** When the rate limit or the venue will next let a leg go, if that is all that the batch is waiting for. */
  notBeforeMs: number;
}

/** Sends the legs whose turn has come, for as long as that gets anywhere and the invocation has time. */
export async function advanceBatch(context: Context, batch: Batch): Promise<Advance> {
  const created = await ensureLegs(context, batch);
  const legs = new Map(created.legs.map((leg) => [leg.id, leg]));
  const state = (): BatchState => ({ batch, legs: [...legs.values()] });
  const keep = (leg: Operation): void => void legs.set(leg.id, leg);
  const settledCount = (): number => state().legs.filter(isSettled).length;
  // No leg starts in the second half of the invocation, so that each has time for its answer.
  const untilMs = (context.clock.nowMs() + stopAtMs(context)) / 2;
  const stopped = new Set<string>();

  async function sendAll(job: Job, ready: Operation[]): Promise<void> {
    await concurrently(ready, LEGS_AT_ONCE_PER_ACCOUNT, async (leg) => {
      if (stopped.has(job.account.id) || context.clock.nowMs() >= untilMs) return;
      const routed = await route(job, leg);
      keep(routed);
      // The venue is down or throttling, and would turn the rest away too.
      if (routed.progress.state === 'queued' && routed.attemptedAtMs !== leg.attemptedAtMs) stopped.add(job.account.id);
    });
  }

  async function sendPaced(job: Job, due: Operation[]): Promise<number> {
    const ofAccount = byAccount(state().legs).get(job.account.id) ?? [];
    const { now, moreAtMs } = allowance(job.account, ofAccount, due, context.clock.nowMs());
    await sendAll(job, now);
    return moreAtMs;
  }

  const eachAccount = <T>(operations: Operation[], work: (job: Job, own: Operation[]) => Promise<T>): Promise<T[]> =>
    concurrently(byAccount(operations), ACCOUNTS_AT_ONCE, async ([accountId, own]) =>
      work({ context, account: await requireAccount(context, batch.orgId, accountId), hurried: true }, own),
    );

  for (const leg of created.legs) keep(await applyEvents(context, leg, { type: 'tick' }));
  let moreAtMs: number[] = [];
  for (let before = -1; settledCount() > before && context.clock.nowMs() < untilMs; ) {
    before = settledCount();
    const filling = turnOf(state()).blocking.filter((leg) => isSettled(leg) && carriesRef(leg));
    await eachAccount(filling, async (job, own) => (await refreshAll(job, own)).forEach(keep));
    await eachAccount(turnOf(state()).unstaged, sendAll);
    moreAtMs = await eachAccount(turnOf(state()).due, sendPaced);
  }
  await retire(context, state());
  return { ...state(), notBeforeMs: moreAtMs.length > 0 ? Math.min(...moreAtMs) : 0 };
}
