import { describe, expect, test } from 'vitest';
import { openApiDocument } from '../../build/openapi/document.ts';
import { OrderonceClient } from '../../lib/client/index.ts';
import { envOf, run } from '../cli/run.ts';
import { BUY } from '../support/desk.ts';
import { scripted } from './network.ts';

const key = { key: 'k' };
const first = (list) => list.next();

/** The API answers these with a 204. */
const BODILESS = {
  'accounts.undeploy': ({ accounts }) => accounts.undeploy('a'),
  'accounts.deploy': ({ accounts }) => accounts.deploy('a'),
  'accounts.delete': ({ accounts }) => accounts.delete('a'),
  'organisation.undeploy': ({ organisation }) => organisation.undeploy(),
  'organisation.deploy': ({ organisation }) => organisation.deploy(),
  'apiKeys.revoke': ({ apiKeys }) => apiKeys.agent.revoke('a'),
  'request, of a kill switch': (client) => client.request('POST', '/v1/organisation/undeploy', key),
};

const WITH_BODY = {
  'accounts.get': ({ accounts }) => accounts.get('a'),
  'accounts.create': ({ accounts }) => accounts.create({ name: 'a' }),
  'accounts.update': ({ accounts }) => accounts.update('a', {}),
  'accounts.list': ({ accounts }) => first(accounts.list()),
  'organisation.get': ({ organisation }) => organisation.get(),
  'apiKeys.create': ({ apiKeys }) => apiKeys.agent.create({}),
  'webhooks.rotate': ({ webhooks }) => webhooks.rotate('a'),
  placeOrder: (client) => client.placeOrder('a', BUY, key),
  liquidate: (client) => client.liquidate('a', {}, key),
  checkBatch: (client) => client.checkBatch({ orders: [] }),
  checkAllocation: (client) => client.checkAllocation({}),
  voidKey: (client) => client.voidKey(key),
  findByKey: (client) => client.findByKey(key),
  resolve: (client) => client.resolve('a', {}),
  trace: (client) => client.trace({ id: 'a' }),
  getOrder: (client) => client.getOrder('a'),
  getOperation: (client) => client.getOperation('a'),
  getBatch: (client) => client.getBatch('a'),
  getPositions: (client) => client.getPositions('a'),
  getReconciliation: (client) => client.getReconciliation('a'),
  events: (client) => first(client.events()),
  getBalance: (client) => client.getBalance('a'),
};

/** Its deadline leaves no time for a second attempt. */
const answeredWith = (status, body = null) =>
  new OrderonceClient({
    url: 'http://127.0.0.1',
    apiKey: 'secret',
    backoffMs: 5_000,
    deadlineMs: 1_000,
    fetch: async () => new Response(body, { status }),
  });

async function takenAsAnswered(client, calls) {
  const taken = [];
  for (const [name, call] of Object.entries(calls)) {
    const error = await call(client).then(
      () => void taken.push(name),
      (thrown) => thrown,
    );
    if (error) expect(error.name).toMatch(/OutcomeUnknownError|UnavailableError/);
  }
  return taken;
}

describe("a proxy's own success is not an answer", () => {
  test.for(['{}', '{"ok":true}', '{"id":"request-1"}', '[]', '<html>Sign in</html>', ''])('200 %s', async (body) => {
    expect(await takenAsAnswered(answeredWith(200, body), { ...BODILESS, ...WITH_BODY })).toEqual([]);
  });

  test('a 204, where the API gives a body', async () => {
    expect(await takenAsAnswered(answeredWith(204), { ...BODILESS, ...WITH_BODY })).toEqual(Object.keys(BODILESS));
  });

  test('on any route that is called with `request`', async () => {
    const routes = Object.entries(openApiDocument().paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { responses }]) => ({ method: method.toUpperCase(), path, responses })),
    );
    const calls = Object.fromEntries(
      routes.map(({ method, path }) => [`${method} ${path}`, (client) => client.request(method, path, key)]),
    );
    expect(await takenAsAnswered(answeredWith(200, '{}'), calls)).toEqual([]);
    expect(await takenAsAnswered(answeredWith(204), calls)).toEqual(
      routes.filter(({ responses }) => responses[204]).map(({ method, path }) => `${method} ${path}`),
    );
  });

  test("for the command line's kill switch", async () => {
    const account = { id: 'acc_1', state: 'UNDEPLOYED', venue: {}, connection: { state: 'up' } };
    const { url, seen } = await scripted([200, {}], [204, ''], [200, account]);
    const { code } = await run('accounts undeploy acc_1', envOf({ url, apiKey: 'secret' }));
    expect([code, seen.map(({ method }) => method)]).toEqual([0, ['POST', 'POST', 'GET']]);
  });
});

test('a wait follows a liquidation that gains legs, until the liquidation itself has settled', async () => {
  const leg = { operationId: 'op_1', outcome: 'applied' };
  const pending = { operationId: 'bat_1', outcome: 'pending', legs: [leg] };
  const done = { ...pending, outcome: 'applied', legs: [leg, { ...leg, operationId: 'op_2' }], remaining: [] };
  const { url } = await scripted([200, pending], [200, done]);
  expect(await new OrderonceClient({ url, apiKey: 'secret', backoffMs: 1 }).settled(pending)).toEqual(done);
});
