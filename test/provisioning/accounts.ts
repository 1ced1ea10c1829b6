import { expect, test } from 'vitest';
import { client, newKey } from '../support/desk.ts';
import { gate, serve } from '../support/helpers.ts';
import { MARKET, RESTING } from './samples.ts';

const ACCOUNTS = '/users/current/accounts';
const PROFILES = '/users/current/provisioning-profiles';
const WAIT = { headers: { prefer: 'wait=15' } };

export function accounts(world) {
  async function setUp(kind = 'wiredDesk') {
    const api = await world.newClient();
    const desk = await world[kind]({}, api);
    const path = `${ACCOUNTS}/${desk.id}`;
    return { api, desk, path, act: (action, body) => api.post(`${path}/${action}`, body) };
  }

  test('transaction-id replays, conflicts, says "accepted" while it runs, and must agree with Idempotency-Key', async () => {
    const [api, { login, link }] = [await world.newClient(), await world.wiredDesk()];
    const body = {
      name: 'desk',
      login: login.accountId,
      password: login.token,
      venue: { type: 'metatrader', baseUrl: login.baseUrl },
    };
    const create = (sent, key) => api.post(ACCOUNTS, sent, { key, headers: { 'transaction-id': 'tx-1' } });
    const [reached, venue] = [gate(), gate()];
    link.intercept = async () => {
      reached.open();
      await venue.opened;
    };
    const first = create(body);
    await reached.opened;
    expect(await create(body)).toMatchObject({
      status: 202,
      headers: { 'retry-after': '1' },
      body: { error: 'AcceptedError' },
    });
    venue.open();

    await first;
    expect(await create(body, 'tx-1')).toMatchObject({
      status: 201,
      headers: { 'idempotent-replayed': 'true' },
      body: (await first).body,
    });
    expect(await create({ ...body, password: 'other' })).toMatchObject({
      status: 409,
      body: { error: 'ConflictError', fields: ['password'] },
    });
    expect(await create(body, 'tx-2')).toMatchObject({ status: 400, body: { error: 'ValidationError' } });
  });

  test.for(['wiredDesk', 'alpacaDesk'])(
    'at %s, one venue account is registered once, however many race',
    async (kind) => {
      const [api, { login }] = [await world.newClient(), await world[kind]()];
      const answers = await Promise.all(
        Array.from({ length: 5 }, () => api.post('/v1/accounts', { name: 'twin', venue: login })),
      );
      expect(answers.map(({ body }) => body.code ?? 'made').sort()).toEqual([
        ...Array(4).fill('duplicate_account'),
        'made',
      ]);
    },
  );

  test('new secrets are checked before they are kept, and must open the same account', async () => {
    const { api, desk, path } = await setUp('alpacaDesk');
    const rotate = (body) => api.call('PUT', `${path}/credentials`, { body });
    expect((await rotate({ password: 'wrong' })).body.code).toBe('venue_login_failed');
    expect((await desk.place(MARKET)).status).toBe(201);

    const stranger = await world.alpacaDesk();
    desk.link.intercept = async ({ response }) =>
      response.end(stranger.answer({ method: 'GET', path: '/v2/account', headers: stranger.headers() }).body);
    expect((await rotate({ password: 'someone-elses' })).body.message).toContain('another account');
    desk.link.intercept = async () => false;

    await rotate({ password: desk.login.secretKey, limits: { maxQuantity: 19 } });
    expect((await api.get(`${path}/audit`)).body.items[0]).toMatchObject({
      type: 'account.credentials_updated',
      limits: { maxQuantity: '19' },
    });

    desk.changeSecret('rotated-secret');
    expect((await api.post(`${path}/redeploy`)).body.code).toBe('venue_login_failed');
    expect([(await rotate({ password: 'rotated-secret' })).status, (await desk.place(MARKET)).status]).toEqual([
      204, 201,
    ]);
  });

  test.for(['account', 'organisation'])(
    'an undeployed %s takes no new exposure, while cancels, closes and stops go on',
    async (scope) => {
      const { api, desk, act } = await setUp();
      const throwSwitch = (action) => (scope === 'account' ? act(action) : api.post(`/v1/organisation/${action}`));
      const key = newKey();
      const [filled, resting] = [
        (await desk.place(MARKET, { key })).body.order,
        (await desk.place(RESTING)).body.order,
      ];
      expect((await throwSwitch('undeploy')).status).toBe(204);

      const refused = await Promise.all([
        desk.place(MARKET),
        desk.amend(resting, { limitPrice: 1.06 }),
        desk.replace(resting, { quantity: 20 }),
        api.post('/v1/batches', { orders: [{ accountId: desk.id, ...MARKET }] }, { key: newKey() }),
        act('trade', { actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 1 }),
        act('trade', { actionType: 'ORDER_MODIFY', orderId: resting.venueOrderId, openPrice: 1.06 }),
      ]);
      expect(refused.map(({ body }) => body.code)).toEqual(refused.map(() => 'account_undeployed'));
      expect((await desk.place(MARKET, { key })).headers['idempotent-replayed']).toBe('true');
      const allowed = [
        await desk.amend(filled, { stopLoss: 1.01 }),
        await desk.cancel(resting),
        await desk.close(filled.positionId),
      ];
      expect([allowed.map(({ body }) => body.outcome), await desk.book()]).toEqual([
        ['applied', 'applied', 'applied'],
        { working: [], held: 0 },
      ]);

      await throwSwitch('deploy');
      expect((await desk.place(MARKET)).status).toBe(201);
    },
  );

  test('undeploy stops what is queued and the rest of a batch, even if the account is deployed again at once', async () => {
    const { api, desk, act } = await setUp();
    let sends = 0;
    const thrown = gate();
    desk.link.intercept = async ({ write }) => {
      if (!write) return;
      if (++sends === 4)
        await act('undeploy')
          .then(() => act('deploy'))
          .then(thrown.open);
      await thrown.opened;
    };
    const { legs } = (
      await api.post(
        '/v1/batches',
        { orders: Array(12).fill({ accountId: desk.id, ...MARKET }) },
        { key: newKey(), ...WAIT },
      )
    ).body;
    expect(legs.map(({ reason }) => reason).slice(4)).toEqual(Array(8).fill('account_undeployed'));
    expect((await desk.book()).held).toBe(40);
  });

  test('a deploy that is still checking its login does not lift an undeploy that came meanwhile', async () => {
    const { desk, act } = await setUp();
    desk.link.intercept = async () => {
      desk.link.intercept = async () => false;
      await act('undeploy');
    };
    expect([(await act('redeploy')).body.code, (await desk.place(MARKET)).body.code]).toEqual([
      'account_undeployed',
      'account_undeployed',
    ]);
  });

  test('a queued replace that undeploy stops leaves the old order resting', async () => {
    const { api, desk, act } = await setUp();
    const { order } = (await desk.place(RESTING)).body;
    // Throttled to the end, as a send that had passed the switch before it was thrown would rightly go through.
    desk.link.intercept = async ({ write, response }) =>
      write && response.writeHead(429, { 'content-type': 'application/json' }).end('{"message":"Too Many Requests"}');
    const { operationId } = (await desk.replace(order, { quantity: 5 })).body;
    await act('undeploy');
    await world.settledUnaided(operationId);
    const stored = (await world.table.partition(`A#${desk.id}`)).filter(({ progress }) => progress);
    const reasons = await Promise.all(
      stored.map(async ({ id }) => {
        await world.settledUnaided(`op_${id}`);
        return (await api.get(`/v1/operations/op_${id}`)).body.reason;
      }),
    );
    expect(reasons.filter(Boolean)).toEqual(['account_undeployed', 'account_undeployed']);
    expect((await desk.book()).working).toEqual([{ price: 1.05, left: 10 }]);
  });

  test('accounts that are made at once on one profile each log in once', async () => {
    const api = await world.newClient();
    let logins = 0;
    const broker = await serve(({ url }, _body, response) => {
      if (url.includes('account-information')) logins++;
      response.end('{}');
    });
    const provisioningProfileId = (
      await api.post(PROFILES, { name: 'p', venue: { type: 'metatrader', baseUrl: broker.url } })
    ).body.id;
    const made = await Promise.all(
      [1, 2, 3, 4, 5, 6].map((login) =>
        api.post(ACCOUNTS, { name: 'a', login, password: newKey(), provisioningProfileId }),
      ),
    );
    expect([made.map(({ status }) => status), logins]).toEqual([Array(6).fill(201), 6]);
    await broker.close();
  });

  test('delete waits for open operations, keeps the history, and drops the secrets later', async () => {
    const { api, desk, path } = await setUp();
    const key = newKey();
    const { order } = (await desk.place(RESTING, { key })).body;
    expect((await api.call('DELETE', path)).body.code).toBe('operations_open');
    await desk.cancel(order);
    expect((await api.call('DELETE', path)).status).toBe(204);
    expect([(await api.get(path)).status, (await desk.place(MARKET)).status, (await api.get(ACCOUNTS)).body]).toEqual([
      404,
      404,
      [],
    ]);

    const stored = async () =>
      (await world.table.partition(`ORG#${(await world.table.order(order.id)).orgId}`)).find(
        ({ id }) => id === desk.id,
      );
    await world.invoke('Sweep');
    expect((await stored()).sealedSecrets).toBeDefined();
    await world.table.put({ ...(await stored()), deletedAtMs: 1 });
    await world.invoke('Sweep');
    expect(await stored()).not.toHaveProperty('sealedSecrets');
    expect([(await desk.read(order)).status, (await desk.place(RESTING, { key })).body.order.id]).toEqual([
      'canceled',
      order.id,
    ]);
    expect((await api.get(`${path}/audit`)).body.items[0].type).toBe('account.deleted');
  });

  test('a second address takes lookups, and sends that provably missed the first, but no send that may have arrived', async () => {
    const { api, desk, path, act } = await setUp();
    expect((await act('increase-reliability', { baseUrl: `${world.url}/elsewhere` })).body.code).toBe(
      'venue_login_failed',
    );
    await act('increase-reliability', { baseUrl: `${world.url}/paper` });
    expect((await api.get(path)).body.reliability).toBe('high');

    desk.link.intercept = async ({ response, forward }) => (await forward()) && response.destroy();
    const { progress } = await world.settledUnaided((await desk.place(MARKET)).body.operationId);
    expect([progress.state, await desk.tally()]).toEqual(['applied', { sends: 1, orders: 1 }]);
    await desk.link.down();
    expect([(await desk.place(MARKET)).body.outcome, await desk.tally()]).toEqual(['applied', { sends: 2, orders: 2 }]);
    expect((await desk.list('positions')).items).toHaveLength(2);
  });

  test('enable-risk-management-api needs limits, and no other enable-* exists', async () => {
    const { api, desk, path, act } = await setUp();
    expect((await act('enable-risk-management-api')).status).toBe(400);
    await api.call('PUT', path, { body: { limits: { symbols: ['EURUSD'], maxQuantity: 5 } } });
    expect([(await act('enable-risk-management-api')).status, (await act('enable-metastats-api')).status]).toEqual([
      204, 404,
    ]);
    const answers = [
      await desk.place(MARKET),
      await desk.place({ ...MARKET, symbol: 'AAPL', quantity: 1 }),
      await desk.place({ ...MARKET, quantity: 5 }),
    ];
    expect(answers.map(({ body }) => body.code)).toEqual(['limit_exceeded', 'limit_exceeded', undefined]);
  });

  test('a profile gives connection defaults, which redeploy takes up, and its symbols.json shapes orders', async () => {
    const [api, broker] = [await world.newClient(), await world.wiredDesk()];
    const { type, baseUrl, accountId: login, token: password } = broker.login;
    const profile = `${PROFILES}/${(await api.post(PROFILES, { name: 'broker', venue: { type, baseUrl, timeoutMs: 7_000 } })).body.id}`;
    const { id, venue } = (
      await api.post(ACCOUNTS, {
        name: 'a',
        login,
        password,
        provisioningProfileId: profile.split('/').at(-1),
        venue: { settleAfterMs: 1 },
      })
    ).body;
    expect(venue).toMatchObject({ baseUrl, timeoutMs: 7_000 });
    await api.call('PUT', profile, { body: { venue: { timeoutMs: 9_000, settleAfterMs: 2 } } });
    await api.post(`${ACCOUNTS}/${id}/redeploy`);
    expect((await api.get(`${ACCOUNTS}/${id}`)).body.venue).toMatchObject({ timeoutMs: 9_000, settleAfterMs: 1 });

    const upload = (body) => api.call('PUT', `${profile}/symbols.json`, { body });
    expect((await upload('')).body.message).toBe('file: is empty');
    expect((await upload({ GOLD: { lot_step: 1 } })).body.message).toBe(
      'GOLD.lot_step: is not known; did you mean lotStep?',
    );
    await upload(
      `\uFEFF${JSON.stringify({ GOLD: { symbol: 'XAUUSD', lotStep: 0.1, minQuantity: 0.2, maxQuantity: 5 } })}\r\n`,
    );
    const gold = (quantity) =>
      api.post(`/v1/accounts/${id}/orders`, { symbol: 'GOLD', side: 'buy', quantity }, { key: newKey() });
    for (const quantity of [0.1, 0.25, 5.1])
      expect((await gold(quantity)).body.errors).toMatchObject([{ field: 'quantity' }]);
    expect([(await gold(0.3)).body.order.symbol, (await broker.ledger()).orders]).toMatchObject([
      'GOLD',
      [{ symbol: 'XAUUSD' }],
    ]);
    const agent = client(world.url, (await api.post('/v1/agent-keys', { limits: { symbols: ['GOLD'] } })).body.key);
    const trade = async (body) => (await agent.post(`/mt5/${id}/trade`, body)).body;
    expect((await trade({ actionType: 'ORDER_TYPE_BUY', symbol: 'XAUUSD', volume: 6 })).details).toMatchObject([
      { parameter: 'quantity' },
    ]);
    expect(
      (await trade({ actionType: 'POSITION_MODIFY', positionId: (await broker.ledger()).positions[0].id, stopLoss: 1 }))
        .outcome,
    ).toBe('applied');
    await api.post(`/v1/accounts/${id}/liquidate`, { symbol: 'GOLD' }, { key: newKey() });
    expect([(await broker.book()).held, (await api.call('DELETE', profile)).body.code]).toEqual([0, 'profile_in_use']);
  });

  test('a file of up to 300 KB comes back byte for byte, sent bare or in a form', async () => {
    const api = await world.newClient();
    const file = `${PROFILES}/${(await api.post(PROFILES, { name: 'files' })).body.id}/servers.dat`;
    const content = Buffer.from(Array.from({ length: 300 * 1024 }, (_, index) => (index * 7) % 256));
    const put = (body, type = 'application/octet-stream') =>
      api.call('PUT', file, { body, headers: { 'content-type': type } });
    const form = new FormData();
    form.set('file', new Blob([content.subarray(1)]), 'servers.dat');
    const encoded = new Response(form);

    for (const [expected, ...sent] of [
      [content, content],
      [content.subarray(1), Buffer.from(await encoded.arrayBuffer()), encoded.headers.get('content-type')],
    ]) {
      expect((await put(...sent)).status).toBe(204);
      expect((await api.get(file)).body.base64 === expected.toString('base64')).toBe(true);
    }
    expect((await put(content, 'multipart/form-data; boundary=€')).status).toBe(400);
    expect((await put(Buffer.concat([content, Buffer.of(1)]))).status).toBe(413);
  });
}
