import type { Account } from '../../../accounts/account.ts';
import { readCredential } from '../../../accounts/credentials/credential.ts';
import { rejected } from '../../../domain/conclusion.ts';
import type { Context } from '../../../domain/context.ts';
import { isOrder, type Operation, type Order } from '../../../domain/operation.ts';
import type { OperationEvent } from '../../../domain/transition.ts';
import type { Write } from '../../../platform/table.ts';
import { LIMIT_READING_REUSE_MS } from '../../../platform/timing.ts';
import { type Readiness, WAITING } from '../../send/instructions/handler.ts';
import type { Job } from '../../send/job.ts';
import { stopsOver } from '../../send/queue-stop.ts';
import { readBatch } from '../../store/batch-store.ts';
import { readReplacement } from '../../store/last-change.ts';
import { advanced, applyEvents, operationWrite } from '../../store/operation-store.ts';
import { type Demand, demandOfAmendment, demandOfLooserStop, demandOfOrder } from './demand.ts';
import { type Holder, holdersOf, keyHolder } from './holder.ts';
import { limitIn, ruleOn } from './ruling.ts';

/** A queued operation is judged once more when it is about to go, and reserves along with its attempt. */

type Ready = Readiness & { kind: 'ready' };

/** The key that asked for the operation. An exit comes under no cumulative limit, so for one it is not read. */
export async function readKeyHolder(
  context: Context,
  { orgId, by, instruction }: Operation,
): Promise<Holder | undefined> {
  const isPlainExit = instruction.kind === 'close' || (instruction.kind === 'cancel' && !instruction.forReplacement);
  if (isPlainExit || by.credentialId === undefined) return undefined;
  const credential = await readCredential(context, orgId, by.credentialId);
  return credential && keyHolder(credential.id, credential.grant);
}

/**
 * `ready` with its reservation, or why it may not go. It waits if a limit cannot be evaluated until the venue answers,
 * and an order waits for room that is about to come free, as when an alert follows a close.
 */
export async function withinLimits(
  context: Context,
  { account, key }: { account: Account; key: Holder | undefined },
  operation: Operation,
  ready: Ready,
): Promise<Readiness> {
  const holders = holdersOf(account, key);
  const job = { context, account, hurried: true };
  const demand = holders.length > 0 && (await demandOf(job, holders, operation, ready));
  if (!demand) return ready;
  const { refusals, writes, isSettling } = await ruleOn(context, [demand], 'send');
  const [refusal] = refusals;
  if (!refusal) return ready.command.kind === 'cancel' ? ready : { ...ready, reservation: writes([operation.id]) };
  const limit = limitIn(refusal);
  const mayYetFit =
    limit?.name === 'maxPosition' && isOrder(operation) && (isSettling(demand) || (await followsExit(job, operation)));
  return limit && !mayYetFit ? rejected('limit_exceeded', `It was not sent. ${refusal.detail}`) : WAITING;
}

/** Its symbol is being liquidated, or was a moment ago. The count may have been made before that had any close. */
async function followsExit(job: Job, order: Order): Promise<boolean> {
  const { context } = job;
  const batches = await Promise.all((await stopsOver(job, order)).map(({ id }) => readBatch(context, id)));
  const sinceMs = context.clock.nowMs() - LIMIT_READING_REUSE_MS;
  return batches.some((batch) => batch?.liquidation && (batch.liquidation.endedAtMs ?? Infinity) > sinceMs);
}

async function demandOf(job: Job, holders: Holder[], operation: Operation, ready: Ready): Promise<Demand | undefined> {
  const { command, instruction = operation.instruction } = ready;
  // By now the quantity of a replacement leaves out what the old order filled.
  if (instruction.kind === 'place') return { ...demandOfOrder(job, holders, instruction), supersedes: undefined };
  if (instruction.kind === 'amend' && command.kind === 'amend') {
    const current = command.current.terms ?? {};
    return (
      (await demandOfAmendment(job, holders, instruction, current)) ??
      demandOfLooserStop(job, holders, instruction, current)
    );
  }
  // Alone, the cancel of a replacement would take away an order that was meant to stay. So it is judged as its new order.
  const isFirstCancel =
    instruction.kind === 'cancel' && instruction.forReplacement && operation.progress.state === 'queued';
  const replacement = isFirstCancel ? await readReplacement(job.context, operation) : undefined;
  return isOrder(replacement) && replacement.progress.state === 'queued'
    ? demandOfOrder(job, holders, replacement.instruction)
    : undefined;
}

/**
 * As `applyEvents` for an attempt, but in one transaction with its reservation. If others have taken the room meanwhile,
 * the operation stays queued, and is left to its workflow to be judged again.
 */
export async function attemptReserving(
  context: Context,
  known: Operation,
  events: OperationEvent[],
  reservation: Write[] = [],
): Promise<Operation> {
  if (reservation.length === 0) return applyEvents(context, known, ...events);
  const next = advanced(known, events, context.clock.nowMs());
  const result =
    next.progress.state === 'sending'
      ? await context.table.write<Operation>(operationWrite(context, next, known), ...reservation)
      : undefined;
  if (result?.written) return next;
  // After a lost reply, what is stored is this very attempt.
  const current = (result?.index === 0 && result.current) || known;
  return applyEvents(context, current, { type: 'tick' }, { type: 'release' });
}
