import { type Account, accountWrite, requireAccount } from '../accounts/account.ts';
import { hooksFor } from '../accounts/hooks/hook.ts';
import type { Organisation } from '../accounts/organisation.ts';
import { awaitsReview, type Batch, isBatchSettled } from '../domain/batch.ts';
import type { Context } from '../domain/context.ts';
import { acceptedAtMs, accountIdOf, publicId } from '../domain/id.ts';
import { isOpen, isSettled, isWatched, needsWorkflow, type Operation } from '../domain/operation.ts';
import { isMissing } from '../domain/resolution.ts';
import { ensureWorkflow } from '../domain/workflows.ts';
import { byAccount } from '../orders/send/job.ts';
import { refreshAll } from '../orders/send/lookup.ts';
import { readLegs, retire } from '../orders/store/batch-store.ts';
import { openOperations } from '../orders/store/list-operations.ts';
import { logFields } from '../orders/store/log-fields.ts';
import { applyEvents, unindex } from '../orders/store/operation-store.ts';
import type { Workflows } from '../platform/aws/step-functions.ts';
import { OPEN_INDEX } from '../platform/layout.ts';
import { CLOSE_WATCH_MS, SECOND_MS, SWEEP_EVERY_MS, WATCH_MS } from '../platform/timing.ts';
import { indexedItems, runAll, type SweepTask } from './sweep-tasks.ts';
import { sweepWebhooks } from './sweep-webhooks.ts';

export interface SweepReport {
  unsettled: number;
  oldestUnsettledMs: number;
  working: number;
  watched: number;
  /** Pieces of work that failed, or that there was no time for. The next sweep meets them again. */
  missed: number;
}

/** Finds what the stream cannot see: a sender that crashed, an execution that died, a fill, an order that came late. */
export async function sweep(context: Context, workflows: Workflows): Promise<SweepReport> {
  const { items, unread } = await indexedItems<Operation | Batch | Account | Organisation>(context, OPEN_INDEX.shards);
  const nowMs = context.clock.nowMs();
  const listening = items.filter((item): item is Organisation => 'webhooks' in item);
  const operations = items.filter((item) => 'progress' in item);
  const unsettled = operations.filter((operation) => !isSettled(operation));
  const working = operations.filter((operation) => isSettled(operation) && isOpen(operation));
  const watched = operations.filter((operation) => !isOpen(operation) && isWatched(operation, nowMs));
  const batches = items.filter((item) => 'plan' in item);
  const finished = operations.filter(
    (operation) => OPEN_INDEX.attribute in operation && !isOpen(operation) && !isWatched(operation, nowMs),
  );
  const oldestUnsettledMs = [...unsettled, ...batches.filter(awaitsReview)].reduce(
    (oldest, { id }) => Math.max(oldest, nowMs - acceptedAtMs(id)),
    0,
  );

  const each = (some: Operation[], run: (operation: Operation) => Promise<unknown>): SweepTask[] =>
    some.map((operation) => ({ about: logFields(operation), run: () => run(operation) }));
  const unheard = [...unsettled, ...working, ...watched].filter((operation) => isNewlyHeard(operation, listening));
  const passes = byAccount([...working, ...watched.filter((operation) => isDue(operation, nowMs))]);
  const subscriptions = each(unheard, (operation) => applyEvents(context, operation, { type: 'subscribed' }));
  const unsubscribed = await runAll(context, [subscriptions]);
  // Side by side, so that neither slow venues nor a webhook that is down can use up the other's time.
  const undone = await Promise.all([
    runAll(context, [
      each(unsettled, (operation) => rescue(context, workflows, operation)),
      batches.map((batch) => ({
        about: { operationId: publicId('bat', batch.id) },
        run: () => rescueBatch(context, workflows, batch),
      })),
      [...passes].map(([accountId, orders]) => ({
        about: { accountId },
        run: () => refresh(context, accountId, orders),
      })),
      each(finished, (operation) => unindex(context, operation)),
      items
        .filter((item) => 'venue' in item)
        .map((deleted) => ({ about: { accountId: deleted.id }, run: () => purgeSecrets(context, deleted) })),
    ]),
    sweepWebhooks(context, workflows, listening).catch((error: unknown) => {
      context.log.error('sweep of webhooks failed', { error });
      return 1;
    }),
  ]);

  const missed = undone.reduce((total, count) => total + count, unread + unsubscribed);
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

/** It was accepted before its account had a webhook. */
const isNewlyHeard = ({ id, orgId, announces }: Operation, listening: Organisation[]): boolean =>
  !announces && hooksFor(listening.find((one) => one.id === orgId)?.webhooks, accountIdOf(id)).length > 0;

/** Looking for a late order reads history back to its acceptance, so after a while it is done less often. */
const isDue = ({ closedAtMs = 0 }: Operation, nowMs: number): boolean =>
  nowMs < closedAtMs + CLOSE_WATCH_MS || nowMs % CLOSE_WATCH_MS < SWEEP_EVERY_MS;

async function rescue(context: Context, workflows: Workflows, known: Operation): Promise<void> {
  const operation = await applyEvents(context, known, { type: 'tick' });
  if (needsWorkflow(operation)) await ensureWorkflow(workflows, publicId('op', operation.id), context.clock.nowMs());
}

async function rescueBatch(context: Context, workflows: Workflows, batch: Batch): Promise<void> {
  const state = await readLegs(context, batch);
  if (isBatchSettled(state)) await retire(context, state);
  else await ensureWorkflow(workflows, publicId('bat', batch.id), context.clock.nowMs());
}

async function refresh(context: Context, accountId: string, orders: Operation[]): Promise<void> {
  const account = await requireAccount(context, orders[0]?.orgId ?? '', accountId);
  await refreshAll({ context, account }, orders);
}

/** An order may have been committed in the instant of the deletion, and a rejected one is watched for a day. */
async function purgeSecrets(context: Context, account: Account): Promise<void> {
  const { deletedAtMs = Number.POSITIVE_INFINITY } = account;
  if (context.clock.nowMs() < deletedAtMs + 2 * WATCH_MS || (await openOperations(context, account.id)).length > 0)
    return;
  await context.table.write(accountWrite({ ...account, sealedSecrets: undefined }));
}
