import { afterAll, beforeAll, expect, test } from 'vitest';
import { BUY, client, newKey } from '../support/desk.ts';
import { startWorld } from '../support/world.ts';

let one;
let two;

beforeAll(async () => {
  one = await startWorld({ functionTimeoutSeconds: '28' });
  two = await startWorld({ functionTimeoutSeconds: '28' }, one.dataDirectory);
});
afterAll(() => Promise.all([one?.stop(), two?.stop()]));

test('200 concurrent duplicates over two instances put one order at the venue', async () => {
  const desk = await one.desk();
  const key = newKey();
  const path = `/v1/accounts/${desk.id}/orders`;
  const answers = await Promise.all(
    Array.from({ length: 200 }, (_, index) =>
      (index % 2 ? one : two).post(path, BUY, { key, headers: { prefer: index % 4 < 2 ? 'wait=20' : undefined } }),
    ),
  );

  const placed = answers.filter(({ status }) => status === 201);
  expect(placed.length).toBeGreaterThanOrEqual(100);
  expect(new Set(placed.map(({ body }) => body.operationId)).size).toBe(1);
  expect(placed.filter(({ headers }) => !headers['idempotent-replayed'])).toHaveLength(1);
  expect(answers.filter(({ status, body }) => status !== 201 && body.code !== 'idempotency_in_flight')).toEqual([]);
  expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
});

test('a request whose sendBy passes while its twin commits is given the order, not a refusal', async () => {
  const desk = await one.desk();
  const key = newKey();
  const late = { ...BUY, sendBy: '2020-01-01T00:00:00Z' };
  const path = `/v1/accounts/${desk.id}/orders`;
  const reread = one.dynamo.hold({ operation: 'TransactWriteItems', having: ['ConditionCheck"', 'K#'] });
  const refusable = one.post(path, late, { key });
  await reread.reached;
  const twin = await two.post(path, BUY, { key });
  reread.release();
  expect((await refusable).body.operationId).toBe(twin.body.operationId);
});

test('another organisation using the same key gets its own order, and learns nothing', async () => {
  const [ours, rival] = [await one.desk(), await two.newClient()];
  const theirs = await rival.desk();
  const key = newKey();
  const first = (await ours.place({ ...BUY, clientOrderId: 'secret-signal' }, { key })).body;

  const probes = (accountId, { operationId, order }) => [
    rival.get(`/v1/orders/${order.id}`),
    rival.get(`/v1/operations/${operationId}`),
    rival.get(`/v1/accounts/${accountId}`),
    ...['paper', 'orders', 'positions', 'executions', 'balance'].map((part) =>
      rival.get(`/v1/accounts/${accountId}/${part}`),
    ),
    ...['cancel-all', 'liquidate', 'positions/1/close'].map((part) =>
      rival.post(`/v1/accounts/${accountId}/${part}`, {}, { key: newKey() }),
    ),
    ...['cancel', 'replace'].map((part) => rival.post(`/v1/orders/${order.id}/${part}`, {}, { key: newKey() })),
    rival.call('PATCH', `/v1/orders/${order.id}`, { body: { limitPrice: 1 }, key: newKey() }),
    rival.post('/v1/batches', { orders: [{ accountId, ...BUY }], dryRun: true }),
    rival.get(`/users/current/accounts/${accountId}/positions`),
    rival.post(`/mt5/${accountId}/trade`, { actionType: 'POSITIONS_CLOSE_SYMBOL', symbol: 'EURUSD' }),
    rival.get(`/v1/operations?accountId=${accountId}&idempotencyKey=secret-signal`),
    rival.post(`/v1/accounts/${accountId}/orders`, BUY, { key }),
    rival.post(`/v1/accounts/${accountId}/orders`, { ...BUY, clientOrderId: 'secret-signal' }),
    rival.post('/v1/idempotency-keys/void', { key: 'secret-signal', accountId }),
  ];
  const nobody = '0'.repeat(34);
  const real = await Promise.all(probes(ours.id, first));
  const invented = await Promise.all(
    probes('acc_000000000000', { operationId: `op_${nobody}`, order: { id: `ord_${nobody}` } }),
  );
  expect(real.map(({ status }) => status)).toEqual(real.map(() => 404));
  expect(real.map(({ text }) => text)).toEqual(invented.map(({ text }) => text));
  expect((await rival.get(`/v1/operations?idempotencyKey=${key}`)).body.items).toEqual([]);
  expect((await rival.get('/v1/accounts')).body.items.map(({ id }) => id)).toEqual([theirs.id]);

  const own = await theirs.place({ ...BUY, quantity: '3' }, { key });
  expect([own.status, own.headers['idempotent-replayed']]).toEqual([201, undefined]);
  expect([(await ours.ledger()).orders, (await theirs.ledger()).orders]).toMatchObject([
    [{ volume: 0.5 }],
    [{ volume: 3 }],
  ]);
});

test('a key with the right ids and the wrong secret learns nothing and changes nothing', async () => {
  const desk = await one.desk();
  const key = newKey();
  await desk.place(BUY, { key });
  const forged = client(one.url, one.apiKey.replace(/_\w{40}$/, `_${'0'.repeat(40)}`));
  for (const [body, sent] of [
    [BUY, key],
    [{ ...BUY, quantity: '2' }, key],
    [BUY, newKey()],
    ['{', newKey()],
  ]) {
    const answer = await forged.post(`/v1/accounts/${desk.id}/orders`, body, { key: sent });
    expect([answer.status, answer.body.code, answer.headers['www-authenticate']]).toEqual([
      401,
      'unauthorized',
      'Bearer',
    ]);
  }
  expect((await client(one.url, 'nonsense').get('/v1/accounts')).status).toBe(401);
  const byOtherHeader = await one.call('GET', '/v1/accounts', {
    headers: { authorization: undefined, 'auth-token': one.apiKey },
  });
  expect(byOtherHeader.status).toBe(200);
  expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
});
