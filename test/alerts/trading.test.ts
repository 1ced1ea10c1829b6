import { expect, onTestFinished, test } from 'vitest';
import { idempotencyKeyOf } from '../../lambdas/orders/alerts/alert.ts';
import { runTask } from '../../lambdas/workers/workflow-task.ts';
import { MINUTE } from '../support/guarded-desk.ts';
import { gate, serve } from '../support/helpers.ts';
import { alertDesk, BUY, CANCEL, CLOSE, timenow } from './alert-desk.ts';

const ORDER = { symbol: 'EURUSD', side: 'buy', quantity: 10 };
const RESTING = { type: 'limit', limitPrice: '1.05' };
const LONG = ['buy 10 EURUSD'];
const VENUES = ['metatrader', 'alpaca'];

const statesAt = ({ broker }) => broker.ledger().orders.map(({ state }) => state);

test('four deliveries at once trade once on each account, and each gets a 202', async () => {
  const { message, deliver, held } = await alertDesk({ accounts: 3 });
  const body = message(BUY);
  const answers = await Promise.all([1, 2, 3, 4].map(() => deliver(body)));
  expect(answers.map(({ status }) => status)).toEqual([202, 202, 202, 202]);
  expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
  expect(await held()).toEqual([LONG, LONG, LONG]);

  const repeat = await deliver(body);
  expect(repeat.headers['idempotent-replayed']).toBe('true');
  expect(repeat.body.accounts.map(({ outcome }) => outcome)).toEqual(['applied', 'applied', 'applied']);
});

test('a repeat is known by what it says, however it is spelt and even after a rotation', async () => {
  const { stack, keyId, message, deliver, held } = await alertDesk();
  const body = message(BUY);
  await deliver(body);
  const { key } = (await stack.post(`/v1/alert-keys/${keyId}/rotate`)).body;
  const respelt = { quantity: 10.0, type: 'Market', symbol: ' EURUSD', action: 'BUY', id: 'Long', key };
  const repeat = await deliver({ ...respelt, time: body.time.replace('Z', '.000+00:00') });
  expect([repeat.headers['idempotent-replayed'], await held()]).toEqual(['true', [LONG]]);
});

test('another id, time or alert key makes another alert', async () => {
  const { stack, desk, message, deliver, held } = await alertDesk();
  const body = message(BUY);
  const { key } = (await stack.post('/v1/alert-keys', { accountIds: [desk.id] })).body;
  for (const change of [{}, { id: 'Long 2' }, { time: timenow(stack.clock.ms - 5_000) }, { key }])
    await deliver({ ...body, ...change });
  expect((await held())[0]).toHaveLength(4);
});

test('the derived key is stored format', () => {
  const instruction = { kind: 'place', terms: { ...ORDER, quantity: '10', type: 'market', timeInForce: 'day' } };
  const alerts = [
    { id: 'Long', firedAtMs: 1_800_000_000_000, action: 'place', instruction },
    { firedAtMs: 1_800_000_000_000, action: 'close', symbol: 'EURUSD' },
  ];
  expect(alerts.map((alert) => idempotencyKeyOf({ credentialId: 'key_1' }, alert, 'acc_1'))).toMatchInlineSnapshot(`
    [
      "alert:jw8puQinv6xWuVWknE-spE:acc_1",
      "alert:BxNQN1mzxXLCmPGtzyEeqt:acc_1",
    ]
  `);
});

test('a repeat cannot trade again on a stack that forgets keys within a second', async () => {
  const { message, deliver, held } = await alertDesk({ settings: { keyRetentionMs: 1_000, expiredKeyGuardMs: 0 } });
  const body = message({ ...BUY, allowDuplicate: true });
  await deliver(body);
  await held();
  expect([(await deliver(body)).status, await held()]).toEqual([202, [LONG]]);
});

test.for(VENUES)('%s: no action asks the broker anything before it is answered', async (venue) => {
  const { desk, message, deliver } = await alertDesk({ venue });
  const asked = [];
  desk.link.intercept = async ({ path }) => void asked.push(path);
  for (const body of [BUY, CLOSE, CANCEL].map(message))
    expect([(await deliver(body)).status, (await deliver(body)).status]).toEqual([202, 202]);
  expect(asked).toEqual([]);
});

test('a repeat gets a 202 while the order is with a broker that has not answered', async () => {
  const { desk, message, deliver, held } = await alertDesk();
  const [arrived, released] = [gate(), gate()];
  desk.link.intercept = async ({ write }) => {
    if (!write) return;
    arrived.open();
    await released.opened;
  };
  const body = message(BUY);
  await deliver(body);
  const positions = held();
  await arrived.opened;
  const repeat = await deliver(body);
  released.open();
  expect([repeat.status, repeat.body.accounts[0].outcome, await positions]).toEqual([202, 'unknown', [LONG]]);
});

