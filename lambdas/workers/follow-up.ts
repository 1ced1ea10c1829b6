import type { Account } from '../accounts/account.ts';
import { acceptedAtMs } from '../domain/id.ts';
import { awaitsSend, getsOut, isExit, type Operation, pausedUntilMsOf } from '../domain/operation.ts';
import { MAX_EXIT_PAUSE_MS } from '../platform/timing.ts';

/** What a workflow does next, and when. Absent when there is nothing more for this execution to do. */
export type FollowUp = { task: 'route' | 'reconcile'; atMs: number } | undefined;

/** Backs off as the operation ages, but never sleeps through the moment at which it could settle. */
export function followUpFor(operation: Operation, account: Account, nowMs: number): FollowUp {
  const { id, progress, sendByMs = Infinity } = operation;
  const backoffAtMs = nowMs + (nowMs - acceptedAtMs(id)) / 2;
  if (awaitsSend(operation, nowMs)) {
    const soonestMs = getsOut(operation) ? Math.min(backoffAtMs, nowMs + MAX_EXIT_PAUSE_MS) : backoffAtMs;
    const pausedUntilMs = pausedUntilMsOf(operation);
    const atMs = isExit(operation) && pausedUntilMs > nowMs ? pausedUntilMs : Math.max(soonestMs, pausedUntilMs);
    return { task: 'route', atMs: Math.min(atMs, sendByMs) };
  }
  const check = (momentMs: number): FollowUp => ({
    task: 'reconcile',
    atMs: momentMs > nowMs ? Math.min(momentMs, backoffAtMs) : backoffAtMs,
  });
  switch (progress.state) {
    case 'sending':
      // Another invocation is sending it. If it is an exit and that fails, it must not wait long for its next turn.
      return check(Math.min(progress.attempt.deadlineMs, isExit(operation) ? nowMs + MAX_EXIT_PAUSE_MS : Infinity));
    case 'unknown':
      return check(
        progress.absentAtMs === undefined
          ? progress.attempt.quietUntilMs
          : progress.absentAtMs + account.venue.settleAfterMs,
      );
    default:
      return undefined;
  }
}
