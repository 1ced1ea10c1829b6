import { type Account, listAccounts, requireAccount } from '../accounts/account.ts';
import type { Organisation } from '../accounts/organisation.ts';
import { awaitsReview, type Batch, isBatchSettled } from '../domain/batch.ts';
import type { Context } from '../domain/context.ts';
import { acceptedAtMs, publicId } from '../domain/id.ts';
import { isFollowed, isOpen, isSettled, isWatched, needsWorkflow, type Operation } from '../domain/operation.ts';
import { isMissing } from '../domain/resolution.ts';
import { ensureWorkflow, startAccountWorkflow } from '../domain/workflows.ts';
import { byAccount } from '../orders/send/job.ts';
import { readLegs, retire } from '../orders/store/batch-store.ts';
import { logFields } from '../orders/store/log-fields.ts';
import { applyEvents, isIndexed, unindex } from '../orders/store/operation-store.ts';
import type { StartWatcher } from '../platform/aws/lambda.ts';
import type { Workflows } from '../platform/aws/step-functions.ts';
import { OPEN_INDEX } from '../platform/layout.ts';
import { SECOND_MS, SWEEP_EVERY_MS } from '../platform/timing.ts';
import { lastEntry } from './feed/feed.ts';
import { isLeftToSweep, readReconciler, waitingList } from './reconciler.ts';
import { sweepAccount } from './sweep-account.ts';
import { indexedItems, runAll, type SweepTask } from './sweep-tasks.ts';
import { isEnding, isHeld, readLease } from './watcher/lease.ts';

export interface SweepReport {
  unsettled: number;
  oldestUnsettledMs: number;
  working: number;
  watched: number;
  /** Pieces of work that failed, or that there was no time for. The next sweep meets them again. */
  missed: number;
}

export interface Starters {
  workflows: Workflows;
  startWatcher: StartWatcher;
}

/** So many that no number of silent venues keeps another waiting, and few enough for Lambda's 1,024 sockets. */
const ACCOUNTS_AT_ONCE = 500;

/** Finds what the stream cannot see: a sender that crashed, an execution or a watcher that died, a fill, a correction. */
export async function sweep(context: Context, { workflows, startWatcher }: Starters): Promise<SweepReport> {
  const { items, unread } = await indexedItems<Operation | Batch | Account | Organisation>(context);
  const nowMs = context.clock.nowMs();
  const listening = items.filter((item): item is Organisation => 'webhooks' in item);
  const operations = items.filter((item) => 'progress' in item);
  const unsettled = operations.filter((operation) => !isSettled(operation));
  const working = operations.filter((operation) => isSettled(operation) && isOpen(operation));
  const watched = operations.filter((operation) => !isOpen(operation) && isWatched(operation, nowMs));
  const batches = items.filter((item) => 'plan' in item);
  const unfinished = new Set(unsettled.map(({ batchId }) => batchId));
  const finished = operations.filter((operation) => OPEN_INDEX.attribute in operation && !isIndexed(operation, nowMs));
  const oldestUnsettledMs = [...unsettled, ...batches.filter(awaitsReview)].reduce(
    (oldest, { id }) => Math.max(oldest, nowMs - acceptedAtMs(id)),
    0,
  );

  const followed = new Set(operations.filter(isFollowed).map(({ orgId }) => orgId));
  const [accounts, ofAccount] = [
    new Map(items.filter((item) => 'venue' in item).map((one) => [one.id, one])),
    byAccount(operations),
  ];
  const accountTask = (accountId: string, orgId: string): SweepTask => ({
    about: { accountId },
    run: async () => {
      const account = accounts.get(accountId) ?? (await requireAccount(context, orgId, accountId));
      await sweepAccount(context, account, ofAccount.get(accountId) ?? []);
    },
  });
  const owners = new Map([
    ...[...accounts.values(), ...(await unindexedAccounts(context, listening))].map(
      ({ id, orgId }) => [id, orgId] as const,
    ),
    ...[...ofAccount].map(([id, own]) => [id, own[0]?.orgId ?? ''] as const),
  ]);

  // Side by side, so that slow venues cannot use up the time for rescues.
  const undone = await Promise.all([
    runAll(context, [
      [...new Set([...followed, ...listening.map(({ id }) => id)])].map((orgId) => ({
        about: { orgId },
        run: () => ensureWatcher(context, startWatcher, orgId, followed.has(orgId)),
      })),
      [...byAccount(unsettled)].map(([accountId, own]) => ({
        about: { accountId },
        run: () => rescue(context, workflows, accountId, own),
      })),
      batches.map((batch) => ({
        about: { operationId: publicId('bat', batch.id) },
        run: () => rescueBatch(context, workflows, batch, unfinished.has(batch.id)),
      })),
      finished.map((operation) => ({ about: logFields(operation), run: () => unindex(context, operation) })),
    ]),
    runAll(context, [[...owners].map(([id, orgId]) => accountTask(id, orgId))], ACCOUNTS_AT_ONCE),
  ]);

  const missed = undone.reduce((total, count) => total + count, unread);
  const report = {
    unsettled: unsettled.length,
    oldestUnsettledMs,
    working: working.length,
    watched: watched.length,
    missed,
  };
  context.log.info('sweep', report);
  context.measure('OldestPendingAge', oldestUnsettledMs / SECOND_MS);
  const missing = working.filter(isMissing).length;
  if (missing > 0) context.measure('MissingOrders', missing);
  if (missed > 0) context.measure('SweepMisses', missed);
  return report;
}

