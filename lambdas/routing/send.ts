import { type Account, venueOf } from '../accounts/account.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { newToken } from '../core/ids.ts';
import { CLOCK_SKEW_MS, MIN_SEND_WINDOW_MS } from '../core/timing.ts';
import type { Attempt, Order } from '../orders/order.ts';
import { applyEvents } from '../orders/order-store.ts';
import type { SendResult } from '../venues/venue.ts';
import { lookUp } from './reconcile.ts';

export function newAttempt({ random, deadlineMs }: Context, account: Account): Attempt {
  const quietUntilMs = deadlineMs + account.venue.settleAfterMs + CLOCK_SKEW_MS;
  return { token: newToken(random), deadlineMs, quietUntilMs };
}

/** Sends a queued order if this invocation wins the right to. Otherwise it returns the order as it now is. */
export async function route(context: Context, account: Account, queued: Order): Promise<Order> {
  const attempt = newAttempt(context, account);
  const order = await applyEvents(context, queued, { type: 'attempt', attempt }, { type: 'tick' });
  const won = order.progress.state === 'sending' && order.progress.attempt.token === attempt.token;
  return won ? send(context, account, order, attempt.token) : order;
}

/** The one place from which an order leaves. Only the invocation that stored `token` may call it, and only once. */
export async function send(context: Context, account: Account, order: Order, token: string): Promise<Order> {
  const result = await placeInTime(context, account, order);
  const incomplete =
    result.kind === 'unclear' || (result.kind === 'accepted' && result.report.filledQuantity === undefined);
  const lookups = incomplete ? await lookUp(context, account, [order], account.venue.timeoutMs) : [];
  return applyEvents(context, order, { type: 'sent', token, result }, ...lookups, { type: 'tick' });
}

async function placeInTime(context: Context, account: Account, order: Order): Promise<SendResult> {
  const venue = venueOf(context, account);
  const untilMs = stopAtMs(context);
  // Checked here, after the write of `sending`, because that write may have taken any time at all.
  const nowMs = context.clock.nowMs();
  if (nowMs >= order.sendByMs || untilMs - nowMs < MIN_SEND_WINDOW_MS) {
    return { kind: 'not_sent', verdict: { message: 'The attempt ran out of time before sending.' } };
  }
  return venue.place(order, untilMs);
}
