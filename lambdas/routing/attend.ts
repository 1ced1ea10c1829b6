import { type Account, requireAccount } from '../accounts/account.ts';
import { pollUntil } from '../core/clock.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { DEFAULT_VENUE_TIMEOUT_MS, WORKFLOW_START_MS } from '../core/timing.ts';
import { awaitsReview, type BatchState, isBatch, isBatchSettled, isUrgent, type Trade } from '../model/batch.ts';
import { rejected } from '../model/conclusion.ts';
import { accountIdOf } from '../model/id.ts';
import { isSettled, type Operation } from '../model/operation.ts';
import { ensureLegs, leaveToWorkflow, readLegs, requireBatch } from '../operations/batch-store.ts';
import { interrupted } from '../operations/log-fields.ts';
import { applyEvents, requireOperation } from '../operations/operation-store.ts';
import { advanceBatch } from './advance-batch.ts';
import { conductOf } from './conduct/index.ts';
import type { Job } from './job.ts';
import { reconcile } from './reconcile.ts';
import { lacksFills, route, send } from './send.ts';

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
      (!tried && operation.progress.state === 'queued' && !operation.attemptedAtMs) ||
      (!tried && attendance.first && lacksFills(operation.report) && operation.report?.venueStatus === undefined);
    const isUnreviewed = (one: Trade): boolean => !tried && legsOf(one).every(isSettled) && !isTradeSettled(one);
    current = await watch(context, current, untilMs, (one) => legsOf(one).some(awaited) || isUnreviewed(one));
  }
  current = await watch(context, current, waitUntilMs, (one) => !isTradeSettled(one));
  return sendsNowOrNever ? withdrawUnsent(context, current) : current;
}

const legsOf = (trade: Trade): Operation[] => (isBatch(trade) ? trade.legs : [trade]);

const isTradeSettled = (trade: Trade): boolean => (isBatch(trade) ? isBatchSettled(trade) : isSettled(trade));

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
  if (isUrgent(batch) && !isBatchSettled(state)) await leaveToWorkflow(context, batch);
  return state;
}

async function watch(
  context: Context,
  known: Trade,
  untilMs: number,
  isAwaited: (trade: Trade) => boolean,
): Promise<Trade> {
  let trade = known;
  const polls = pollUntil(context.clock, untilMs);
  while (isAwaited(trade) && !(await polls.next()).done) {
    if (!isBatch(trade)) trade = await requireOperation(context, trade.id);
    // A liquidation can gain legs.
    else
      trade = await readLegs(
        context,
        awaitsReview(trade.batch) ? await requireBatch(context, trade.batch.id) : trade.batch,
      );
  }
  return trade;
}

async function withdrawUnsent(context: Context, trade: Trade): Promise<Trade> {
  const withdraw = async (operation: Operation): Promise<Operation> => {
    // A cancel is wanted however late it comes.
    if (operation.instruction.kind === 'cancel') return operation;
    const conclusion = rejected('not_sent', `It could not be sent. ${operation.verdict?.message ?? ''}`.trim());
    return applyEvents(context, operation, { type: 'withdraw', conclusion });
  };
  return isBatch(trade) ? { batch: trade.batch, legs: await Promise.all(trade.legs.map(withdraw)) } : withdraw(trade);
}
