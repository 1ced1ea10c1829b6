import { type Account, requireAccount } from '../accounts/account.ts';
import { probe } from '../accounts/breaker.ts';
import { type Context, stopAtMs } from '../domain/context.ts';
import { acceptedAtMs, accountIdOf, type Id, serialOf } from '../domain/id.ts';
import {
  awaitsSend,
  carriesRef,
  getsOut,
  isExit,
  isSettled,
  type Operation,
  pausedUntilMsOf,
} from '../domain/operation.ts';
import { endsAtMs, type Run } from '../domain/workflows.ts';
import type { Job } from '../orders/send/job.ts';
import { lookUpAll, MAX_LOGGED } from '../orders/send/lookup.ts';
import { metered } from '../orders/send/meter.ts';
import { reconcile } from '../orders/send/reconcile.ts';
import { sendWhenReady } from '../orders/send/send.ts';
import { interrupted, logFields } from '../orders/store/log-fields.ts';
import { readOperation } from '../orders/store/operation-store.ts';
import { concurrently } from '../platform/concurrently.ts';
import { layout } from '../platform/layout.ts';
import { collect, type Write, withPrefix } from '../platform/table.ts';
import { GENERATION_MS, MAX_CHECK_INTERVAL_MS, MAX_EXIT_PAUSE_MS, SECOND_MS } from '../platform/timing.ts';
import { type FollowUp, followUpFor } from './follow-up.ts';

/**
 * The unknowns of one account share one execution and one lookup, and so do its exits while its venue is down. An
 * operation's own execution puts it on the account's waiting list. That execution then ends, unless no other is due to
 * wake sooner, in which case it leads: it works for the whole list.
 */

/** What an operation on the list is waiting for. Stored format. */
export interface Waiting {
  id: Id;
  needs: 'lookup' | 'exit' | 'send';
}

/** Stored format. */
export interface Reconciler {
  version: number;
  orgId: string;
  /** The subject of the leading execution, and when that execution ends. */
  leader: string;
  endsAtMs: number;
  /** When the leader wakes. Absent while it is at work, and once the list is empty. */
  wakeAtMs?: number;
  /** A leader that has not written again by then has died. */
  expectedByMs: number;
  /** When the next lookup is wanted, and the earliest that it may be made. */
  lookAtMs?: number;
  notBeforeMs: number;
}

const MAX_RACES = 16;
const SENDS_AT_ONCE = 8;
/** Between two lookups for several unknowns, and after one that failed. */
const [MAX_GAP_MS, MAX_FAILED_GAP_MS] = [10 * SECOND_MS, 15 * SECOND_MS];
/** Step Functions retries a task that fails. */
const TASK_SLACK_MS = 30 * SECOND_MS;

export const readReconciler = ({ table }: Context, accountId: string): Promise<Reconciler | undefined> =>
  table.get(layout.reconciler(accountId));

export const waitingList = ({ table }: Context, accountId: string): Promise<Waiting[]> =>
  collect(table.query(withPrefix(layout.waiting(accountId, ''))));

export const needsLookup = (operation: Operation, nowMs: number): boolean =>
  operation.progress.state === 'unknown' && !awaitsSend(operation, nowMs);

/** It has been unknown for so long that the sweep's lookup, once a minute, is enough. That costs no state transitions. */
export const isLeftToSweep = (operation: Operation, nowMs: number): boolean =>
  operation.progress.state === 'unknown' &&
  needsLookup(operation, nowMs) &&
  operation.progress.absentAtMs === undefined &&
  nowMs > operation.progress.attempt.quietUntilMs + GENERATION_MS;

export const isShared = (operation: Operation, { connection }: Account, nowMs: number): boolean =>
  needsLookup(operation, nowMs) || (connection?.isDown === true && isExit(operation) && awaitsSend(operation, nowMs));

function waitingWrite(operation: Operation, nowMs: number): Write & { needs?: Waiting['needs'] } {
  const { id } = operation;
  const key = layout.waiting(accountIdOf(id), serialOf(id));
  if (isSettled(operation) || isLeftToSweep(operation, nowMs)) return { action: 'delete', key };
  const needs = needsLookup(operation, nowMs) ? 'lookup' : isExit(operation) ? 'exit' : 'send';
  return { action: 'put', key, item: { id, needs }, needs };
}