/** An earlier release kept accounts out of the index, and announced the stop-outs on those that have a webhook. */
async function unindexedAccounts(context: Context, listening: Organisation[]): Promise<Account[]> {
  const lists = await Promise.all(listening.map(({ id }) => listAccounts(context, id).catch(() => [])));
  return lists.flat().filter((account) => !(OPEN_INDEX.attribute in account));
}

async function ensureWatcher(context: Context, start: StartWatcher, orgId: string, hasOrders: boolean): Promise<void> {
  const lease = await readLease(context, orgId);
  const nowMs = context.clock.nowMs();
  if (lease && isHeld(lease, nowMs)) return isEnding(lease, nowMs) ? start(orgId) : undefined;
  const last = await lastEntry(context, orgId);
  const unread = last?.number === lease?.position?.number ? undefined : last;
  const wantedSinceMs = Math.min(lease?.untilMs || Infinity, unread?.atMs ?? Infinity, lease?.wakeAtMs ?? Infinity);
  if (nowMs > wantedSinceMs + SWEEP_EVERY_MS) context.measure('WatcherStopped');
  // One that stopped in good order gave its lease up. Any other may have left a webhook's events unsent.
  const hasWork = hasOrders || lease?.untilMs !== 0 || (lease.wakeAtMs ?? Infinity) < nowMs + SWEEP_EVERY_MS / 2;
  if (hasWork || unread) await start(orgId);
}

/** Marks abandoned sends unknown, and sees that each unsettled operation has an execution: its own, or its account's. */
async function rescue(context: Context, workflows: Workflows, accountId: string, known: Operation[]): Promise<void> {
  const { clock } = context;
  const [list, reconciler] = await Promise.all([waitingList(context, accountId), readReconciler(context, accountId)]);
  const isLed =
    reconciler && clock.nowMs() < Math.min(reconciler.expectedByMs, reconciler.endsAtMs - 1.5 * SWEEP_EVERY_MS);
  if (list.length > 0 && !isLed) await startAccountWorkflow(workflows, accountId, clock.nowMs());

  const shared = new Set(reconciler ? list.map(({ id }) => id) : []);
  const failures = await runAll(context, [
    known.map((stored) => ({
      about: logFields(stored),
      run: async () => {
        const operation = await applyEvents(context, stored, { type: 'tick' });
        if (needsWorkflow(operation) && !shared.has(operation.id) && !isLeftToSweep(operation, clock.nowMs()))
          await ensureWorkflow(workflows, publicId('op', operation.id), clock.nowMs());
      },
    })),
  ]);
  if (failures > 0) context.measure('SweepMisses', failures);
}

async function rescueBatch(context: Context, workflows: Workflows, batch: Batch, isUnfinished: boolean): Promise<void> {
  const state = isUnfinished ? undefined : await readLegs(context, batch);
  if (state && isBatchSettled(state)) await retire(context, state);
  else await ensureWorkflow(workflows, publicId('bat', batch.id), context.clock.nowMs());
}
