import { expect, inject, test } from 'vitest';
import { hears } from '../../lambdas/accounts/hooks/hook.ts';
import { MINUTE } from '../support/guarded-desk.ts';
import { rawTable } from '../support/raw-table.ts';
import { alertDesk, BUY, CLOSE } from './alert-desk.ts';

const changed = (fields) => (body) => JSON.stringify({ ...body, ...fields });
const retyped = (from, to) => (body) => JSON.stringify(body).replaceAll(from, to);

const MISTAKES = [
  [
    changed({ action: '{{strategy.order.action}}' }),
    /^action: .*\{\{strategy.order.action\}\}.* not filled.*strategy's/,
  ],
  [changed({ symbol: '{{tiker}}' }), /^symbol: .*\{\{tiker\}\}.* not filled/],
  [changed({ comment: 'at {{close}' }), /^body: .*\{\{close\}, which was not filled/],
  [retyped('"10"', '{{plot("Size")}}'), /^quantity: .*\{\{plot\("Size"\)\}\}.* not filled/],
  [retyped(/"(\w+)"/g, '“$1”'), /curly quotes/],
  [retyped(',', ',\u00a0'), /non-breaking/],
  [retyped('}', ',}'), /comma after the last field/],
  [(body) => `EURUSD crossing 1.1 ${JSON.stringify(body)}`, /JSON alone/],
  [(body) => `key=${body.key}&action=buy`, /JSON alone/],
  [changed({ time: undefined }), /^time: is required/],
  [changed({ action: 'long' }), /^action: must be one of buy, sell, close, cancel/],
  [changed({ quantity: 'NaN' }), /^quantity: must be a number/],
  [changed({ quantity: undefined }), /^quantity: /],
  [changed({ ticker: 'EURUSD' }), /^ticker: is not known/],
  [changed({ action: 'close' }), /^quantity: must be left out of a close/],
  [(body) => JSON.stringify({ ...body, key: 'mine', comment: body.key }), /^key: must be the alert key/],
];

test('each mistake in a body is named in the answer, the feed and the audit log, and nothing trades', async () => {
  const { stack, desk, keyId, message, deliver, held, refusals } = await alertDesk();
  const expected = [];
  for (const [spoil, cause] of MISTAKES) {
    stack.skip(MINUTE);
    const { status, body } = await deliver(spoil(message(BUY)));
    expect([status, body.detail]).toEqual([400, expect.stringMatching(cause)]);
    expected.push({ accountId: desk.id, key_id: keyId, code: body.code, detail: body.detail });
  }
  const { feed, audit } = await refusals();
  expect(feed).toEqual(expected);
  expect(audit).toMatchObject(expected.map((one) => ({ ...one, outcome: 'refused' })));
  expect(await held()).toEqual([[]]);
});

test('a query in the address is refused and recorded', async () => {
  const { message, deliver, refusals } = await alertDesk();
  expect((await deliver(message(BUY), '/v1/alerts?dryRun=true')).status).toBe(400);
  expect((await refusals()).feed).toMatchObject([{ detail: expect.stringMatching(/^query: /) }]);
});

test("a refusal is in its account's own log, with the alert's id, once for four deliveries", async () => {
  const { stack, desk, message, deliver, refusals } = await alertDesk({ limits: { maxQuantity: 1 } });
  const body = message(BUY);
  await Promise.all([1, 2, 3, 4].map(() => deliver(body)));
  const refusal = { alertId: 'Long', code: 'limit_exceeded' };
  expect(await refusals()).toMatchObject({ feed: [refusal], audit: [refusal] });
  expect((await stack.get(`/users/current/accounts/${desk.id}/audit`)).body.items[0]).toMatchObject(refusal);
});

test('a key has ten refusals a minute recorded, and its good alerts still trade', async () => {
  const { stack, fire, held, refusals } = await alertDesk();
  const burst = (count) =>
    Promise.all(Array.from({ length: count }, (_, index) => fire({ ...BUY, id: `bad ${index}`, quantity: 0 })));
  const counts = async () => Object.values(await refusals()).map(({ length }) => length);
  expect(new Set((await burst(14)).map(({ status }) => status))).toEqual(new Set([400]));
  await fire({ ...BUY, quantity: -1 });
  await fire(BUY);
  expect([await counts(), await held()]).toEqual([[10, 10], [['buy 10 EURUSD']]]);
  stack.skip(MINUTE);
  await burst(1);
  expect(await counts()).toEqual([11, 11]);
});

test('a caller with no valid alert key is told why, and writes nothing', async () => {
  const { stack, key, desk, message, deliver } = await alertDesk();
  const mint = async (request) => (await stack.post('/v1/alert-keys', { accountIds: [desk.id], ...request })).body;
  const [revoked, expired] = [await mint(), await mint({ expiresAt: new Date(stack.clock.ms + MINUTE).toISOString() })];
  await stack.call('DELETE', `/v1/alert-keys/${revoked.id}`);
  stack.skip(MINUTE);
  const forged = key.slice(0, -40) + '0'.repeat(40);
  const writes = [];
  stack.context.table = { ...stack.context.table, write: async (...all) => writes.push(all) };

  for (const [body, status, cause] of [
    [message({ ...BUY, key: undefined }), 401, /"key" in the body/],
    [message({ ...BUY, key: '<alert key>' }), 401, /"key" in the body/],
    [message({ ...BUY, key: forged }), 401, /"key" in the body/],
    [`${forged} {{ticker}}`, 401, /"key" in the body/],
    [message({ ...BUY, key: revoked.key }), 401, /"key" in the body/],
    [message({ ...BUY, key: expired.key }), 401, /expired/],
    [message({ ...BUY, key: stack.apiKey }), 403, /needs "alert" access/],
    ['EURUSD Crossing 1.1', 400, /JSON alone/],
    [' '.repeat(2 ** 20 + 1), 413, /limit/],
  ]) {
    const answer = await deliver(body);
    expect([answer.status, answer.body.detail]).toEqual([status, expect.stringMatching(cause)]);
  }
  expect(writes).toEqual([]);
});

test('the secret is in no answer, log or stored item, wherever in the request it is put', async () => {
  const { stack, key, message, deliver, fire, held } = await alertDesk();
  const answers = [
    await fire({ ...BUY, id: key, comment: `for ${key}`, clientOrderId: key }),
    await fire({ ...CLOSE, symbol: key.slice(0, -10) }),
    await fire({ ...BUY, [key]: 1 }),
    await fire({ ...BUY, id: `{{plot("${key}")}}` }),
    await deliver(`{"${key}": 1, "${key}": 2}`),
    await stack.client(key).post('/v1/alerts', message(BUY), { key, headers: { 'x-actor': key, 'x-reason': key } }),
    await stack.client(key).get('/v1/accounts'),
  ];
  expect(answers.map(({ status }) => status)).toEqual([202, 202, 400, 400, 400, 202, 403]);
  await held();
  const table = await rawTable(inject('dynamodbUrl'), stack.context.tableName).dump();
  const everything = JSON.stringify([answers, await stack.events(), stack.logs, table]);
  expect(everything).toContain(key.slice(0, -40));
  expect(everything).not.toContain(key.slice(-40, -28));
});

test('an alert key needs its accounts, and is listed without its secret', async () => {
  const { stack, desk, keyId } = await alertDesk({ name: 'breakout' });
  expect((await stack.post('/v1/alert-keys', {})).body.detail).toMatch(/^accountIds: /);
  expect((await stack.get('/v1/alert-keys')).body.items).toEqual([
    {
      id: keyId,
      role: 'alert',
      name: 'breakout',
      access: 'alert',
      accountIds: [desk.id],
      createdAt: expect.any(String),
    },
  ]);
});

test('a webhook from before there were alerts is not sent their refusals', () => {
  expect(['alert.refused', 'order.filled'].map((type) => hears({}, type))).toEqual([false, true]);
});
