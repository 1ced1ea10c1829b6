import { requireAccount } from '../../accounts/account.ts';
import { awaitsReview, type Batch, type BatchState } from '../../domain/batch.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { carriesRef, isSettled, type Operation } from '../../domain/operation.ts';
import { concurrently } from '../../platform/concurrently.ts';
import { ensureLegs, retire } from '../store/batch-store.ts';
import { applyEvents } from '../store/operation-store.ts';
import type { Job } from './job.ts';
import { byAccount } from './job.ts';
import { reviewLiquidation } from './liquidation/review.ts';
import { refreshAll } from './lookup.ts';
import { allowance, turnOf, waitsOf } from './pacing.ts';
import { sendWhenReady } from './send.ts';

const ACCOUNTS_AT_ONCE = 8;
/** Few, because a crash leaves each leg that is in flight unknown. */
const LEGS_AT_ONCE_PER_ACCOUNT = 4;

export interface Advance extends BatchState {
  /** When the rate limit or the venue will next let a leg go, if that is all that the batch is waiting for. */
  notBeforeMs: number;
}

/** Sends the legs whose turn has come, for as long as that gets anywhere and the invocation has time. */
export async function advanceBatch(context: Context, known: Batch): Promise<Advance> {
  const { clock } = context;
  let batch = known;
  const created = await ensureLegs(context, batch);
  const legs = new Map(created.legs.map((leg) => [leg.id, leg]));
  const state = (): BatchState => ({ batch, legs: [...legs.values()] });
  const keep = (leg: Operation): void => void legs.set(leg.id, leg);
  const headway = (): number => legs.size + state().legs.filter(isSettled).length;
  // No leg starts in the second half of the invocation, so that each has time for its answer.
  const untilMs = (clock.nowMs() + stopAtMs(context)) / 2;
  const stopped = new Set<string>();

  async function sendOne(job: Job, leg: Operation): Promise<void> {
    if (stopped.has(job.account.id) || clock.nowMs() >= untilMs) return;
    const routed = await sendWhenReady(job, leg);
    const waiting = leg.instruction.kind === 'cancel' ? [...waitsOf(state()).keys()] : [];
    keep(routed);
    // The venue is down or throttling, and would turn the rest away too.
    const turnedAway = routed.progress.state === 'queued' && routed.progress.notBeforeMs !== undefined;
    if (turnedAway && routed.attemptedAtMs !== leg.attemptedAtMs) stopped.add(job.account.id);

    // A close follows its last cancel at once, however long the cancels in other symbols take.
    const stillWaiting = waiting.length > 0 ? waitsOf(state()) : undefined;
    for (const id of waiting) if (!stillWaiting?.has(id)) await sendOne(job, legs.get(id) as Operation);
  }

  const sendAll = (job: Job, ready: Operation[]): Promise<unknown> =>
    concurrently(ready, LEGS_AT_ONCE_PER_ACCOUNT, (leg) => sendOne(job, leg));

  async function sendPaced(job: Job, due: Operation[]): Promise<number> {
    const ofAccount = byAccount(state().legs).get(job.account.id) ?? [];
    const { now, moreAtMs } = allowance(job.account, ofAccount, due, clock.nowMs());
    await sendAll(job, now);
    return moreAtMs;
  }

  const jobFor = async (accountId: string): Promise<Job> => ({
    context,
    account: await requireAccount(context, batch.orgId, accountId),
    hurried: true,
  });
  const eachAccount = <T>(operations: Operation[], work: (job: Job, own: Operation[]) => Promise<T>): Promise<T[]> =>
    concurrently(byAccount(operations), ACCOUNTS_AT_ONCE, async ([id, own]) => work(await jobFor(id), own));

  for (const leg of created.legs) keep(await applyEvents(context, leg, { type: 'tick' }));
  let moreAtMs: number[] = [];
  for (let before = -1; headway() > before && clock.nowMs() < untilMs; ) {
    before = headway();
    const filling = turnOf(state(), clock.nowMs()).blocking.filter((leg) => isSettled(leg) && carriesRef(leg));
    await eachAccount(filling, async (job, own) => (await refreshAll(job, own)).forEach(keep));
    moreAtMs = await eachAccount(turnOf(state(), clock.nowMs()).due, sendPaced);
    await eachAccount(turnOf(state(), clock.nowMs()).unstaged, sendAll);
    if (!awaitsReview(batch)) continue;

    const reviewed = await reviewLiquidation(await jobFor(batch.accountIds[0] as string), state());
    batch = reviewed.batch;
    reviewed.legs.forEach(keep);
  }
  await retire(context, state());
  return { ...state(), notBeforeMs: moreAtMs.length > 0 ? Math.min(...moreAtMs) : 0 };
}
