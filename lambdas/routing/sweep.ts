import { type Account, requireAccount } from '../accounts/account.ts';
import type { Batch } from '../batches/batch.ts';
import { readLegs, retire } from '../batches/batch-store.ts';
import { concurrently } from '../core/concurrently.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { CLOSE_WATCH_MS, SWEEP_EVERY_MS } from '../core/timing.ts';
import { acceptedAtMs, publicId } from '../operations/id.ts';
import { isOpen, isSettled, isWatched, needsWorkflow, type Operation } from '../operations/operation.ts';
import { applyEvents, unindex } from '../operations/operation-store.ts';
import { purgeSecrets } from '../provisioning/change-account.ts';
import { OPEN_INDEX } from '../store/layout.ts';
import { collect } from '../store/table.ts';
import { byAccount } from './by-account.ts';
import { refreshAll } from './refresh.ts';
import { ensureWorkflow, type Workflows } from './workflows.ts';

export interface SweepReport {
  unsettled: number;
  oldestUnsettledMs: number;
  working: number;
  watched: number;
  /** Pieces of work that failed, or that there was no time for. The next sweep meets them again. */
  missed: number;
}

type Chore = () => Promise<unknown>;

/** Well under Step Functions' start rate, which the dispatcher shares. */
const CHORES_AT_ONCE = 8;
/** One call's worth, as all of an account's orders share one partition's throughput. */
const READS_AT_ONCE = 100;

/** Finds what the stream cannot see: a sender that crashed, an execution that died, a fill, an order that came late. */
export async function sweep(context: Context, workflows: Workflows): Promise<SweepReport> {
  const { items, unread } = await indexedItems(context);
  const nowMs = context.clock.nowMs();
  const batches = items.filter((item) => 'plan' in item);
  const operations = items.filter((item) => 'progress' in item);
  const unsettled = operations.filter((operation) => !isSettled(operation));
  const working = operations.filter((operation) => isSettled(operation) && isOpen(operation));
  const watched = operations.filter((operation) => isWatched(operation, nowMs));
  const finished = operations.filter(
    (operation) => OPEN_INDEX.attribute in operation && !isOpen(operation) && !isWatched(operation, nowMs),
  );

  const passes = byAccount([...working, ...watched.filter((operation) => isDue(operation, nowMs))]);
  const undone = await runAll(context, [
    unsettled.map((operation) => () => rescue(context, workflows, operation)),
    batches.map((batch) => () => rescueBatch(context, workflows, batch)),
    [...passes].map(
      ([accountId, orders]) =>
        () =>
          refresh(context, accountId, orders),
    ),
    finished.map((operation) => () => unindex(context, operation)),
    items.filter((item) => 'venue' in item).map((deleted) => () => purgeSecrets(context, deleted)),
  ]);

  const oldestUnsettledMs = unsettled.reduce((oldest, { id }) => Math.max(oldest, nowMs - acceptedAtMs(id)), 0);
  const report = {
    unsettled: unsettled.length,
    oldestUnsettledMs,
    working: working.length,
    watched: watched.length,
    missed: undone + unread,
  };
  context.log.info('sweep', report);
  return report;
}

/** The index only suggests; each item is then read from the table. One that cannot be read is left to the next sweep. */
async function indexedItems({ table }: Context): Promise<{ items: (Operation | Batch | Account)[]; unread: number }> {
  const keys = (await Promise.all(OPEN_INDEX.shards.map((shard) => collect(table.openKeys(shard))))).flat();
  const read = await concurrently(keys, READS_AT_ONCE, (key) =>
    table.get<Operation | Batch | Account>(key).catch(() => null),
  );
  return { items: read.filter((item) => item != null), unread: read.filter((item) => item === null).length };
}

/** Looking for a late order reads history back to its acceptance, so after a while it is done less often. */
const isDue = ({ closedAtMs = 0 }: Operation, nowMs: number): boolean =>
  nowMs < closedAtMs + CLOSE_WATCH_MS || nowMs % CLOSE_WATCH_MS < SWEEP_EVERY_MS;

async function rescue(context: Context, workflows: Workflows, known: Operation): Promise<void> {
  const operation = await applyEvents(context, known, { type: 'tick' });
  if (needsWorkflow(operation)) await ensureWorkflow(workflows, publicId('op', operation.id), context.clock.nowMs());
}

async function rescueBatch(context: Context, workflows: Workflows, batch: Batch): Promise<void> {
  const state = await readLegs(context, batch);
  if (state.legs.every(isSettled)) await retire(context, state);
  else await ensureWorkflow(workflows, publicId('bat', batch.id), context.clock.nowMs());
}

async function refresh(context: Context, accountId: string, orders: Operation[]): Promise<void> {
  const account = await requireAccount(context, orders[0]?.orgId ?? '', accountId);
  await refreshAll({ context, account }, orders);
}

/** Counts the chores that did not finish. One broken account or order holds up no other. */
async function runAll(context: Context, byUrgency: Chore[][]): Promise<number> {
  const untilMs = stopAtMs(context);
  const chores = byUrgency.flatMap((alike) => shuffled(context, alike));
  const finished = await concurrently(chores, CHORES_AT_ONCE, async (chore) => {
    if (context.clock.nowMs() >= untilMs) return false;
    try {
      await chore();
      return true;
    } catch (error) {
      context.log.error('sweep chore failed', { error });
      return false;
    }
  });
  return finished.filter((done) => !done).length;
}

/** So that a sweep which runs out of time does not starve the same orders each minute. */
const shuffled = <T>({ random }: Context, items: T[]): T[] =>
  items
    .map((item) => ({ item, rank: random(8) }))
    .sort((left, right) => left.rank.localeCompare(right.rank))
    .map(({ item }) => item);
