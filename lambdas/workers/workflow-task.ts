import { type Account, requireAccount } from '../accounts/account.ts';
import { isBatchSettled, isUrgent } from '../domain/batch.ts';
import type { Context } from '../domain/context.ts';
import { acceptedAtMs, accountIdOf, type Id, requirePublicId } from '../domain/id.ts';
import { awaitsSend, isExit, isSettled, type Operation, pausedUntilMsOf } from '../domain/operation.ts';
import { isOver, type Run } from '../domain/workflows.ts';
import { advanceBatch } from '../orders/send/advance-batch.ts';
import { reconcile } from '../orders/send/reconcile.ts';
import { sendWhenReady } from '../orders/send/send.ts';
import { requireBatch } from '../orders/store/batch-store.ts';
import { interrupted, logFields } from '../orders/store/log-fields.ts';
import { requireOperation } from '../orders/store/operation-store.ts';
import {
  GENERATION_MS,
  MAX_CHECK_INTERVAL_MS,
  MAX_EXIT_PAUSE_MS,
  RESEND_WITHIN_MS,
  SECOND_MS,
} from '../platform/timing.ts';
import { redeliver } from './webhooks/deliver.ts';

export interface Task extends Run {
  task: 'route' | 'reconcile';
}

/** What the state machine does next. On `handover` it ends, and the sweep's next generation carries on. */
export interface Progression extends Run {
  next: Task['task'] | 'settled' | 'handover';
  waitSeconds: number;
}

/** Absent when there is nothing more to do. */
type FollowUp = { task: Task['task']; atMs: number } | undefined;

/** Safe to run twice, late, or beside any other writer: the stored state decides what happens. */
export async function runTask(context: Context, { task, ...run }: Task): Promise<Progression> {
  const followUp = await work(context, run.operationId, task);
  if (!followUp) return { ...run, next: 'settled', waitSeconds: 0 };

  const nowMs = context.clock.nowMs();
  const waitMs = Math.min(followUp.atMs - nowMs, MAX_CHECK_INTERVAL_MS);
  return {
    ...run,
    next: isOver(run, nowMs) ? 'handover' : followUp.task,
    waitSeconds: Math.max(1, Math.ceil(waitMs / SECOND_MS)),
  };
}

function work(context: Context, subject: string, task: Task['task']): Promise<FollowUp> {
  const { prefix, id } = requirePublicId(subject);
  if (prefix === 'dlv') return deliveryTask(context, id);
  return prefix === 'bat' ? batchTask(context, id) : operationTask(context, id, task);
}

async function operationTask(context: Context, id: Id, task: Task['task']): Promise<FollowUp> {
  const known = await requireOperation(context, id);
  if (isSettled(known)) return undefined;
  const account = await requireAccount(context, known.orgId, accountIdOf(id));
  const operation = await (task === 'route' ? sendWhenReady : reconcile)({ context, account }, known).catch(
    interrupted(context, known),
  );
  context.log.info(task, logFields(operation));
  const nowMs = context.clock.nowMs();
  // It has just been proven absent, and has waited long enough.
  if (task === 'reconcile' && operation.progress.state === 'queued') return { task: 'route', atMs: nowMs };
  return followUpFor(operation, account, nowMs);
}

/** Backs off as the operation ages, but never sleeps through the moment at which it could settle. */
export function followUpFor(operation: Operation, account: Account, nowMs: number): FollowUp {
  const { id, progress, sendByMs = Infinity } = operation;
  const backoffAtMs = nowMs + (nowMs - acceptedAtMs(id)) / 2;
  if (awaitsSend(operation, nowMs)) {
    const isPressing = isExit(operation) || operation.lapsesAtMs !== undefined;
    const soonestMs = isPressing ? Math.min(backoffAtMs, nowMs + MAX_EXIT_PAUSE_MS) : backoffAtMs;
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

/** An unknown leg has a workflow of its own; the batch's lasts while any leg may still need sending. */
async function batchTask(context: Context, id: Id): Promise<FollowUp> {
  const { notBeforeMs, ...state } = await advanceBatch(context, await requireBatch(context, id));
  if (isBatchSettled(state)) return undefined;
  const nowMs = context.clock.nowMs();
  const ageMs = nowMs - acceptedAtMs(id);
  const awaitsVenue = state.legs.some((leg) => leg.progress.state === 'queued' && pausedUntilMsOf(leg) <= nowMs);
  const isPressing = isUrgent(state.batch) && (ageMs < RESEND_WITHIN_MS || awaitsVenue);
  const pauseMs = Math.min(ageMs / 10, isPressing ? MAX_EXIT_PAUSE_MS : Infinity);
  return { task: 'route', atMs: Math.max(notBeforeMs, nowMs + pauseMs) };
}

/** It does not sit out a long pause. The sweep starts another execution when the delivery is due. */
async function deliveryTask(context: Context, id: Id): Promise<FollowUp> {
  const atMs = await redeliver(context, id);
  return atMs === undefined || atMs > context.clock.nowMs() + GENERATION_MS ? undefined : { task: 'route', atMs };
}
