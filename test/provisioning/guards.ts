import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { client, newKey } from '../support/desk.ts';
import { gate, serve } from '../support/helpers.ts';
import { MARKET, RESTING } from './samples.ts';

export function guards(world) {
  /** Every way to get a large order onto an account, given one that is resting there. */
  const waysIn = (api, desk, resting, big) => {
    const post = (path, body) => api.post(path, body, { key: newKey() });
    return [
      post(`/v1/accounts/${desk.id}/orders`, { ...MARKET, ...big }),
      post('/v1/batches', {
        orders: [
          { accountId: desk.id, ...MARKET, quantity: 1 },
          { accountId: desk.id, ...MARKET, ...big },
        ],
      }),
      post('/v1/allocations', { ...MARKET, ...big, lotStep: 1, accounts: [{ accountId: desk.id, weight: 1 }] }),
      api.call('PATCH', `/v1/orders/${resting.id}`, {
        body: { limitPrice: 1.06, quantity: big.quantity },
        key: newKey(),
      }),
      post(`/v1/orders/${resting.id}/replace`, { quantity: big.quantity }),
      post(`/mt5/${desk.id}/trade`, {
        actionType: 'ORDER_TYPE_BUY',
        symbol: big.symbol ?? 'EURUSD',
        volume: big.quantity,
      }),
      post(`/users/current/accounts/${desk.id}/trade`, {
        actionType: 'ORDER_MODIFY',
        orderId: resting.venueOrderId,
        openPrice: 1.06,
      }),
    ];
  };

  async function hooked(decide) {
    const api = await world.newClient();
    const desk = await world.alpacaDesk({}, api);
    const resting = (await desk.place({ ...RESTING, quantity: 20 })).body.order;
    const heard = [];
    const hook = { secret: '' };
    const server = await serve(async ({ headers }, body, response) => {
      const { data } = new Webhook(hook.secret).verify(body, headers);
      heard.push(data);
      await decide(data, response);
    });
    Object.assign(hook, (await api.post('/v1/pretrade-hooks', { url: server.url })).body);
    return { api, desk, resting, heard, hook, server };
  }

  test.for([
    ['size', { maxQuantity: 10 }, { quantity: 20 }],
    ['symbol', { symbols: ['GBPUSD'] }, { quantity: 20 }],
  ])("an agent's limit on %s holds by every way in, and the agent cannot lift it", async ([, limits, big]) => {
    const api = await world.newClient();
    const desk = await world.alpacaDesk({}, api);
    const resting = (await desk.place({ ...RESTING, quantity: 20 })).body.order;
    const agent = client(world.url, (await api.post('/v1/agent-keys', { limits })).body.key);

    const answers = await Promise.all(waysIn(agent, desk, resting, big));
    answers.push(
      await agent.post(
        `/v1/accounts/${desk.id}/orders`,
        { symbol: 'EURUSD', side: 'buy', notional: 1e6 },
        { key: newKey() },
      ),
    );
    expect(answers.map(({ status, body }) => [status, body.code])).toEqual(answers.map(() => [403, 'limit_exceeded']));
    expect([(await agent.post('/v1/agent-keys', {})).status, desk.link.writes.length]).toEqual([403, 1]);
    // No size stops a cancel, but a symbol that is not the key's does.
    const { outcome, code } = (await agent.post(`/v1/orders/${resting.id}/cancel`, {}, { key: newKey() })).body;
    expect(code ?? outcome).toBe(limits.symbols ? 'limit_exceeded' : 'applied');
  });

  test("a hook's refusal holds by every way in, and it is shown the order as it would stand", async () => {
    const { api, desk, resting, heard, server } = await hooked(({ order }, response) =>
      response.end(JSON.stringify({ allow: order.quantity === '1', reason: 'Too big.' })),
    );
    const answers = await Promise.all(waysIn(api, desk, resting, { quantity: 20 }));
    expect(answers.map(({ status, body }) => [status, body.code])).toEqual(
      answers.map(() => [403, 'pretrade_hook_refused']),
    );
    expect([answers[0].body.detail, desk.link.writes.length]).toEqual([expect.stringContaining('Too big.'), 1]);
    expect(heard.filter(({ action }) => action === 'amend')).toMatchObject(
      Array(2).fill({ accountId: desk.id, order: { symbol: 'EURUSD', limitPrice: '1.06', quantity: '20' } }),
    );
    await server.close();
  });

  test('a hook is called once for an order: not by a twin in flight, a replay, a dry run or a cancel', async () => {
    const [reached, verdict] = [gate(), gate()];
    const { api, desk, resting, heard, server } = await hooked(async (_, response) => {
      reached.open();
      await verdict.opened;
      response.end('{"allow":true}');
    });
    const key = newKey();
    const first = desk.place(
      { symbol: 'EURUSD', side: 'BUY', quantity: '10.0' },
      { key, headers: { 'x-actor': 'bot' } },
    );
    await reached.opened;
    expect([(await desk.place(MARKET, { key })).body.code, desk.link.writes.length]).toEqual([
      'idempotency_in_flight',
      1,
    ]);
    verdict.open();
    expect([(await first).status, (await desk.place(MARKET, { key })).status]).toEqual([201, 201]);
    await api.post('/v1/batches', { orders: [{ accountId: desk.id, ...MARKET }], dryRun: true });
    await desk.cancel(resting);
    expect(heard).toMatchObject([
      { action: 'place', actor: 'bot', idempotencyKey: key, order: { ...MARKET, type: 'market', timeInForce: 'day' } },
    ]);
    await server.close();
  });

  test.for([
    ['says nothing in time', () => {}],
    ['cuts the connection', (response) => response.destroy()],
    ['answers 500', (response) => response.writeHead(500).end('{"allow":true}')],
    ['answers without a verdict', (response) => response.end('{"allow":"yes"}')],
  ])('a hook that %s refuses the order, and its key stays free', async ([, fail]) => {
    let mended = false;
    const { desk, server } = await hooked((_, response) => (mended ? response.end('{"allow":true}') : fail(response)));
    const key = newKey();
    expect([(await desk.place(MARKET, { key })).body.code, desk.link.writes.length]).toEqual([
      'pretrade_hook_failed',
      1,
    ]);
    mended = true;
    expect(await desk.place({ ...MARKET, quantity: 2 }, { key })).toMatchObject({
      status: 201,
      body: { order: { quantity: '2' } },
    });
    await server.close();
  });

  test('an account that is undeployed while its hook decides sends nothing', async () => {
    const scene = await hooked(async (_, response) => {
      await scene.api.post(`/users/current/accounts/${scene.desk.id}/undeploy`);
      response.end('{"allow":true}');
    });
    expect([(await scene.desk.place(MARKET)).body.reason, scene.desk.link.writes.length]).toEqual([
      'account_undeployed',
      1,
    ]);
    await scene.server.close();
  });

  test('two changes that a hook allowed apart do not add up to an order that it never saw', async () => {
    const both = gate();
    const scene = await hooked(async (_, response) => {
      if (scene.heard.length === 2) both.open();
      await both.opened;
      response.end('{"allow":true}');
    });
    const { desk, resting, heard } = scene;
    const patient = { headers: { prefer: 'wait=15' } };
    const answers = await Promise.all([
      desk.amend(resting, { quantity: 100 }, patient),
      desk.amend(resting, { limitPrice: 1.06 }, patient),
    ]);
    const { quantity, limitPrice } = await desk.read(resting);
    expect(answers.filter(({ body }) => body.outcome === 'applied').length).toBeGreaterThan(0);
    expect(heard.map(({ order }) => order)).toContainEqual(expect.objectContaining({ quantity, limitPrice }));
    await scene.server.close();
  });

  test('a key that is voided while its hook decides never trades', async () => {
    const key = newKey();
    const scene = await hooked(async (_, response) => {
      await scene.api.post('/v1/idempotency-keys/void', { key });
      response.end('{"allow":true}');
    });
    expect([(await scene.desk.place(MARKET, { key })).body.code, scene.desk.link.writes.length]).toEqual([
      'idempotency_key_voided',
      1,
    ]);
    await scene.server.close();
  });

  test('a hook signs with its newest secret, keeps to its accounts, and is gone when deleted', async () => {
    const { api, desk, heard, hook, server } = await hooked((_, response) => response.end('{"allow":false}'));
    const rotated = (await api.post(`/v1/pretrade-hooks/${hook.id}/rotate-secret`)).body;
    expect((await desk.place(MARKET)).body.code).toBe('pretrade_hook_failed');
    hook.secret = rotated.secret;
    expect((await desk.place(MARKET)).body.code).toBe('pretrade_hook_refused');

    await api.call('DELETE', `/v1/pretrade-hooks/${hook.id}`);
    const other = await api.desk();
    hook.secret = (await api.post('/v1/pretrade-hooks', { url: server.url, accountIds: [other.id] })).body.secret;
    expect([(await desk.place(MARKET)).status, (await other.place(MARKET)).status, heard.length]).toEqual([
      201, 403, 2,
    ]);
    await server.close();
  });
}