test("an order's other fields reach the broker, and the alert's id reaches the audit log", async () => {
  const { stack, desk, keyId, fire, held } = await alertDesk();
  await fire({ ...BUY, action: 'sell', type: 'limit', limitPrice: 1.2, stopLoss: '1.3', clientOrderId: 'signal-1' });
  await held();
  expect(desk.broker.ledger().orders).toMatchObject([{ side: 'sell', limitPrice: 1.2, stopLoss: 1.3 }]);
  const [entry] = (await stack.get(`/users/current/accounts/${desk.id}/audit`)).body.items;
  expect(entry).toMatchObject({ type: 'trade.place', reason: 'Long', key_id: keyId, route: 'POST /v1/alerts' });
  for (const name of [entry.idempotencyKey, 'signal-1'])
    expect((await stack.stored(name)).operationId).toBe(entry.operationId);
});

test('an account that is halted, limited, deleted or refused by a hook stops no other', async () => {
  const { stack, desks, fire, held, refusals } = await alertDesk({ accounts: 5 });
  const [halted, limited, deleted, hooked] = desks.map(({ id }) => id);
  const hook = await serve((_request, _body, response) => response.end('{"allow":false,"reason":"Not today"}'));
  onTestFinished(hook.close);
  await stack.post(`/users/current/accounts/${halted}/undeploy`);
  await stack.call('PATCH', `/v1/accounts/${limited}`, { body: { limits: { maxQuantity: 1 } } });
  await stack.call('DELETE', `/users/current/accounts/${deleted}`);
  await stack.post('/v1/pretrade-hooks', { url: hook.url, accountIds: [hooked] });

  const { status, body } = await fire(BUY);
  const codes = ['account_undeployed', 'limit_exceeded', 'not_found', 'pretrade_hook_refused'];
  expect([status, body.accounts.map(({ code, outcome }) => code ?? outcome)]).toEqual([202, [...codes, 'pending']]);
  expect(await held()).toEqual([[], [], [], [], LONG]);
  const { feed } = await refusals();
  expect(desks.map(({ id }) => feed.find(({ accountId }) => accountId === id)?.code)).toEqual([...codes, undefined]);
});

test("a key's limits hold for its orders, and its symbols for its exits", async () => {
  const { desk, fire, held } = await alertDesk({ limits: { symbols: ['EURUSD'], maxQuantity: 10 } });
  await desk.place({ ...ORDER, symbol: 'GBPUSD' });
  for (const beyond of [{ ...BUY, quantity: 11 }, ...[BUY, CLOSE, CANCEL].map((one) => ({ ...one, symbol: 'GBPUSD' }))])
    expect((await fire(beyond)).body.code).toBe('limit_exceeded');
  await fire(BUY);
  expect(await held()).toEqual([['buy 10 GBPUSD', ...LONG]]);
});

test('an order that is still queued when its key is revoked is not sent', async () => {
  const { stack, keyId, fire, held } = await alertDesk();
  await fire(BUY);
  await stack.call('DELETE', `/v1/alert-keys/${keyId}`);
  expect([(await fire(BUY)).status, await held()]).toEqual([401, [[]]]);
});

test.for([BUY, CLOSE, CANCEL])('a $action that is stale, or dated ahead, is refused', async (alert) => {
  const { stack, desk, fire, held } = await alertDesk();
  await desk.place(ORDER);
  await desk.place({ ...ORDER, ...RESTING });
  const stale = await fire({ ...alert, time: timenow(stack.clock.ms - MINUTE) });
  const early = await fire({ ...alert, time: timenow(stack.clock.ms + 2 * MINUTE) });
  expect([stale.status, stale.body.detail]).toEqual([422, expect.stringMatching(/stale.*\{\{timenow\}\}/)]);
  expect([early.status, early.body.detail]).toEqual([400, expect.stringMatching(/^time: is in the future/)]);
  expect([await held(), statesAt(desk)]).toEqual([[LONG], ['filled', 'working']]);
});

test('a late repeat is shown its trade, and is not called stale', async () => {
  const { stack, message, deliver } = await alertDesk();
  const body = message(BUY);
  await deliver(body);
  await stack.run(2 * MINUTE);
  expect((await deliver(body)).body.accounts).toMatchObject([{ outcome: 'applied' }]);
});

test("an order's deadline counts from the alert's time, and not from its arrival", async () => {
  const { stack, message, deliver, held } = await alertDesk();
  const body = message({ ...BUY, time: timenow(stack.clock.ms - 50_000) });
  await deliver(body);
  stack.skip(11_000);
  expect([await held(), (await deliver(body)).body.accounts[0].outcome]).toEqual([[[]], 'rejected']);
});