/** Puts the operation on the list. Gives a follow-up only if this execution is now the leader. */
export async function join(context: Context, run: Run, operation: Operation, account: Account): Promise<FollowUp> {
  const nowMs = context.clock.nowMs();
  const { needs, ...write } = waitingWrite(operation, nowMs);
  if (!needs) return undefined;
  await context.table.write(write);
  const wantedMs = Math.min(followUpFor(operation, account, nowMs)?.atMs ?? nowMs, nowMs + MAX_CHECK_INTERVAL_MS);
  const stored = await change(context, account, await readReconciler(context, account.id), (known) => {
    const atMs = needs === 'lookup' ? Math.max(wantedMs, known.notBeforeMs) : wantedMs;
    const lookAtMs = needs === 'lookup' ? Math.min(known.lookAtMs ?? Infinity, atMs) : known.lookAtMs;
    const isLed =
      known.leader !== run.operationId &&
      (known.wakeAtMs ?? Infinity) <= atMs + SECOND_MS &&
      nowMs < known.expectedByMs;
    if (!isLed) return { ...known, ...ledBy(run, atMs), lookAtMs };
    return (known.lookAtMs ?? Infinity) > (lookAtMs ?? Infinity) + SECOND_MS ? { ...known, lookAtMs } : undefined;
  });
  return followUpOf(stored, run);
}

const ledBy = (run: Run, wakeAtMs: number): Partial<Reconciler> => ({
  leader: run.operationId,
  endsAtMs: endsAtMs(run),
  wakeAtMs,
  expectedByMs: wakeAtMs + TASK_SLACK_MS,
});

const followUpOf = ({ leader, wakeAtMs }: Reconciler, run: Run): FollowUp =>
  leader === run.operationId && wakeAtMs !== undefined ? { task: 'reconcile', atMs: wakeAtMs } : undefined;

async function change(
  { table }: Context,
  { id, orgId }: Account,
  read: Reconciler | undefined,
  next: (known: Reconciler) => Reconciler | undefined,
): Promise<Reconciler> {
  let known = read ?? { version: 0, orgId, leader: '', endsAtMs: 0, expectedByMs: 0, notBeforeMs: 0 };
  for (let races = 0; races < MAX_RACES; races++) {
    const [changed, { version }] = [next(known), known];
    if (!changed) return known;
    const item = { ...changed, version: version + 1 };
    const result = await table.write<Reconciler>({
      action: 'put',
      key: layout.reconciler(id),
      item,
      if: version ? { version } : 'absent',
    });
    if (result.written) return item;
    known = result.current ?? known;
  }
  throw new Error(`The reconciler of ${id} kept changing`);
}

/** One turn of the leader. Whoever joins meanwhile finds no wake-up planned, and so takes over. */
export async function lead(context: Context, run: Run, accountId: string, read: Reconciler): Promise<FollowUp> {
  const { clock, table } = context;
  const [account, startMs] = [await requireAccount(context, read.orgId, accountId), clock.nowMs()];
  const looks = startMs >= Math.max(read.lookAtMs ?? 0, read.notBeforeMs) - SECOND_MS / 2;
  const begun = await change(context, account, read, (known) => ({
    ...known,
    ...ledBy(run, context.deadlineMs),
    wakeAtMs: undefined,
    lookAtMs: looks ? undefined : known.lookAtMs,
  }));

  const list = await waitingList(context, accountId);
  const [lookups, exits, sends] = (['lookup', 'exit', 'send'] as const).map((needs) =>
    list.filter((one) => one.needs === needs),
  ) as [Waiting[], Waiting[], Waiting[]];
  // While the venue is down, the exits take turns, and the first one that it answers lets all the others go.
  const isDown = account.connection?.isDown === true;
  const tried = [...(isDown ? exits.slice(begun.version % (exits.length || 1)).slice(0, 1) : exits), ...sends];
  const job = { context, account, hurried: exits.length > 0, optional: isDown && exits.length > 0 };
  const load = async (some: Waiting[]) =>
    (await Promise.all(some.map(({ id }) => readOperation(context, id)))).filter((one) => one !== undefined);
  const [looked, sent] = await both(
    load(looks ? lookups : []).then((operations) => lookUpUnknowns(job, operations)),
    load(tried).then((operations) => sendDue({ context, account }, operations)),
  );
  if (isDown && sent.every(({ attemptedAtMs = 0 }) => attemptedAtMs < startMs)) await probe(context, account);

  const nowMs = clock.nowMs();
  const operations = [...looked.operations, ...sent];
  const writes = operations.map((operation) => ({ id: operation.id, ...waitingWrite(operation, nowMs) }));
  const was = new Map(list.map(({ id, needs }) => [id, needs]));
  await concurrently(
    writes.filter(({ id, needs }) => needs !== was.get(id)),
    SENDS_AT_ONCE,
    ({ id: _id, needs: _needs, ...write }) => table.write(write),
  );

  const left = operations.filter((_, index) => writes[index]?.needs);
  const unknowns = left.filter((operation) => needsLookup(operation, nowMs));
  const soonest = (some: Operation[]): number =>
    some.reduce((first, one) => Math.min(first, followUpFor(one, account, nowMs)?.atMs ?? Infinity), Infinity);
  const notBeforeMs = looks ? nowMs + gapMs(account, unknowns, looked.hasFailed, nowMs) : begun.notBeforeMs;
  const lookAtMs = Math.max(soonest(unknowns), notBeforeMs);
  const untried =
    exits.length + sends.length > tried.length
      ? sent.some(isSettled)
        ? nowMs
        : startMs + MAX_EXIT_PAUSE_MS
      : Infinity;
  // One that has just been proven absent has waited long enough.
  const sendAtMs = looked.operations.some((one) => awaitsSend(one, nowMs))
    ? nowMs
    : Math.min(soonest(left.filter((one) => !unknowns.includes(one))), untried);

  const stored = await change(context, account, begun, (known) => {
    const nextLookMs = Math.min(
      known.lookAtMs ?? Infinity,
      lookAtMs,
      !looks && lookups.length > 0 ? nowMs + MAX_CHECK_INTERVAL_MS : Infinity,
    );
    const wakeAtMs = Math.min(Math.max(nextLookMs, notBeforeMs), sendAtMs);
    const times = { notBeforeMs, lookAtMs: Number.isFinite(nextLookMs) ? nextLookMs : undefined };
    const isOvertaken = known.leader !== run.operationId && (known.wakeAtMs ?? Infinity) <= wakeAtMs;
    if (isOvertaken || !Number.isFinite(wakeAtMs)) return { ...known, ...times };
    return { ...known, ...times, ...ledBy(run, Math.min(wakeAtMs, nowMs + MAX_CHECK_INTERVAL_MS)) };
  });
  return followUpOf(stored, run);
}

