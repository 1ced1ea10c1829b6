import { expect, test } from 'vitest';
import { BUY, trader } from './exits.ts';

test.each([{}, { dryRun: true }])('a batch with a false API key costs one read (%o)', async (more) => {
  const { stack, desk } = await trader('hedging');
  const { get } = stack.context.table;
  let reads = 0;
  stack.context.table.get = (key) => ++reads && get(key);
  const stranger = stack.client(`${stack.apiKey.slice(0, -40)}${'0'.repeat(40)}`);
  const orders = Array.from({ length: 500 }, (_, n) => ({ ...BUY, accountId: desk.id, clientOrderId: `id-${n}` }));
  expect([(await stranger.post('/v1/batches', { orders, ...more }, { key: 'k' })).status, reads]).toEqual([401, 1]);
});
