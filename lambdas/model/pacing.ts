import type { Account } from '../accounts/account.ts';
import { DEFAULT_SEND_WITHIN_MS, MINUTE_MS } from '../core/timing.ts';
import type { BatchState } from './batch.ts';
import { carriesRef, isOrder, isSettled, type Operation } from './operation.ts';
import { isResting } from './report.ts';

/** The rest is left for lookups, and for orders outside the batch. */
const SHARE_OF_LIMIT = 0.85;
/** A venue may be slower than its account says. Deadlines assume that it is no faster than Alpaca. */
const CAUTIOUS_REQUESTS_PER_MINUTE = 200;

/** An order is one request. Anything else is also looked at, before or after. */
const requestsFor = (leg: Operation): number => (isOrder(leg) ? 1 : 3);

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
  /** Queued legs outside the stages: cancels that wait for their order, which costs the venue nothing. */
  unstaged: Operation[];
  /** Queued legs whose stage has come. */
  due: Operation[];
  /** The legs that keep a later stage waiting. */
  blocking: Operation[];
}

export function turnOf({ batch, legs }: BatchState): Turn {
  const stages = new Map(batch.plan.map(({ id, stage }) => [id, stage]));
  const stageOf = ({ id }: Operation): number => stages.get(id) ?? Infinity;
  const holding = legs.filter(holdsUpLaterStages);
  const current = Math.min(...holding.map(stageOf));
  const queued = legs.filter(({ progress }) => progress.state === 'queued');
  const staged = queued.filter((leg) => stageOf(leg) < Infinity);
  const due = staged.filter((leg) => stageOf(leg) === current);
  return {
    unstaged: queued.filter((leg) => stageOf(leg) === Infinity),
    due,
    blocking: due.length < staged.length ? holding.filter((leg) => stageOf(leg) === current) : [],
  };
}

/**
 * Which of one account's due legs may go now, and when more may. It counts the last minute's attempts from the legs
 * themselves, so it keeps no state, and holds across crashes and between two senders.
 */
export function allowance(
  account: Account,
  legs: Operation[],
  due: Operation[],
  nowMs: number,
): { now: Operation[]; moreAtMs: number } {
  const notBeforeMs = Math.max(
    ...legs.map(({ progress }) => (progress.state === 'queued' && progress.notBeforeMs) || 0),
  );
  if (notBeforeMs > nowMs) return { now: [], moreAtMs: notBeforeMs };

  const recent = legs.filter(({ attemptedAtMs = -Infinity }) => attemptedAtMs > nowMs - MINUTE_MS);
  let spare =
    account.venue.requestsPerMinute * SHARE_OF_LIMIT - recent.reduce((total, leg) => total + requestsFor(leg), 0);
  const now: Operation[] = [];
  for (const leg of due) {
    if (spare <= 0) break;
    spare -= requestsFor(leg);
    now.push(leg);
  }
  const oldestMs = Math.min(...recent.map(({ attemptedAtMs = 0 }) => attemptedAtMs));
  return { now, moreAtMs: now.length > 0 || recent.length === 0 ? nowMs : oldestMs + MINUTE_MS };
}