/** Unlike `Promise.all`, it leaves neither running when the other fails. */
async function both<A, B>(first: Promise<A>, second: Promise<B>): Promise<[A, B]> {
  await Promise.allSettled([first, second]);
  return [await first, await second];
}

/** Each unknown has moments of its own at which it could settle, and with many of them those come too thick. */
function gapMs({ venue }: Account, unknowns: Operation[], hasFailed: boolean, nowMs: number): number {
  const oldestMs = unknowns.reduce((oldest, { id }) => Math.max(oldest, nowMs - acceptedAtMs(id)), 0);
  return unknowns.length < 2
    ? 0
    : Math.min(oldestMs / 2, hasFailed ? MAX_FAILED_GAP_MS : Math.min(MAX_GAP_MS, venue.settleAfterMs));
}

/** Asks about the orders and closes in one pass, and then about each amendment or cancel. */
export async function lookUpUnknowns(
  known: Job,
  operations: Operation[],
): Promise<{ operations: Operation[]; hasFailed: boolean }> {
  const { context, account } = known;
  const job = metered(known, operations.some(isExit) ? 'exit' : 'lookup');
  const isInPass = (operation: Operation): boolean =>
    carriesRef(operation) && operation.progress.state === 'unknown' && Boolean(account.sealedSecrets);
  const found = await lookUpAll(job, operations.filter(isInPass));
  const others = await concurrently(
    operations.filter((one) => !isInPass(one)),
    1,
    (one) => (isSettled(one) ? Promise.resolve(one) : reconcile(job, one).catch(interrupted(context, one))),
  );
  const all = [...found.map(({ order }) => order), ...others];
  for (const operation of all.slice(0, MAX_LOGGED)) context.log.info('reconcile', logFields(operation));
  return { operations: all, hasFailed: found.length === 0 || found.some(({ lookup }) => lookup.kind === 'failed') };
}

/** No send starts in the second half of the invocation, so that each has time for its answer. */
function sendDue(job: Job, operations: Operation[]): Promise<Operation[]> {
  const { context } = job;
  const untilMs = (context.clock.nowMs() + stopAtMs(context)) / 2;
  return concurrently(operations, SENDS_AT_ONCE, async (known) => {
    const nowMs = context.clock.nowMs();
    if (isSettled(known) || nowMs >= untilMs || nowMs < Math.min(pausedUntilMsOf(known), known.sendByMs ?? Infinity))
      return known;
    const sending = metered(job, getsOut(known) ? 'exit' : 'order');
    const operation = await sendWhenReady(sending, known).catch(interrupted(context, known));
    context.log.info('route', logFields(operation));
    return operation;
  });
}
