import { expect, test } from 'vitest';
import { WATCHER_LEASE_MS, WATCHER_TIMEOUT_MS } from '../../lambdas/platform/timing.ts';
import { readLease, storeLease, takeLease } from '../../lambdas/workers/watcher/lease.ts';
import { Watcher } from '../../lambdas/workers/watcher/watcher.ts';
import { BUY, MINUTE, RESTING, SECOND, trader } from '../promises/exits.ts';
import { newContext } from '../support/context.ts';

const heard = (stack, type) => async () => (await stack.events()).some((event) => event.type === type);

test('at MetaTrader a fill is in the feed within 15 s, with its price, and then only the sweep runs', async () => {
  const { stack, broker, desk } = await trader('hedging', { watcher: true });
  await desk.place(RESTING);
  await stack.run(61 * SECOND);
  broker.movePrice('1.04');
  expect(await stack.run(MINUTE, heard(stack, 'order.filled'))).toBeLessThanOrEqual(15 * SECOND);
  const { data } = (await stack.events()).find(({ type }) => type === 'order.filled');
  expect(Number(data.order.averagePrice)).toBe(broker.ledger().fills[0].price);

  await stack.run(MINUTE);
  await stack.run(3 * MINUTE, () => stack.watchers.length > 0);
  expect(stack.watchers).toEqual([]);
});

test('a market order gets its price within seconds, with nobody reading it', async () => {
  const { stack, desk } = await trader('hedging', { watcher: true });
  await desk.place(BUY);
  expect(await stack.run(MINUTE, heard(stack, 'execution.recorded'))).toBeLessThanOrEqual(2 * SECOND);
});

test('after a watcher is killed, the sweep starts another, which takes up its orders', async () => {
  const { stack, broker, desk } = await trader('hedging', { watcher: true });
  await desk.place(RESTING);
  await stack.run(40 * SECOND);
  stack.watchers.length = 0;
  await stack.run(22 * SECOND);
  broker.movePrice('1.04');
  expect(await stack.run(MINUTE, heard(stack, 'order.filled'))).toBeLessThanOrEqual(15 * SECOND);
});

test('one watcher holds the lease, and one that was frozen past it stops and stores nothing', async () => {
  const base = await newContext();
  const context = { ...base, deadlineMs: base.clock.ms + WATCHER_TIMEOUT_MS };
  const taken = (await Promise.all([1, 2, 3].map(() => takeLease(context, 'org')))).filter(Boolean);
  expect(taken).toHaveLength(1);

  context.clock.ms += 2 * WATCHER_LEASE_MS;
  const successor = await takeLease(context, 'org');
  expect(await new Watcher(context, 'org', taken[0]).step()).toBe(false);
  expect(await storeLease(context, 'org', taken[0])).toBe(false);
  expect(await readLease(context, 'org')).toEqual(successor);
});

test.for([
  ['has died and does not start again', 10 * SECOND],
  ['never starts', 0],
])('a watcher that %s is measured', async ([, runsMs]) => {
  const { stack, desk } = await trader('hedging', { watcher: true });
  await desk.place(RESTING);
  await stack.fillFeed();
  await stack.run(runsMs, () => runsMs === 0);
  await stack.run(3.5 * MINUTE, () => void stack.watchers.splice(0));
  expect(stack.metrics.filter(({ name }) => name === 'WatcherStopped')).toHaveLength(2);
});
