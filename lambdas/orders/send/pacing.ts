import pLimit from 'p-limit';
import type { Account } from '../../accounts/account.ts';
import { reserve } from '../../accounts/budget.ts';
import { venueOf } from '../../accounts/connection.ts';
import type { BatchState } from '../../domain/batch.ts';
import type { Id } from '../../domain/id.ts';
import {
  attemptsOf,
  carriesRef,
  getsOut,
  isOrder,
  isSettled,
  type Operation,
  outcomeOf,
} from '../../domain/operation.ts';
import { isResting } from '../../domain/report.ts';
import { DEFAULT_SEND_WITHIN_MS, MINUTE_MS } from '../../platform/timing.ts';

import type { Job } from './job.ts';

/** A batch's own cancels leave the rest for its closes. */
const SHARE_OF_LIMIT = 0.85;
/** A venue may be slower than its account says. Deadlines assume that it is no faster than Alpaca. */
const CAUTIOUS_REQUESTS_PER_MINUTE = 200;

/** What each leg asks of the venue. Where an order's id can change, it is read before its cancel and after it. */
function costsAt({ context, account }: Job): (leg: Operation) => number {
  const { renumbersOrders, closeIsOrder } = venueOf(context, account);
  return (leg) => {
    if (leg.instruction.kind === 'close') return closeIsOrder ? 2 : 1;
    return !carriesRef(leg) && renumbersOrders ? 3 : 1;
  };
}

/** The reads that `budgetFor` reserves along with a leg. */
export const prepaidReads = (job: Job, leg: Operation): number => costsAt(job)(leg) - 1;

/** Few, so that each goes soon after it was reserved. */
const RESERVED_AT_ONCE = 12;

/** Twice what the legs need at the rate limit, a minute for a limit that is already spent, and the usual per stage. */
export function sendWithinMs(account: Account, legCount: number, stageCount: number): number {
  const perMinute = Math.min(account.venue.requestsPerMinute, CAUTIOUS_REQUESTS_PER_MINUTE);
  return Math.ceil((1 + (2 * legCount) / perMinute) * MINUTE_MS) + stageCount * DEFAULT_SEND_WITHIN_MS;
}

/** A market order must have filled, too: a sell goes first so that its proceeds can pay for a buy. */
function holdsUpLaterStages(leg: Operation): boolean {
  const atMarket = isOrder(leg) ? leg.instruction.terms.type === 'market' : carriesRef(leg);
  return !isSettled(leg) || (atMarket && isResting(leg.report));
}

export interface Turn {
  /** Queued legs outside the stages: cancels of orders that had not settled. */
  unstaged: Operation[];
  /** Queued legs whose turn has come: closes, then the cancels that a close waits for, and new orders last. */
  due: Operation[];
  /** The legs that keep a later stage waiting. */
  blocking: Operation[];
  /** Queued legs that must never go, as their batch stops on a rejection and an earlier stage has one. */
  barred: Operation[];
}

export function turnOf(state: BatchState, nowMs: number): Turn {
  const { batch, legs } = state;
  const stages = new Map(batch.plan.map(({ id, stage }) => [id, stage]));
  const stageOf = ({ id }: Operation): number => stages.get(id) ?? Infinity;
  const holding = legs.filter(holdsUpLaterStages);
  const current = Math.min(...holding.map(stageOf));
  const queued = legs.filter(({ progress }) => progress.state === 'queued' && (progress.retryAtMs ?? 0) <= nowMs);
  const rejections = batch.stopOnRejection ? legs.filter((leg) => outcomeOf(leg) === 'rejected') : [];
  const lastStage = Math.min(...rejections.map(stageOf));
  const staged = queued.filter((leg) => stageOf(leg) < Infinity && stageOf(leg) <= lastStage);
  const inStage = staged.filter((leg) => stageOf(leg) === current);
  const waits = waitsOf(state);
  const awaited = new Set([...waits.values()].flat());
  const rankOf = (leg: Operation): number =>
    leg.instruction.kind === 'close' ? 0 : awaited.has(leg.id) ? 1 : isOrder(leg) ? 3 : 2;
  return {
    unstaged: queued.filter((leg) => stageOf(leg) === Infinity),
    due: inStage.filter(({ id }) => !waits.has(id)).sort((left, right) => rankOf(left) - rankOf(right)),
    blocking: inStage.length < staged.length ? holding.filter((leg) => stageOf(leg) === current) : [],
    barred: queued.filter((leg) => stageOf(leg) > lastStage),
  };
}

/** The closes that are still waiting for cancels, each with those cancels. */
export function waitsOf({ batch, legs }: BatchState): Map<Id, Id[]> {
  const waits = batch.plan.map(({ id, after = [] }) => {
    const unsettled = after.flatMap((index) => legs[index] ?? []).filter((cancel) => !isSettled(cancel));
    return [id, unsettled.map((cancel) => cancel.id)] as const;
  });
  return new Map(waits.filter(([, cancels]) => cancels.length > 0));
}

/** Takes each leg's requests from the account's budget, just before it goes. Once there is no room, `moreAtMs` says until when. */
export function budgetFor(job: Job, due: Operation[]): { take(leg: Operation): Promise<boolean>; moreAtMs?: number } {
  const costOf = costsAt(job);
  let [wanted, left] = [due.reduce((total, leg) => total + costOf(leg), 0), 0];
  const oneAtATime = pLimit(1);
  const budget: ReturnType<typeof budgetFor> = {
    take: (leg) =>
      oneAtATime(async () => {
        const cost = costOf(leg);
        while (left < cost && budget.moreAtMs === undefined) {
          const requests = Math.max(cost, Math.min(wanted, RESERVED_AT_ONCE)) - left;
          const reserved = await reserve(job.context, job.account, {
            priority: getsOut(leg) ? 'exit' : 'order',
            requests,
          });
          left += reserved.requests;
          if (reserved.requests === 0) budget.moreAtMs = reserved.moreAtMs;
        }
        if (left < cost) return false;
        [wanted, left] = [wanted - cost, left - cost];
        return true;
      }),
  };
  return budget;
}

/** Which of one account's due legs its own batch lets go now, and when more may. The account's budget comes on top. */
export function allowance(job: Job, legs: Operation[], due: Operation[]): { now: Operation[]; moreAtMs: number } {
  const [{ account }, nowMs, costOf] = [job, job.context.clock.nowMs(), costsAt(job)];
  // That the venue turned an order away is no reason not to try an exit.
  const peers = due.every(getsOut) ? legs.filter(getsOut) : legs;
  const notBeforeMs = Math.max(
    ...peers.map(({ progress }) => (progress.state === 'queued' && progress.notBeforeMs) || 0),
  );
  if (notBeforeMs > nowMs) return { now: [], moreAtMs: notBeforeMs };

  const recent = legs.filter((leg) => attemptsOf(leg) > 0 && (leg.attemptedAtMs ?? 0) > nowMs - MINUTE_MS);
  let spent = recent.reduce((total, leg) => total + costOf(leg), 0);
  const now: Operation[] = [];
  for (const leg of due) {
    // The share that is kept back is there for exits, among other things.
    if (spent >= account.venue.requestsPerMinute * (leg.instruction.kind === 'close' ? 1 : SHARE_OF_LIMIT)) break;
    spent += costOf(leg);
    now.push(leg);
  }
  const oldestMs = Math.min(...recent.map(({ attemptedAtMs = 0 }) => attemptedAtMs));
  return { now, moreAtMs: now.length > 0 || recent.length === 0 ? nowMs : oldestMs + MINUTE_MS };
}
