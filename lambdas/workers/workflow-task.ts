import { requireAccount } from '../accounts/account.ts';
import { isBatchSettled, isUrgent } from '../domain/batch.ts';
import type { Context } from '../domain/context.ts';
import { acceptedAtMs, accountIdOf, type Id, requirePublicId } from '../domain/id.ts';
import { getsOut, isSettled, pausedUntilMsOf } from '../domain/operation.ts';
import { isOfAccount, isOver, type Run } from '../domain/workflows.ts';
import { advanceBatch } from '../orders/send/advance-batch.ts';
import { metered } from '../orders/send/meter.ts';
import { sendWhenReady } from '../orders/send/send.ts';
import { requireBatch } from '../orders/store/batch-store.ts';
import { interrupted, logFields } from '../orders/store/log-fields.ts';
import { applyEvents, requireOperation } from '../orders/store/operation-store.ts';
import { MAX_CHECK_INTERVAL_MS, MAX_EXIT_PAUSE_MS, RESEND_WITHIN_MS, SECOND_MS } from '../platform/timing.ts';
import { type FollowUp, followUpFor } from './follow-up.ts';
import { isShared, join, lead, readReconciler } from './reconciler.ts';

export interface Task extends Run {
  task: 'route' | 'reconcile';
}

/** What the state machine does next. On `handover` it ends, and the sweep's next generation carries on. */
export interface Progression extends Run {
  next: Task['task'] | 'settled' | 'handover';
  waitSeconds: number;
}

/** Safe to run twice, late, or beside any other writer: the stored state decides what happens. */
export async function runTask(context: Context, { task, ...run }: Task): Promise<Progression> {
  const followUp = await work(context, run, task);
  if (!followUp) return { ...run, next: 'settled', waitSeconds: 0 };

  const nowMs = context.clock.nowMs();
  const waitMs = Math.min(followUp.atMs - nowMs, MAX_CHECK_INTERVAL_MS);
  return {
    ...run,
    next: isOver(run, nowMs) ? 'handover' : followUp.task,
    waitSeconds: Math.max(1, Math.ceil(waitMs / SECOND_MS)),
  };
}

async function work(context: Context, run: Run, task: Task['task']): Promise<FollowUp> {
  if (isOfAccount(run)) {
    const reconciler = await readReconciler(context, run.operationId);
    // The sweep started it to take over.
    const leads = reconciler && (task === 'route' || reconciler.leader === run.operationId);
    return leads ? lead(context, run, run.operationId, reconciler) : undefined;
  }
  const { prefix, id } = requirePublicId(run.operationId);
  if (prefix === 'bat') return batchTask(context, id);
  // An execution that was retrying a webhook when the stack was upgraded leaves that to the watcher.
  return prefix === 'dlv' ? undefined : operationTask(context, run, id, task);
}

async function operationTask(context: Context, run: Run, id: Id, task: Task['task']): Promise<FollowUp> {
  const accountId = accountIdOf(id);
  const [known, reconciler] = await Promise.all([
    requireOperation(context, id),
    task === 'reconcile' ? readReconciler(context, accountId) : undefined,
  ]);
  if (reconciler?.leader === run.operationId) return lead(context, run, accountId, reconciler);
  if (isSettled(known)) return undefined;

  const account = await requireAccount(context, known.orgId, accountId);
  const isDown = account.connection?.isDown === true;
  // An exit that has been tried, at a venue that is down, takes its turn with the others.
  const sends =
    task === 'route' && !(isShared(known, account, context.clock.nowMs()) && known.attemptedAtMs !== undefined);
  const job = isDown ? metered({ context, account }, 'exit', Infinity) : { context, account };
  const operation = await (sends ? sendWhenReady(job, known) : applyEvents(context, known, { type: 'tick' })).catch(
    interrupted(context, known),
  );
  if (task === 'route') context.log.info(task, logFields(operation));
  const nowMs = context.clock.nowMs();
  if (isShared(operation, account, nowMs)) return join(context, run, operation, account);
  // It has just been proven absent, and has waited long enough.
  if (task === 'reconcile' && operation.progress.state === 'queued') return { task: 'route', atMs: nowMs };
  return followUpFor(operation, account, nowMs);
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
  // Orders that wait for one account's rate limit must not put off the next try of an exit that was listed with them.
  const exits = state.legs.filter((leg) => leg.listed && getsOut(leg) && leg.progress.state === 'queued');
  const dueAtMs = Math.min(notBeforeMs, ...exits.map(pausedUntilMsOf));
  return { task: 'route', atMs: Math.max(dueAtMs, nowMs + pauseMs) };
}
