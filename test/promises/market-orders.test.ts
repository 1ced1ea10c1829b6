import { expect, inject, test } from 'vitest';
import { rawTable } from '../support/raw-table.ts';
import { BUY, MINUTE, trader } from './exits.ts';

const WEEK_S = 7 * 86_400;

async function atAlpacaWhileClosed() {
  const { stack, broker, desk } = await trader('alpaca');
  const table = rawTable(inject('dynamodbUrl'), stack.context.tableName);
  broker.closeMarket();
  const { operationId } = (await desk.place(BUY)).body;
  return {
    stack,
    broker,
    stored: () => table.order(operationId),
    keyTtl: async () => (await table.keyRecordOf(operationId)).ttl,
    async steps() {
      const [{ timeline }] = (await stack.get(`/v1/trace?id=${operationId}`)).body.items;
      return timeline.filter(({ type }) => type !== 'execution').map(({ type, message }) => `${type}: ${message}`);
    },
  };
}

test('a market order that is acknowledged and then filled has both in its trace, though it stores no steps', async () => {
  const { stack, broker, stored, steps, keyTtl } = await atAlpacaWhileClosed();
  const ttl = await keyTtl();
  const acknowledged = ['sent: Sent to the venue.', expect.stringMatching(/^settled: .* applied: acknowledged\./)];
  expect((await steps()).slice(1)).toEqual(acknowledged);
  broker.openMarket();
  await stack.run(MINUTE);
  expect((await steps()).slice(1)).toEqual([...acknowledged, expect.stringMatching(/^updated: It is now filled\./)]);
  expect([(await stored()).steps, await keyTtl()]).toEqual([undefined, ttl]);
  expect(ttl).toBeGreaterThan(stack.clock.ms / 1_000 + WEEK_S);
});

test("a market order that waits for the market to open loses its key's TTL until it has filled", async () => {
  const { stack, broker, keyTtl } = await atAlpacaWhileClosed();
  stack.skip(15 * MINUTE);
  await stack.run(MINUTE);
  expect(await keyTtl()).toBeUndefined();

  stack.skip(60 * 24 * 60 * MINUTE);
  broker.openMarket();
  await stack.run(MINUTE);
  expect(await keyTtl()).toBeGreaterThan(stack.clock.ms / 1_000 + WEEK_S);
});
