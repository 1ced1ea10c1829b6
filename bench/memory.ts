import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { claimedCaller } from '../lambdas/accounts/credentials/api-key.ts';
import { concurrently } from '../lambdas/platform/concurrently.ts';
import { MINUTE_MS } from '../lambdas/platform/timing.ts';
import { PRICE, restingOrder } from './brokers.ts';
import { startContender } from './contender.ts';
import { sum } from './figures.ts';
import { recordedCalls } from './recorded-calls.ts';
import { built, functionOf, newAccount, orderEvent, type Rig, request } from './rig.ts';
import { serveBroker } from './served-broker.ts';

const ORDERS_PER_ROUND = 250;
const READINGS = 4;
const WATCHED_ACCOUNTS = 100;

type Readings = Record<string, Record<string, number>>;

/** The peak resident size of one instance of the order function, and of the floor, as each takes order after order. */
export async function peakMemory(rig: Rig): Promise<Readings> {
  const { stack, venue, large } = rig;
  const { bundleFolder, env } = functionOf(stack, 'Api');
  const accountId = await newAccount(stack, { baseUrl: venue.url });
  const calls = await recordedCalls(rig, accountId);
  const orders = large ? 100_000 : 2_000;
  const readings: Readings = {};

  async function watch(column: string, folder: string, event: (index: number) => object): Promise<void> {
    const contender = await startContender(folder, env, { watchMemory: true });
    for (let done = ORDERS_PER_ROUND; done <= orders; done += ORDERS_PER_ROUND) {
      const { statuses, peakMb } = await contender.run(Array.from({ length: ORDERS_PER_ROUND }, (_, at) => event(at)));
      assert.deepEqual(new Set(statuses), new Set([201]));
      const row = `after ${done.toLocaleString('en')} orders`;
      if (done % (orders / READINGS) === 0) readings[row] = { ...readings[row], [column]: Math.round(peakMb) };
    }
    contender.stop();
  }

  await Promise.all([
    watch('peakMb', bundleFolder, (index) => orderEvent(stack, accountId, index)),
    watch('sdkFloorMb', built(rig, 'sdk-floor'), () => calls()[0]),
  ]);
  return readings;
}

/** The peak resident size of a watcher that holds a stream, and sees a fill, on each of many Alpaca accounts. */
export async function watcherMemory({ stack }: Rig): Promise<Readings> {
  const brokers = await concurrently(Array(WATCHED_ACCOUNTS).keys(), 4, async () => {
    const served = await serveBroker('Alpaca');
    const { id } = await request(stack, 'POST', '/v1/accounts', { name: 'bench', venue: served.venue });
    await request(stack, 'POST', `/v1/accounts/${id}/orders`, restingOrder());
    return served;
  });
  const { bundleFolder, env } = functionOf(stack, 'Watch');
  const watcher = await startContender(bundleFolder, env, { watchMemory: true, timeoutMs: 2 * MINUTE_MS });
  const watching = watcher.run([{ orgId: claimedCaller(stack.apiKey)?.orgId }]);
  await setTimeout(MINUTE_MS / 2);
  assert.equal(sum(brokers.map(({ stream }) => stream.listening)), WATCHED_ACCOUNTS);
  for (const { broker } of brokers) broker.movePrice(PRICE.limit);
  const { peakMb, cpuMs } = await watching;
  watcher.stop();
  await Promise.all(brokers.map(({ stop }) => stop()));
  return { [`${WATCHED_ACCOUNTS} Alpaca accounts`]: { peakMb: Math.round(peakMb), cpuMs: Math.round(cpuMs) } };
}
