import { expect, onTestFinished, test } from 'vitest';
import { sweep } from '../../lambdas/workers/sweep.ts';
import { deliveryKey, listDeliveries } from '../../lambdas/workers/webhooks/delivery.ts';
import { newContext } from '../support/context.ts';
import { RESTING_BUY } from '../support/desk.ts';
import { eventually, gate, serve } from '../support/helpers.ts';
import { inProcess } from '../support/in-process.ts';

const STOP_OUT = {
  id: '7',
  type: 'DEAL_TYPE_SELL',
  entryType: 'DEAL_ENTRY_OUT',
  reason: 'DEAL_REASON_SO',
  symbol: 'EURUSD',
  volume: 1,
  price: 1.1,
};

/** A webhook, and an account at a broker whose history shows one stop-out. */
async function setUp() {
  const context = await newContext();
  const api = await inProcess(context);
  const broker = { ready: undefined, historyReads: 0 };
  const server = await serve(async ({ url }, _body, response) => {
    await broker.ready;
    const isHistory = url.includes('/first/history-deals');
    if (isHistory) broker.historyReads++;
    const isTrade = url.endsWith('/trade');
    response.end(JSON.stringify(isHistory ? [STOP_OUT] : isTrade ? { numericCode: 10009, orderId: '1' } : {}));
  });
  onTestFinished(server.close);
  async function addAccount(accountId) {
    const venue = { type: 'metatrader', baseUrl: server.url, accountId, token: 'a-token' };
    return (await api.call('POST /v1/accounts', { body: { name: 'desk', venue } })).body.id;
  }
  await addAccount('first');
  const hook = (await api.call('POST /v1/webhooks', { body: { url: server.url } })).body;
  const woken = [];
  return {
    context,
    broker,
    woken,
    addAccount,
    placeOn: (accountId) =>
      api.call('POST /v1/accounts/{accountId}/orders', { path: { accountId }, body: RESTING_BUY, key: accountId }),
    sweep: () => sweep(api.invocation(), { start: async (name) => void woken.push(name) }),
    deliveries: async () => (await listDeliveries(context, hook.id, { limit: 100 })).items,
  };
}

test('a close that has been delivered is not announced again, though the next reading of history overlaps it', async () => {
  const { context, broker, sweep, deliveries } = await setUp();
  await sweep();
  const [delivery] = await deliveries();
  // Should its webhook be deleted first, nothing else would remove it.
  expect(delivery.ttl).toBeGreaterThan(context.clock.nowMs() / 1000);
  await context.table.write({ action: 'delete', key: deliveryKey(delivery.id) });

  await sweep();
  expect([broker.historyReads, await deliveries()]).toEqual([2, []]);
});

test('a due delivery is woken although the broker hangs, on more accounts than the sweep reads at once', async () => {
  const { broker, addAccount, placeOn, sweep, woken } = await setUp();
  await sweep();
  for (let index = 0; index < 20; index++) await placeOn(await addAccount(`account-${index}`));

  const answering = gate();
  broker.ready = answering.opened;
  const swept = sweep();
  await eventually(() => woken.length > 0, 5_000).finally(answering.open);
  expect((await swept).working).toBe(20);
  expect(woken).toEqual([expect.stringMatching(/^dlv_/)]);
});