test('close ends both sides on a hedging account, even a halted one, and leaves other symbols', async () => {
  const { stack, desks, message, deliver, held } = await alertDesk({ accounts: 2 });
  for (const desk of desks)
    for (const change of [{}, { side: 'sell' }, { symbol: 'GBPUSD' }]) await desk.place({ ...ORDER, ...change });
  await stack.post(`/users/current/accounts/${desks[0].id}/undeploy`);
  const body = message(CLOSE);
  await Promise.all([1, 2, 3, 4].map(() => deliver(body)));
  expect(await held()).toEqual([['buy 10 GBPUSD'], ['buy 10 GBPUSD']]);
  expect(desks[1].broker.ledger().arrivals.filter(({ kind }) => kind === 'close')).toHaveLength(2);
  for (const log of ['/v1/audit', `/users/current/accounts/${desks[0].id}/audit`])
    expect((await stack.get(log)).body.items[0]).toMatchObject({ type: 'trade.liquidate', outcome: 'applied' });

  await desks[1].place(ORDER);
  await deliver(body);
  expect((await held())[1]).toEqual(['buy 10 GBPUSD', ...LONG]);
});

test.for(VENUES)('%s: close ends a position with a bracket, and a buy that is still queued', async (venue) => {
  const { stack, desk, fire, held } = await alertDesk({ venue });
  await fire({ ...BUY, stopLoss: '0.9', takeProfit: '1.5' });
  expect(await held()).toEqual([LONG]);
  await fire(BUY);
  const [{ operationId }] = (await fire(CLOSE)).body.accounts;
  expect(await held()).toEqual([[]]);
  await stack.run(MINUTE);
  expect((await stack.get(`/v1/batches/${operationId}`)).body).toMatchObject({ outcome: 'applied', remaining: [] });
  expect(desk.broker.ledger().positions).toEqual([]);
});

test('a sell that follows a close is not closed with it', async () => {
  const { desk, fire, held } = await alertDesk();
  await desk.place(ORDER);
  await fire(CLOSE);
  await desk.place({ ...ORDER, side: 'sell' });
  expect(await held()).toEqual([['sell 10 EURUSD']]);
});

test("a close under a name that the broker does not use is in the feed, and fires the exits' alarm", async () => {
  const { stack, desk, fire, held, refusals } = await alertDesk();
  await desk.place(ORDER);
  const [{ operationId }] = (await fire({ ...CLOSE, symbol: 'OANDA:EURUSD' })).body.accounts;
  expect(await held()).toEqual([LONG]);
  const { outcome, message } = (await stack.get(`/v1/batches/${operationId}`)).body;
  expect([outcome, message]).toEqual(['partial', expect.stringContaining('which has EURUSD')]);
  expect(stack.metrics.map(({ name }) => name)).toContain('ExitsFailed');
  expect((await refusals()).feed).toMatchObject([{ alertId: 'Exit', detail: message }]);
});

test('an entry that is delivered after a close which fired later does not open a position', async () => {
  const { stack, message, deliver, fire, held } = await alertDesk();
  const entry = message(BUY);
  stack.skip(2_000);
  await fire(CLOSE);
  expect([(await deliver(entry)).body.code, await held()]).toEqual(['request_expired', [[]]]);
});

test.for(VENUES)('%s: an entry that fires with a close waits for the room that the close makes', async (venue) => {
  const { stack, fire, held } = await alertDesk({ venue, limits: { maxPosition: 10 } });
  await fire(BUY);
  expect(await held()).toEqual([LONG]);
  await fire(CLOSE);
  const [{ operationId }] = (await fire({ ...BUY, quantity: 7 })).body.accounts;
  // The order's workflow happens to begin before the liquidation's.
  await runTask(stack.invocation(), { task: 'route', operationId, generation: 0 });
  await stack.run(MINUTE);
  expect((await stack.get(`/v1/operations/${operationId}`)).body.outcome).toBe('applied');
  expect(await held()).toEqual([['buy 7 EURUSD']]);
});

test('an alert key that is put in the URL is not echoed', async () => {
  const { key, message, deliver } = await alertDesk();
  const { status, text } = await deliver(message(BUY), `/v1/alerts/${key}`);
  expect([status, text.includes(key)]).toEqual([404, false]);
});

test.for(VENUES)("%s: cancel ends that symbol's working orders, and nothing else", async (venue) => {
  const { stack, desk, fire, held } = await alertDesk({ venue });
  for (const change of [{}, RESTING, { ...RESTING, symbol: 'GBPUSD' }]) await desk.place({ ...ORDER, ...change });
  await stack.run(MINUTE);
  const [{ operationId }] = (await fire(CANCEL)).body.accounts;
  expect([await held(), statesAt(desk)]).toEqual([[LONG], ['filled', 'canceled', 'working']]);
  expect((await stack.get(`/v1/batches/${operationId}`)).body.outcome).toBe('applied');
});

test('alpaca: under the kill switch, cancel leaves a stop-loss working', async () => {
  const { stack, desk, fire, held } = await alertDesk({ venue: 'alpaca' });
  for (const change of [{}, { side: 'sell', type: 'stop', stopPrice: '0.9' }])
    await desk.place({ ...ORDER, ...change });
  await stack.post(`/users/current/accounts/${desk.id}/undeploy`);
  await fire(CANCEL);
  expect([await held(), statesAt(desk)]).toEqual([[LONG], ['filled', 'working']]);
});
