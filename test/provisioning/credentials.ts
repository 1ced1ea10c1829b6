import { expect, test } from 'vitest';
import { client, deskOf, newKey } from '../support/desk.ts';
import { startWorld } from '../support/world.ts';
import { MARKET } from './samples.ts';

const NARROW = '/users/current/narrow-down-auth-token';
const TOKENS = '/users/current/tokens';

export function credentials(world) {
  const as = ({ body }) => client(world.url, body.key ?? body.token ?? body.apiKey);
  const isAlive = async (api) => (await api.get('/v1/accounts')).status === 200;

  test('50 concurrent mints with one key make one credential and show its secret once, and another instance replays it', async () => {
    const api = await world.newClient();
    const mint = (through) => through.post('/v1/agent-keys', { name: 'bot' }, { key: 'mint' });
    const answers = await Promise.all(Array.from({ length: 50 }, () => mint(api)));
    const shown = answers.filter(({ body }) => body.key);
    expect([shown.length, new Set(answers.map(({ status, body }) => status + body.id)).size]).toEqual([1, 1]);

    const restarted = await startWorld({}, world.dataDirectory);
    const retry = await mint(client(restarted.url, api.apiKey)).finally(restarted.stop);
    expect(retry.body).toMatchObject({ id: shown[0].body.id, key: null });
    expect([(await api.get('/v1/agent-keys')).body.items.length, await isAlive(as(shown[0]))]).toEqual([1, true]);
  });

  test('a lost commit reply gives the true result, or a 500 that names what may exist', async () => {
    const api = await world.newClient();
    const mint = (times) => {
      const name = newKey();
      world.dynamo.spoil({ operation: 'TransactWriteItems', having: [name], fault: 'drop_reply', times });
      return api.post(TOKENS, { name });
    };
    expect(await isAlive(as(await mint(1)))).toBe(true);
    const { status, body } = await mint(3);
    expect([status, body.outcome, body.token]).toEqual([500, 'unknown', undefined]);
    expect((await api.get(TOKENS)).body.items.map(({ id }) => id)).toContain(body.created_id);
  });

  test('a rotation ends the old secret, a replayed one rotates nothing, and a revocation holds at once', async () => {
    const api = await world.newClient();
    const made = await api.post('/v1/readonly-keys', {});
    const path = `/v1/readonly-keys/${made.body.id}`;
    const rotated = await api.post(`${path}/rotate`, undefined, { key: 'rotate' });
    await api.post(`${path}/rotate`, undefined, { key: 'rotate' });
    expect([rotated.body.id, await isAlive(as(made)), await isAlive(as(rotated))]).toEqual([made.body.id, false, true]);
    expect((await api.call('DELETE', `/v1/agent-keys/${made.body.id}`)).status).toBe(404);
    await api.call('DELETE', path);
    expect([await isAlive(as(rotated)), (await api.get('/v1/readonly-keys')).body.items]).toEqual([false, []]);
  });

  test('a key cannot rotate itself', async () => {
    const made = await (await world.newClient()).post('/dashboard/api-keys', {});
    expect([
      (await as(made).post(`/dashboard/api-keys/${made.body.id}/rotate`)).status,
      await isAlive(as(made)),
    ]).toEqual([403, true]);
  });

  test('credentials are listed in pages, without their secrets', async () => {
    const api = await world.newClient();
    const ids = (await Promise.all([1, 2, 3].map(() => api.post(TOKENS, {})))).map(({ body }) => body.id);
    const first = (await api.get(`${TOKENS}?limit=2`)).body;
    const second = (await api.get(`${TOKENS}?limit=2&cursor=${first.nextCursor}`)).body;
    expect([[...first.items, ...second.items].map(({ id }) => id), second.nextCursor]).toEqual([ids.sort(), null]);
    expect(JSON.stringify(first)).not.toMatch(/ook_|hash/);
  });

  test("one credential's key does not give it another's result", async () => {
    const api = await world.newClient();
    const other = as(await api.post('/dashboard/api-keys', {}));
    const [mine, theirs] = [await api.post(TOKENS, {}, { key: 'same' }), await other.post(TOKENS, {}, { key: 'same' })];
    expect([theirs.body.id === mine.body.id, theirs.headers['idempotent-replayed']]).toEqual([false, undefined]);
  });

  test.for(['revoked', 'rotated'])(
    'a narrowed token is never wider than its parent, and dies when any ancestor is %s',
    async (fate) => {
      const api = await world.newClient();
      const [mine, other] = [await api.desk(), await api.desk()];
      const root = await api.post('/v1/agent-keys', { accountIds: [mine.id], limits: { maxQuantity: 5 } });
      expect((await as(root).post(NARROW, { accountIds: [other.id] })).status).toBe(400);
      const child = as(await as(root).post(NARROW, {}));
      const reader = as(await child.post(NARROW, { readOnly: true }));
      const tries = [
        [child, other, 1],
        [child, mine, 6],
        [as(await reader.post(NARROW, { readOnly: false })), mine, 1],
        [child, mine, 5],
      ];
      const place = ([who, desk, quantity]) =>
        who.post(`/v1/accounts/${desk.id}/orders`, { ...MARKET, quantity }, { key: newKey() });
      expect((await Promise.all(tries.map(place))).map(({ body }) => body.code)).toEqual([
        'not_found',
        'limit_exceeded',
        'forbidden',
        undefined,
      ]);

      await (fate === 'revoked'
        ? api.call('DELETE', `/v1/agent-keys/${root.body.id}`)
        : api.post(`/v1/agent-keys/${root.body.id}/rotate`));
      expect([await isAlive(child), await isAlive(reader), (await api.get(NARROW)).body.items]).toEqual([
        false,
        false,
        [],
      ]);
    },
  );

  test.for([
    ['kept to other accounts', '/dashboard/api-keys', true],
    ['for the sandbox', '/v1/sandbox/keys', false],
  ])(
    'a key %s learns nothing of a live account, even through a shared idempotency key',
    async ([, path, restricted]) => {
      const api = await world.newClient();
      const [paper, live] = [await api.desk(), await world.wiredDesk({}, api)];
      const [key, batchKey, named] = [newKey(), newKey(), { ...MARKET, clientOrderId: 'named' }];
      const { operationId, order } = (await live.place(MARKET, { key })).body;
      await live.place(named, { key: undefined });
      const orders = [{ accountId: live.id, ...MARKET }];
      const batch = (await api.post('/v1/batches', { orders }, { key: batchKey })).body;

      const outsider = as(await api.post(path, restricted ? { accountIds: [paper.id] } : {}));
      const answers = await Promise.all([
        ...[
          `orders/${order.id}`,
          `operations/${operationId}`,
          `batches/${batch.id}`,
          `accounts/${live.id}/positions`,
        ].map((tail) => outsider.get(`/v1/${tail}`)),
        outsider.get(`/users/current/accounts/${live.login.accountId}/audit`),
        outsider.post(`/v1/accounts/${live.id}/orders`, MARKET, { key }),
        outsider.post(`/v1/accounts/${live.id}/orders`, named),
        outsider.post('/v1/batches', { orders }, { key: batchKey }),
        outsider.post(`/v1/accounts/${live.id}/liquidate`, {}, { key: newKey() }),
      ]);
      expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 404));
      const seen = [
        await outsider.get('/v1/operations'),
        await outsider.get(`/v1/operations?idempotencyKey=${key}`),
        await outsider.post('/v1/idempotency-keys/void', { key }),
        await outsider.get('/v1/accounts'),
      ];
      expect(seen.filter(({ text }) => text.includes(live.id.slice(4)))).toEqual([]);
      expect((await (await deskOf(outsider, paper.id)).place(MARKET)).status).toBe(201);
    },
  );

  test('a grant that is widened in the table stops working', async () => {
    const api = await world.newClient();
    const made = await api.post('/v1/readonly-keys', {});
    const item = (await world.table.partition(`ORG#${(await api.get('/v1/organisation')).body.id}`)).find(
      ({ id }) => id === made.body.id,
    );
    await world.table.put({ ...item, grant: { ...item.grant, access: 'own' } });
    expect(await isAlive(as(made))).toBe(false);
  });
}
