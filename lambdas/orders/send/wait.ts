import type { Account } from '../../accounts/account.ts';
import { awaitsReview, isBatch, isBatchSettled, isUrgent, type Submission } from '../../domain/batch.ts';
import { rejected } from '../../domain/conclusion.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { isSettled, type Operation } from '../../domain/operation.ts';
import { pollUntil } from '../../platform/clock.ts';
import { DEFAULT_VENUE_TIMEOUT_MS, WORKFLOW_START_MS } from '../../platform/timing.ts';
import type { TradingCall } from '../accept/trading-request.ts';
import { readLegs, requireBatch } from '../store/batch-store.ts';
import { applyEvents, requireOperation } from '../store/operation-store.ts';
import { lacksFills } from './send.ts';

/** Stays for as long as the caller has asked to. `isFirst` says that this request committed the submission. */
export async function waitForOutcome(
  context: Context,
  call: TradingCall,
  submission: Submission,
  { isFirst, account }: { isFirst: boolean; account?: Account },
): Promise<Submission> {
  const { inline, respondAsync, waitUntilMs, sendsNowOrNever } = call;
  let current = submission;

  // Waiting for the workflow's first attempt gives callers the same answers in both routing modes.
  const queuesByDesign = isBatch(current) && !isUrgent(current.batch);
  if (sendsNowOrNever || (isFirst && !respondAsync && !queuesByDesign)) {
    const untilMs = stopAtMs(context, (account?.venue.timeoutMs ?? DEFAULT_VENUE_TIMEOUT_MS) + WORKFLOW_START_MS);
    const tried = isFirst && inline;
    const awaited = (operation: Operation): boolean =>
      operation.progress.state === 'sending' ||
      (!tried && operation.progress.state === 'queued' && !operation.attemptedAtMs) ||
      (!tried && isFirst && lacksFills(operation.report) && operation.report?.venueStatus === undefined);
    const isUnreviewed = (one: Submission): boolean =>
      !tried && legsOf(one).every(isSettled) && !isSubmissionSettled(one);
    current = await watch(context, current, untilMs, (one) => legsOf(one).some(awaited) || isUnreviewed(one));
  }
  current = await watch(context, current, waitUntilMs, (one) => !isSubmissionSettled(one));
  return sendsNowOrNever ? withdrawUnsent(context, current) : current;
}

const legsOf = (submission: Submission): Operation[] => (isBatch(submission) ? submission.legs : [submission]);

const isSubmissionSettled = (submission: Submission): boolean =>
  isBatch(submission) ? isBatchSettled(submission) : isSettled(submission);

async function watch(
  context: Context,
  known: Submission,
  untilMs: number,
  isAwaited: (submission: Submission) => boolean,
): Promise<Submission> {
  let submission = known;
  const polls = pollUntil(context.clock, untilMs);
  while (isAwaited(submission) && !(await polls.next()).done) {
    if (!isBatch(submission)) submission = await requireOperation(context, submission.id);
    // A liquidation can gain legs.
    else
      submission = await readLegs(
        context,
        awaitsReview(submission.batch) ? await requireBatch(context, submission.batch.id) : submission.batch,
      );
  }
  return submission;
}

async function withdrawUnsent(context: Context, submission: Submission): Promise<Submission> {
  const withdraw = async (operation: Operation): Promise<Operation> => {
    // A cancel is wanted however late it comes.
    if (operation.instruction.kind === 'cancel') return operation;
    const conclusion = rejected('not_sent', `It could not be sent. ${operation.verdict?.message ?? ''}`.trim());
    return applyEvents(context, operation, { type: 'withdraw', conclusion });
  };
  return isBatch(submission)
    ? { batch: submission.batch, legs: await Promise.all(submission.legs.map(withdraw)) }
    : withdraw(submission);
}
