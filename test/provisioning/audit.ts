import { expect, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';
import { MARKET, RESTING } from './samples.ts';

export function audit(world) {
  async function whole(api, path) {
    const items = [];
    for (let cursor = ''; cursor !== null;) {
      const { body } = await api.get(`${path}?limit=2${cursor && `&cursor=${cursor}`}`);
      items.push(...body.items);
      cursor = body.nextCursor;
    }
    return items.reverse();
  }

  test("an account's log has each call once, in order and in pages, with its outcome kept current", async () => {
    const api = await world.newClient();
    const desk = await api.desk();
    const path = `/users/current/accounts/${desk.id}`;
    await desk.fault({ kind: 'drop_reply' }, { kind: 'fail_lookups' });
    const key = newKey();
    const { operationId, audit: by } = (
      await desk.place(MARKET, { key, headers: { 'x-actor': 'bot', 'x-reason': 'signal%2017' } })
    ).body;
    const entry = {
      type: 'trade.place',
      actor: 'bot',
      reason: 'signal 17',
      route: 'POST /v1/accounts/{accountId}/orders',
      idempotencyKey: key,
      key_id: by.key_id,
      operationId,
    };
    expect((await api.get(`${path}/audit?limit=1`)).body.items).toEqual([
      { ...entry, outcome: 'unknown', time: expect.any(String) },
    ]);

    await desk.clearFaults();
    await desk.place(MARKET, { key });
    await desk.replace((await desk.place(RESTING)).body.order, { quantity: 5 });
    await api.post(
      '/v1/batches',
      { orders: Array(5).fill({ accountId: desk.id, ...MARKET }) },
      { key: newKey(), headers: { prefer: 'wait=15' } },
    );
    await api.post(`${path}/undeploy`);
    const log = await whole(api, `${path}/audit`);
    expect(log.map(({ type, outcome }) => `${type} ${outcome}`)).toEqual(
      ['account.created', 'trade.place', 'trade.place', 'trade.replace', 'trade.orders', 'account.undeployed'].map(
        (type) => `${type} applied`,
      ),
    );
    expect(log.map(({ actor }) => actor).slice(-2)).toEqual(['unknown', `api-key:${by.key_id}`]);
  });

  test("the organisation's log has what is not a trade, key conflicts among it", async () => {
    const api = await world.newClient();
    const { id } = await api.desk();
    await api.post(`/users/current/accounts/${id}/deploy`);
    await api.post('/users/current/narrow-down-auth-token', { name: 'one' }, { key: 'k' });
    await api.post('/users/current/narrow-down-auth-token', { name: 'two' }, { key: 'k' });
    expect(await whole(api, '/v1/audit')).toMatchObject([
      { type: 'api_key.created', actor: 'iam', key_id: null },
      ...['account.created', 'account.deployed', 'token.narrowed'].map((type) => ({ type, outcome: 'applied' })),
      {
        type: 'key.conflict',
        outcome: 'refused',
        fields: ['name'],
        fingerprint: expect.any(String),
        storedFingerprint: expect.any(String),
      },
    ]);
  });

  test('a spoofed actor changes nothing, even behind a bidi mark, and a broken escape in a reason is kept', async () => {
    const api = await world.newClient();
    const mint = (headers) => api.post('/v1/agent-keys', {}, { headers });
    for (const actor of ['user:root', '\u200buser:root', '\u202efirebase:x', 'api\u200f-key:key_000000000000']) {
      expect((await mint({ 'x-actor': actor })).body.code).toBe('invalid_actor');
    }
    await mint({ 'x-actor': 'o\u202eps', 'x-reason': 'цена up 5% %E2%86%91%0A%ZZ %FF' });
    expect((await whole(api, '/v1/audit')).slice(1)).toMatchObject([{ actor: 'ops', reason: 'цена up 5% ↑%ZZ %FF' }]);
  });

  test('the request log has a line for each request, replays and refusals too', async () => {
    const api = await world.newClient();
    const desk = await api.desk();
    const key = newKey();
    const { audit: by } = (await desk.place(MARKET, { key })).body;
    await desk.place(MARKET, { key });
    await desk.place({}, { key });
    const lines = () =>
      world
        .log()
        .split('\n')
        .filter((line) => line.includes(key) && line.endsWith('}'))
        .map((line) => JSON.parse(line));
    await eventually(() => lines().length >= 3);
    expect(lines().map(({ keyId, httpStatus, replayed }) => [keyId, httpStatus, replayed])).toEqual([
      [by.key_id, 201, false],
      [by.key_id, 201, true],
      [by.key_id, 400, false],
    ]);
  });
}
