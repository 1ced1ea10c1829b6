import { afterProbe, hasTrouble, isOnTrial, pausedUntilMs } from '../domain/connection.ts';
import { type Context, stopAtMs } from '../domain/context.ts';
import { isoTime } from '../platform/clock.ts';
import { MAX_EXIT_PAUSE_MS } from '../platform/timing.ts';
import { type Account, changeConnection } from './account.ts';
import { endpointsOf } from './connection.ts';

/** What waits while the breaker of `domain/connection.ts` is open, and the probe that closes it. */

/** Why a request that is not an exit must wait. */
export interface Hold {
  message: string;
  untilMs?: number;
}

export function pauseOf({ connection = {} }: Account, nowMs: number): Hold | undefined {
  const untilMs = pausedUntilMs(connection, nowMs);
  return untilMs ? { message: `The venue has asked for a pause until ${isoTime(untilMs)}.`, untilMs } : undefined;
}

const DOWN: Hold = { message: 'The venue is not answering, so new orders are waiting.' };

/** Undefined if a new order may go now. On trial, that order has then taken the one turn. */
export async function holdOf(context: Context, known: Account): Promise<Hold | undefined> {
  const pause = pauseOf(known, context.clock.nowMs());
  if (pause) return pause;
  const account = await probe(context, known);
  if (!hasTrouble(account, context.clock.nowMs())) return undefined;
  const turn = await changeConnection(context, account, (connection, nowMs) =>
    isOnTrial(connection, nowMs) && nowMs >= (connection.nextTryAtMs ?? 0)
      ? { ...connection, nextTryAtMs: nowMs + account.venue.timeoutMs + MAX_EXIT_PAUSE_MS }
      : undefined,
  );
  return turn.changed || !hasTrouble(turn.account, context.clock.nowMs()) ? undefined : DOWN;
}

/** If the account is down and it is time, asks its venue whether it is back. Only one instance does so. */
export async function probe(context: Context, known: Account): Promise<Account> {
  const { account, changed } = await changeConnection(context, known, (connection, nowMs) =>
    connection.isDown && nowMs >= (pausedUntilMs(connection, nowMs) ?? connection.nextTryAtMs ?? 0)
      ? { ...connection, nextTryAtMs: nowMs + MAX_EXIT_PAUSE_MS }
      : undefined,
  );
  if (!changed) return account;
  let failure: string | undefined;
  for (const venue of endpointsOf(context, account)) {
    const login = await venue.checkLogin(stopAtMs(context, account.venue.timeoutMs / 2));
    // A venue that refuses the login will refuse an order just as clearly.
    failure = login.kind === 'unreachable' ? login.message : undefined;
    if (!failure) break;
  }
  return (await changeConnection(context, account, (connection, nowMs) => afterProbe(connection, failure, nowMs)))
    .account;
}
