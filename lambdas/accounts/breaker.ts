import { afterAnswer, afterFailure, afterProbe, isOnTrial, pausedUntilMs } from '../domain/connection.ts';
import { type Context, stopAtMs } from '../domain/context.ts';
import type { SendResult } from '../domain/venue.ts';
import { isoTime } from '../platform/clock.ts';
import { MAX_EXIT_PAUSE_MS } from '../platform/timing.ts';
import { type Account, changeConnection } from './account.ts';
import { endpointsOf } from './connection.ts';

/** Acts on the breaker of `domain/connection.ts`. */

/** Why a request that is not an exit must wait. */
export interface Hold {
  message: string;
  untilMs?: number;
}

/** False for an account whose order may go without a further look at the breaker. */
export function hasTrouble({ connection = {} }: Account, nowMs: number): boolean {
  return Boolean(connection.isDown || isOnTrial(connection, nowMs) || pausedUntilMs(connection, nowMs));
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

/** Tells the breaker how a send went. It never throws, as the send's own outcome matters more. */
export async function noteSend(
  context: Context,
  account: Account,
  result: SendResult | { kind: 'found' },
  sentAtMs: number,
): Promise<Account> {
  const hasFailed =
    (result.kind === 'unclear' && !result.provisional) || (result.kind === 'not_sent' && result.unreachable);
  if (result.kind === 'not_sent' && !hasFailed) return account;
  try {
    const noted = await changeConnection(context, account, (connection, nowMs) =>
      hasFailed ? afterFailure(connection, { sentAtMs, ...result.verdict }, nowMs) : afterAnswer(connection, nowMs),
    );
    const { isDown, lastError: cause } = noted.account.connection ?? {};
    if (noted.changed && isDown) context.log.error('venue down', { accountId: account.id, cause });
    return noted.account;
  } catch (error) {
    context.log.warn('breaker not updated', { accountId: account.id, error });
    return account;
  }
}
