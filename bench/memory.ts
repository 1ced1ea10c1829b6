import assert from 'node:assert/strict';
import { startContender } from './contender.ts';
import { functionOf, newAccount, orderEvent, type Rig } from './rig.ts';

const ORDERS_PER_ROUND = 250;
const READINGS = 4;

/** The peak resident size of one instance of the order function, as it takes one new order after another. */
export async function peakMemory({ stack, venue, large }: Rig): Promise<Record<string, { peakMb: number }>> {
  const { bundleFolder, env } = functionOf(stack, 'Api');
  const accountId = await newAccount(stack, { baseUrl: venue.url });
  const api = await startContender(bundleFolder, env);
  const orders = large ? 100_000 : 8_000;
  const readings: Record<string, { peakMb: number }> = {};
  for (let done = ORDERS_PER_ROUND; done <= orders; done += ORDERS_PER_ROUND) {
    const { statuses, peakMb } = await api.run(
      Array.from({ length: ORDERS_PER_ROUND }, (_, index) => orderEvent(stack, accountId, index)),
    );
    assert.deepEqual(new Set(statuses), new Set([201]));
    if (done % (orders / READINGS) === 0)
      readings[`after ${done.toLocaleString('en')} orders`] = { peakMb: Math.round(peakMb) };
  }
  api.stop();
  return readings;
}
