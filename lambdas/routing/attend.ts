import { type Account, requireAccount } from '../accounts/account.ts';
import { pollUntil } from '../core/clock.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { DEFAULT_VENUE_TIMEOUT_MS, WORKFLOW_START_MS } from '../core/timing.ts';
import { type BatchState, isBatch, isUrgent, type Trade } from '../model/batch.ts';
import { rejected } from '../model/conclusion.ts';
import { accountIdOf } from '../model/id.ts';
import { isSettled, type Operation } from '../model/operation.ts';
import { ensureLegs, leaveToWorkflow, readLegs } from '../operations/batch-store.ts';
import { interrupted } from '../operations/log-fields.ts';
import { applyEvents, requireOperation } from '../operations/operation-store.ts';
import { advanceBatch } from './advance-batch.ts';
import { conductOf } from './conduct/index.ts';
import type { Job } from './job.ts';
import { reconcile } from './reconcile.ts';
import { route, send } from './send.ts';

/** What a request does for the trade that it has committed or found, before it answers. */
export interface Attendance {
  /** This request committed it. A replay sends nothing, whatever it finds. */
  first: boolean;
  /** It makes the first attempt itself. */
  inline: boolean;
  /** `Prefer: respond-async`: it does not stay even for the workflow's first attempt. */
  respondAsync: boolean;
  /** `Prefer: wait`: it stays until then for the trade to settle. */
  waitUntilMs: number;
  /** Its protocol has no word for "pending", so what is still unsent is withdrawn. */
  sendsNowOrNever?: boolean;
  account?: Account;
}

export async function attend(context: Context, trade: Trade, attendance: Attendance): Promise<Trade> {
  const { account, waitUntilMs, sendsNowOrNever } = attendance;
  let current = isBatch(trade)
    ? await attendBatch(context, trade, attendance)
    : await attendOperation(
        {
          context,
          account: account ?? (await requireAccount(context, trade.orgId, accountIdOf(trade.id))),
          hurried: true,
        },
        trade,
        attendance,
      ).catch(interrupted(context, trade));

  // Waiting for the workflow's first attempt gives callers the same answers in both routing modes.
  const queuesByDesign = isBatch(current) && !isUrgent(current.batch);
  if (sendsNowOrNever || (attendance.first && !attendance.respondAsync && !queuesByDesign)) {
    const untilMs = stopAtMs(context, (account?.venue.timeoutMs ?? DEFAULT_VENUE_TIMEOUT_MS) + WORKFLOW_START_MS);
    const tried = attendance.first && attendance.inline;
    const awaited = (operation: Operation): boolean =>
      operation.progress.state === 'sending' ||
      (!tried && operation.progress.state === 'queued' && !operation.attemptedAtMs);
    current = await watch(context, current, untilMs, awaited);
  }
  current = await watch(context, current, waitUntilMs, (operation) => !isSettled(operation));
  return sendsNowOrNever ? withdrawUnsent(context, current) : current;
}

async function attendOperation(job: Job, operation: Operation, { first, inline }: Attendance): Promise<Operation> {
  if (!first) return reconcile(job, operation);
  if (operation.progress.state !== 'sending') return inline ? route(job, operation) : operation;

  const readiness = await conductOf(operation).prepare(job, operation);
  if (readiness.kind !== 'ready') throw new Error('Only what is ready at once may be committed as sending');
  return send(job, operation, readiness.command, operation.progress.attempt.token);
}

async function attendBatch(
  context: Context,
  { batch }: BatchState,
  { first, inline }: Attendance,
): Promise<BatchState> {
  const state = await (first && inline && isUrgent(batch) ? advanceBatch : ensureLegs)(context, batch);
  if (isUrgent(batch) && !state.legs.every(isSettled)) await leaveToWorkflow(context, batch);
  return state;
}

async function watch(
  context: Context,
  known: Trade,
  untilMs: number,
  awaited: (operation: Operation) => boolean,
): Promise<Trade> {
  let trade = known;
  const polls = pollUntil(context.clock, untilMs);
  while ((isBatch(trade) ? trade.legs : [trade]).some(awaited) && !(await polls.next()).done) {
    trade = isBatch(trade) ? await readLegs(context, trade.batch) : await requireOperation(context, trade.id);
  }
  return trade;
}

async function withdrawUnsent(context: Context, trade: Trade): Promise<Trade> {
  const withdraw = (operation: Operation): Promise<Operation> => {
    const conclusion = rejected('not_sent', `It could not be sent. ${operation.verdict?.message ?? ''}`.trim());
    return applyEvents(context, operation, { type: 'withdraw', conclusion });
  };
  return isBatch(trade) ? { batch: trade.batch, legs: await Promise.all(trade.legs.map(withdraw)) } : withdraw(trade);
}
