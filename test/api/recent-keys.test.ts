import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS } from '../../lambdas/core/timing.ts';
import { recentKeys } from '../../lambdas/operations/recent-keys.ts';
import { alpacaBroker } from '../../verify/brokers/alpaca.ts';
import { newContext } from '../support/context.ts';
import { inProcess } from '../support/in-process.ts';
import { openLink } from '../support/link.ts';

test("a retry gets its key's order, whether the instance remembers that order, none, or an older one", async () => {
  const [context, broker] = [await newContext(), alpacaBroker()];
  const [api, link] = [await inProcess(context), await openLink(broker.answer)];
  onTestFinished(link.down);
  const body = { name: 'desk', venue: { ...broker.login, baseUrl: link.url } };
  const path = { accountId: (await api.call('POST /v1/accounts', { body })).body.id };
  const placeAt = async (instance, quantity) => {
    context.recentKeys = instance;
    const order = { symbol: 'AAPL', side: 'buy', quantity };
    return (await api.call('POST /v1/accounts/{accountId}/orders', { path, body: order, key: 'k' })).body.order.id;
  };
  const [one, two] = [recentKeys(), recentKeys()];

  const first = await placeAt(one, '1');
  expect([await placeAt(one, '1'), await placeAt(two, '1')]).toEqual([first, first]);

  context.clock.ms += 2 * DAY_MS;
  const second = await placeAt(two, '2');
  expect(second).not.toBe(first);
  expect([await placeAt(one, '2'), await placeAt(two, '2')]).toEqual([second, second]);
  expect(link.writes).toHaveLength(2);
});
