import { type Account, requireAccount } from '../accounts/account.ts';
import type { Context } from '../core/context.ts';
import { MAX_CHECK_INTERVAL_MS, SECOND_MS } from '../core/timing.ts';
import { isSettled, type Order } from '../orders/order.ts';
import { acceptedAtMs, accountIdOf, parsePublicId } from '../orders/order-id.ts';
import { logFields, requireOrder } from '../orders/order-store.ts';
import { reconcile } from './reconcile.ts';
import { route } from './send.ts';
import { generationEndsAtMs, type Run } from './workflows.ts';

export interface Task extends Run {
  task: 'route' | 'reconcile';
}

/** What the state machine does next. On `handover` it ends, and the sweep's next generation carries on. */
export interface Progression extends Run {
  next: Task['task'] | 'settled' | 'handover';
  waitSeconds: number;
}

/** Safe to run twice, late, or beside any other writer: the order's own state decides what happens. */
export async function runTask(context: Context, { task, operationId, generation }: Task): Promise<Progression> {
  const id = parsePublicId('op', operationId);
  if (!id) throw new Error(`"${operationId}" is not an operation id`);
  const known = await requireOrder(context, id);
  if (isSettled(known)) return { operationId, generation, next: 'settled', waitSeconds: 0 };

  const account = await requireAccount(context, known.orgId, accountIdOf(id));
  const order = await (task === 'route' ? route : reconcile)(context, account, known);
  context.log.info(task, { ...logFields(order), generation });
  if (isSettled(order)) return { operationId, generation, next: 'settled', waitSeconds: 0 };

  const nowMs = context.clock.nowMs();
  const waitSeconds = Math.max(1, Math.ceil((nextCheckAtMs(order, account, nowMs) - nowMs) / SECOND_MS));
  if (nowMs >= generationEndsAtMs(id, generation)) return { operationId, generation, next: 'handover', waitSeconds };
  return { operationId, generation, next: order.progress.state === 'queued' ? 'route' : 'reconcile', waitSeconds };
}

/** Backs off as the operation ages, but never sleeps through the moment at which it could settle. */
export function nextCheckAtMs({ id, progress, sendByMs }: Order, account: Account, nowMs: number): number {
  const backoffAtMs = nowMs + Math.min((nowMs - acceptedAtMs(id)) / 2, MAX_CHECK_INTERVAL_MS);
  const soonerAt = (momentMs: number): number => (momentMs > nowMs ? Math.min(momentMs, backoffAtMs) : backoffAtMs);
  switch (progress.state) {
    case 'queued':
      return Math.min(Math.max(backoffAtMs, progress.notBeforeMs ?? 0), sendByMs, nowMs + MAX_CHECK_INTERVAL_MS);
    case 'sending':
      return soonerAt(progress.attempt.deadlineMs);
    case 'unknown':
      return soonerAt(
        progress.absentAtMs === undefined
          ? progress.attempt.quietUntilMs
          : progress.absentAtMs + account.venue.settleAfterMs,
      );
    case 'applied':
    case 'rejected':
      return nowMs;
  }
}
