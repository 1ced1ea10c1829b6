import type { Account } from '../accounts/account.ts';
import { pollUntil } from '../core/clock.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { WORKFLOW_START_MS } from '../core/timing.ts';
import { isSettled, type Order } from '../orders/order.ts';
import { requireOrder } from '../orders/order-store.ts';
import { reconcile } from './reconcile.ts';
import { send } from './send.ts';

/** How long a caller will stay for its order's outcome. */
export interface Patience {
  /** `Prefer: respond-async`: not even for the first attempt. */
  respondAsync: boolean;
  /** `Prefer: wait`: beyond the first attempt, until the operation settles. */
  waitUntilMs: number;
}

/** Takes an order that this request has just committed as far as the caller will wait for. */
export async function answerFirstCall(
  context: Context,
  account: Account,
  order: Order,
  patience: Patience,
): Promise<Order> {
  let current = order;
  if (order.progress.state === 'sending') {
    current = await send(context, account, order, order.progress.attempt.token);
  } else if (!patience.respondAsync) {
    // The workflow makes the first attempt. Waiting for it gives callers the same answers in both routing modes.
    const untilMs = stopAtMs(context, account.venue.timeoutMs + WORKFLOW_START_MS);
    current = await watch(
      context,
      order,
      untilMs,
      ({ version, progress }) => version > 1 && progress.state !== 'sending',
    );
  }
  return watch(context, current, patience.waitUntilMs, isSettled);
}

/** Sends nothing, whatever it finds. */
export async function answerReplay(
  context: Context,
  account: Account,
  order: Order,
  patience: Patience,
): Promise<Order> {
  const current = await reconcile(context, account, order, { limitMs: account.venue.timeoutMs });
  return watch(context, current, patience.waitUntilMs, isSettled);
}

async function watch(context: Context, known: Order, untilMs: number, done: (order: Order) => boolean): Promise<Order> {
  let order = known;
  const polls = pollUntil(context.clock, untilMs);
  while (!done(order) && !(await polls.next()).done) order = await requireOrder(context, order.id);
  return order;
}
