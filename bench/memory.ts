import assert from 'node:assert/strict';
import { startContender } from './contender.ts';
import { recordedCalls } from './recorded-calls.ts';
import { built, functionOf, newAccount, orderEvent, type Rig } from './rig.ts';

const ORDERS_PER_ROUND = 250;
const READINGS = 4;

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
