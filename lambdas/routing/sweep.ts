import pLimit from 'p-limit';
import { requireAccount } from '../accounts/account.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { isBeingSent, isOpen, isSettled, type Order } from '../orders/order.ts';
import { acceptedAtMs, accountIdOf } from '../orders/order-id.ts';
import { applyEvents } from '../orders/order-store.ts';
import { OPEN_INDEX } from '../store/layout.ts';
import { collect } from '../store/table.ts';
import { lookUp } from './reconcile.ts';
import { ensureWorkflow, type Workflows } from './workflows.ts';

export interface SweepReport {
  unsettled: number;
  oldestUnsettledMs: number;
  working: number;
  /** Pieces of work that failed, or that there was no time for. The next sweep meets them again. */
  missed: number;
}

/** Well under Step Functions' start rate, which the dispatcher shares. */
const CONCURRENCY = 8;

/** Finds what the stream cannot see: a sender that crashed, an execution that died, a working order that has filled. */
export async function sweep(context: Context, workflows: Workflows): Promise<SweepReport> {
  const orders = await openOrders(context);
  const unsettled = orders.filter((order) => !isSettled(order));
  const working = orders.filter(isSettled);

  const byAccount = new Map<string, Order[]>();
  for (const order of working) {
    const accountId = accountIdOf(order.id);
    const ofAccount = byAccount.get(accountId) ?? [];
    byAccount.set(accountId, ofAccount);
    ofAccount.push(order);
  }
  const missed = await runAll(context, [
    ...shuffled(
      context,
      unsettled.map((order) => () => rescue(context, workflows, order)),
    ),
    ...shuffled(
      context,
      [...byAccount.values()].map((ofAccount) => () => refresh(context, ofAccount)),
    ),
  ]);

  const nowMs = context.clock.nowMs();
  const oldestUnsettledMs = unsettled.reduce((oldest, { id }) => Math.max(oldest, nowMs - acceptedAtMs(id)), 0);
  const report = { unsettled: unsettled.length, oldestUnsettledMs, working: working.length, missed };
  context.log.info('sweep', report);
  return report;
}

/** The index only suggests; each order is then read from the table. */
async function openOrders({ table }: Context): Promise<Order[]> {
  const keys = (await Promise.all(OPEN_INDEX.shards.map((shard) => collect(table.openKeys(shard))))).flat();
  const orders = await Promise.all(keys.map((key) => table.get<Order>(key)));
  return orders.filter((order) => order !== undefined).filter(isOpen);
}

async function rescue(context: Context, workflows: Workflows, known: Order): Promise<void> {
  if (isBeingSent(known, context.clock.nowMs())) return;
  const order = await applyEvents(context, known, { type: 'tick' });
  if (!isSettled(order)) await ensureWorkflow(workflows, order.id, context.clock.nowMs());
}

async function refresh(context: Context, orders: Order[]): Promise<void> {
  const [first] = orders;
  if (!first) return;
  const account = await requireAccount(context, first.orgId, accountIdOf(first.id));
  const events = await lookUp(context, account, orders);
  await Promise.all(orders.map((order, index) => applyEvents(context, order, ...events.slice(index, index + 1))));
}

/** Counts the jobs that did not finish. One broken account or order holds up no other. */
async function runAll(context: Context, jobs: (() => Promise<void>)[]): Promise<number> {
  const untilMs = stopAtMs(context);
  const finished = await pLimit(CONCURRENCY).map(jobs, async (job) => {
    if (context.clock.nowMs() >= untilMs) return false;
    try {
      await job();
      return true;
    } catch (error) {
      context.log.error('sweep job failed', { error });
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
