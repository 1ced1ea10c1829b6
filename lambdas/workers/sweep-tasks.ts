import { type Context, stopAtMs } from '../domain/context.ts';
import { concurrently } from '../platform/concurrently.ts';
import { OPEN_INDEX } from '../platform/layout.ts';
import { collect } from '../platform/table.ts';

export interface SweepTask {
  /** For the log, should it fail. */
  about: Record<string, unknown>;
  run(): Promise<unknown>;
}

/** Well under Step Functions' start rate, which the dispatcher shares. */
const TASKS_AT_ONCE = 8;
/** One call's worth, as all of an account's orders share one partition's throughput. */
const READS_AT_ONCE = 100;

/** Counts the tasks that did not finish. One broken account or order holds up no other. */
export async function runAll(context: Context, byUrgency: SweepTask[][], atOnce = TASKS_AT_ONCE): Promise<number> {
  const untilMs = stopAtMs(context);
  const tasks = byUrgency.flatMap((alike) => shuffled(context, alike));
  const finished = await concurrently(tasks, atOnce, async ({ about, run }) => {
    if (context.clock.nowMs() >= untilMs) return false;
    try {
      await run();
      return true;
    } catch (error) {
      context.log.error('sweep task failed', { ...about, error });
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

/** The index only suggests; each item is then read from the table. One that cannot be read is left to the next sweep. */
export async function indexedItems<Item>(context: Context): Promise<{ items: Item[]; unread: number }> {
  const { table, clock } = context;
  const keys = (await Promise.all(OPEN_INDEX.shards.map((shard) => collect(table.openKeys(shard))))).flat();
  // With too many to read, half of the time is kept for acting on some.
  const untilMs = (clock.nowMs() + stopAtMs(context)) / 2;
  const read = await concurrently(shuffled(context, keys), READS_AT_ONCE, async (key) =>
    clock.nowMs() < untilMs ? table.get<Item>(key).catch(() => null) : null,
  );
  return { items: read.filter((item) => item != null), unread: read.filter((item) => item === null).length };
}
