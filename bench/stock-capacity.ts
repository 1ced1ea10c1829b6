import assert from 'node:assert/strict';
import { CapacityMeter } from './capacity.ts';
import { startContender } from './contender.ts';
import { startCountingProxy } from './counting-proxy.ts';
import { sum } from './figures.ts';
import { built, functionOf, newAccount, orderEvent, type Rig } from './rig.ts';
import type { Counts } from './virtual/parts.ts';

/** What the stock recipe uses of DynamoDB for one order. */
export async function stockCapacity(rig: Rig): Promise<Counts> {
  const { stack, venue } = rig;
  const accountId = await newAccount(stack, { baseUrl: venue.url });
  const proxy = await startCountingProxy(stack.dynamodbUrl);
  const stock = await startContender(built(rig, 'stock-recipe'), {
    ...functionOf(stack, 'Api').env,
    AWS_ENDPOINT_URL_DYNAMODB: proxy.url,
  });
  await stock.run([orderEvent(stack, accountId, 0)]);
  const callsBefore = proxy.calls.length;
  assert.deepEqual((await stock.run([orderEvent(stack, accountId, 1)])).statuses, [201]);
  stock.stop();
  await proxy.stop();

  const meter = new CapacityMeter();
  const units = proxy.calls
    .slice(callsBefore)
    .map(({ operation, body, answer }) => meter.unitsOf(operation, JSON.parse(body), JSON.parse(answer)));
  return {
    dynamodbCalls: units.length,
    writeUnits: sum(units.map(({ writeUnits }) => writeUnits)),
    readUnits: sum(units.map(({ readUnits }) => readUnits)),
  };
}
