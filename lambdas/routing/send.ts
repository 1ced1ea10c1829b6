import type { Account } from '../accounts/account.ts';
import { endpointsOf } from '../accounts/connection.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { newToken } from '../core/ids.ts';
import { CLOCK_SKEW_MS, CONFIRM_PAUSES_MS, MIN_SEND_WINDOW_MS } from '../core/timing.ts';
import { refOf } from '../model/id.ts';
import { type Attempt, isOrder, type Operation } from '../model/operation.ts';
import type { OperationEvent } from '../model/transition.ts';
import { applyEvents, requireOperation } from '../operations/operation-store.ts';
import type { Command, SendResult } from '../venues/venue.ts';
import type { Readiness } from './conduct/conduct.ts';
import { conductOf } from './conduct/index.ts';
import { beginLookup, type Job } from './job.ts';
import { recheck } from './recheck.ts';

const TICK: OperationEvent = { type: 'tick' };
const RELEASE: OperationEvent = { type: 'release' };

export function newAttempt({ random, deadlineMs }: Context, account: Account): Attempt {
  const quietUntilMs = deadlineMs + account.venue.settleAfterMs + CLOCK_SKEW_MS;
  return { token: newToken(random), deadlineMs, quietUntilMs };
}

/** Sends a queued operation if it is ready and this invocation wins the right to. Returns it as it then is. */
export async function route(job: Job, known: Operation): Promise<Operation> {
  const { context, account } = job;
  // A replacement takes its cancel along, rather than wait for that one's own workflow.
  const cancelId = isOrder(known) ? known.instruction.replaces?.cancelId : undefined;
  if (cancelId && known.progress.state === 'queued') await route(job, await requireOperation(context, cancelId));

  const queued = await applyEvents(context, known, TICK);
  if (queued.progress.state !== 'queued') return queued;
  const readiness = await prepare({ ...job, hurried: true }, queued);
  if (readiness.kind === 'waiting') return applyEvents(context, queued, TICK, RELEASE);
  if (readiness.kind === 'concluded') return applyEvents(context, queued, { type: 'withdraw', conclusion: readiness });

  const attempt = newAttempt(context, account);
  const { command, instruction = queued.instruction } = readiness;
  const operation = await applyEvents(context, queued, { type: 'attempt', attempt, instruction }, TICK);
  const won = operation.progress.state === 'sending' && operation.progress.attempt.token === attempt.token;
  if (!won && operation.attemptedAtMs !== queued.attemptedAtMs) context.measure('DuplicateSendsStopped');
  if (!won) return operation;
  const sent = await send(job, operation, command, attempt.token);
  return sent.partDone && !queued.partDone ? route(job, sent) : sent;
}

async function prepare(job: Job, operation: Operation): Promise<Readiness> {
  const readiness = (await recheck(job, operation)) ?? (await conductOf(operation).prepare(job, operation));
  if (readiness.kind !== 'ready' || readiness.command.kind !== 'amend') return readiness;
  // Whether an amendment tightens a stop-loss or loosens it shows only beside the levels that have just been read.
  return (await recheck(job, operation, readiness.command)) ?? readiness;
}

/** The one place from which anything leaves. Only the invocation that stored `token` may call it, and only once. */
export async function send(patient: Job, operation: Operation, command: Command, token: string): Promise<Operation> {
  const job = { ...patient, hurried: true };
  const result = await sendInTime(job, operation, command);
  const answered = result.kind !== 'unclear' && result.kind !== 'not_sent';
  const review = answered ? await conductOf(operation).review?.(job, operation, result) : undefined;
  const lookups = isIncomplete(result) ? [await confirm(job, operation, result)] : [];
  return applyEvents(job.context, operation, { type: 'sent', token, result, review }, ...lookups, TICK);
}

async function sendInTime(
  { context, account }: Job,
  { id, sendByMs = Infinity }: Operation,
  command: Command,
): Promise<SendResult> {
  const untilMs = stopAtMs(context);
  let result: SendResult = { kind: 'not_sent', verdict: { message: 'The attempt ran out of time before sending.' } };
  // A second address is tried only with proof that the request never reached the first.
  for (const venue of endpointsOf(context, account)) {
    // Checked here, after the write of `sending`, because that write may have taken any time at all.
    const nowMs = context.clock.nowMs();
    if (result.kind !== 'not_sent' || nowMs >= sendByMs || untilMs - nowMs < MIN_SEND_WINDOW_MS) break;
    result = await venue.send(refOf(id), command, untilMs);
  }
  return result;
}

function isIncomplete(result: SendResult): boolean {
  if (result.kind !== 'accepted' || !result.report) return result.kind === 'unclear';
  return result.report.status !== 'filled' && result.report.filledQuantity === undefined;
}

/** One lookup, or a few in quick succession where the venue has said that the effect is on its way. */
async function confirm(job: Job, operation: Operation, result: SendResult): Promise<OperationEvent> {
  const eventFor = beginLookup(job);
  const { observe } = conductOf(operation);
  const told = result.kind === 'accepted' ? { ...operation, report: result.report } : operation;
  let finding = await observe(job, told);
  for (const pauseMs of result.kind === 'unclear' && result.provisional ? CONFIRM_PAUSES_MS : []) {
    if (finding.kind !== 'undecided' && finding.kind !== 'absent') break;
    await job.context.clock.sleep(pauseMs);
    finding = await observe(job, operation);
  }
  return eventFor(operation, finding);
}
