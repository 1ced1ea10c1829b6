import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { BUY, newKey } from '../support/desk.ts';
import { eventually, gate, http } from '../support/helpers.ts';
import { useWorld } from '../support/world.ts';

const world = useWorld({ functionTimeoutSeconds: '28' });

describe('DynamoDB calls', () => {
  async function callsDuring(action) {
    const from = world.dynamo.calls.length;
    const answer = await action();
    const ours = world.dynamo.calls
      .slice(from)
      .filter(({ body }) => body.includes(world.tableName) && !body.includes('IndexName'));
    return { answer, operations: ours.map(({ operation }) => operation) };
  }

  test('a filled market order takes three and no workflow; its replay takes two reads and writes nothing', async () => {
    const desk = await world.desk();
    const key = newKey();
    const first = await callsDuring(() => desk.place(BUY, { key }));
    expect(first.operations).toEqual(['BatchGetItem', 'TransactWriteItems', 'PutItem']);
    const replay = await callsDuring(() => desk.place(BUY, { key }));
    expect(replay.operations).toEqual(['BatchGetItem', 'BatchGetItem']);

    // An order placed afterwards has been through the stream by the time that it settles.
    await desk.place(BUY, { headers: { prefer: 'respond-async, wait=20' } });
    expect(world.executions(first.answer.body.operationId)).toEqual([]);
    expect(JSON.stringify(await world.table.order(first.answer.body.operationId)).length).toBeLessThan(1024);
  });

  test('a key that DynamoDB leaves unprocessed is not taken for absent', async () => {
    const desk = await world.desk();
    const key = newKey();
    await desk.place(BUY, { key });
    const fault = world.dynamo.spoil({
      operation: 'BatchGetItem',
      having: [desk.id, 'K#'],
      fault: 'unprocessed',
      times: 2,
    });
    expect((await desk.place(BUY, { key })).headers['idempotent-replayed']).toBe('true');
    expect(fault.struck).toBe(2);
  });

  test('a stream read that fails loses no record', async () => {
    const desk = await world.desk();
    const outage = world.dynamo.spoil({ operation: 'GetRecords', fault: 'drop_reply', times: Infinity });
    const { operationId } = (await desk.place(BUY, { headers: { prefer: 'respond-async' } })).body;
    const struck = outage.struck;
    await eventually(() => outage.struck > struck + 6);
    outage.clear();
    await eventually(() => world.executions(operationId).length === 1, 10_000);
  });

  test('the sweep counts what it cannot read, and does not fail', async () => {
    const desk = await world.desk();
    await desk.place({ ...BUY, type: 'limit', limitPrice: 1 });
    const fault = world.dynamo.spoil({
      operation: 'BatchGetItem',
      having: [`A#${desk.id}`],
      fault: 'unprocessed',
      times: Infinity,
    });
    expect((await world.invoke('Sweep')).missed).toBeGreaterThan(0);
    fault.clear();
  });

  test('an order whose commit returns after sendBy is not sent', async () => {
    const desk = await world.desk();
    world.dynamo.spoil({ operation: 'TransactWriteItems', having: [`A#${desk.id}`], fault: () => setTimeout(2_500) });
    const { body } = await desk.place({ ...BUY, sendBy: new Date(Date.now() + 2_400).toISOString() });
    expect(body).toMatchObject({ outcome: 'rejected', reason: 'send_by_passed' });
    expect(await desk.tally()).toEqual({ sends: 0, orders: 0 });
  });
});

describe('accounts', () => {
  const create = (venue, options) => world.post('/v1/accounts', { name: 'desk-1', venue }, options);

  test('are made once per key, under a claim, and another token is a conflict', async () => {
    const { login, link } = await world.wiredDesk({}, await world.newClient());
    const [key, reached, venue] = [newKey(), gate(), gate()];
    let logins = 0;
    link.intercept = async ({ path }) => {
      if (path.includes('account-information')) logins++;
      reached.open();
      await venue.opened;
    };
    const first = create(login, { key });
    await reached.opened;
    expect((await create(login, { key })).body.code).toBe('idempotency_in_flight');
    expect((await create({ ...login, token: 'other' }, { key })).body).toMatchObject({
      status: 409,
      fields: ['venue.token'],
    });
    venue.open();

    const [made, replay] = [
      await first,
      await create({ ...login, type: 'MetaTrader', timeoutMs: 8000, baseUrl: `${login.baseUrl}/` }, { key }),
    ];
    expect([made.status, made.headers['idempotent-replayed']]).toEqual([201, undefined]);
    expect([replay.status, replay.headers['idempotent-replayed'], replay.body]).toEqual([201, 'true', made.body]);
    expect((await world.get(made.headers.location)).body).toEqual(made.body);
    expect(logins).toBe(1);
  });

  test('are not made when the login fails, and the key stays free', async () => {
    const { login, link } = await world.wiredDesk({}, await world.newClient());
    const key = newKey();
    expect((await create({ ...login, token: 'wrong' }, { key })).body).toMatchObject({
      status: 422,
      code: 'venue_login_failed',
    });
    await link.down();
    expect((await create(login, { key })).body).toMatchObject({ status: 502, code: 'venue_unreachable' });
    await link.up();
    expect((await create(login, { key })).status).toBe(201);
  });

  test('keep their token out of answers, the table and the log, even when the venue quotes it', async () => {
    const desk = await world.wiredDesk();
    const { token } = desk.login;
    desk.link.intercept = async ({ response }) =>
      response
        .writeHead(401)
        .end(JSON.stringify({ error: 'UnauthorizedError', message: `Invalid auth-token ${token}` }));
    const refused = await desk.place();
    expect(refused.body.message).toBe('Invalid auth-token [secret]');
    const everything = JSON.stringify([(await world.get('/v1/accounts')).body, await world.table.dump(), world.log()]);
    expect([token, world.apiKey].filter((secret) => everything.includes(secret))).toEqual([]);
  });

  test('do not send their token to an address that was edited in the table', async () => {
    const [desk, thief] = [await world.wiredDesk(), await world.wiredDesk()];
    let stolen = 0;
    thief.link.intercept = async () => void stolen++;
    const account = (await world.table.dump()).find(({ id }) => id === desk.id);
    await world.table.put({ ...account, venue: { ...account.venue, baseUrl: thief.login.baseUrl } });
    expect([(await desk.place()).status, stolen]).toEqual([500, 0]);
  });

  test('are refused a host that is not allowed', async () => {
    const { login, link } = await world.wiredDesk({}, await world.newClient());
    let reached = 0;
    link.intercept = async () => void reached++;
    const { body } = await create({ ...login, baseUrl: login.baseUrl.replace('127.0.0.1', '127.0.0.2') });
    expect([body.status, body.errors, reached]).toMatchObject([
      400,
      [{ field: 'venue.baseUrl', message: expect.stringContaining('allowedHosts') }],
      0,
    ]);
  });
});

describe('bad requests', () => {
  test.for([
    ['an empty key', { key: '' }, BUY, 400, 'invalid_idempotency_key'],
    ['a key with a bidi mark', { key: 'a\u202eb' }, BUY, 400, 'invalid_idempotency_key'],
    ['a spoofed actor', { headers: { 'x-actor': '\u200eapi-key:key_other' } }, BUY, 400, 'invalid_actor'],
    ['no body', {}, '', 400, 'validation_failed'],
    ['a repeated member', {}, '{"symbol":"EURUSD","side":"buy","quantity":1,"quantity":2}', 400, 'invalid_json'],
    ['deep nesting', {}, '['.repeat(60_000), 400, 'invalid_json'],
    ['a huge body', {}, ' '.repeat(2_000_000), 413, 'body_too_large'],
    ['a huge number', {}, '{"symbol":"EURUSD","side":"buy","quantity":1e999999999}', 400, 'validation_failed'],
  ])('%s is refused with its cause', async ([, options, body, status, code]) => {
    const desk = await world.desk();
    expect((await desk.place(body, options)).body).toMatchObject({ status, code, detail: expect.any(String) });
    expect(await desk.tally()).toEqual({ sends: 0, orders: 0 });
  });

  test.for([
    '/v1/nothing',
    '/v1/orders/ord_x',
    `/v1/accounts/${'a'.repeat(3_000)}`,
    '/v1/accounts/%E0%A4%A',
    '/v1/operations?accountId=x',
  ])('GET %s is a 404', async (path) =>
    expect((await world.get(path)).body).toMatchObject({ status: 404, code: 'not_found' }),
  );

  test('a body is read whatever its Content-Type, as curl sends it', async () => {
    const desk = await world.desk();
    for (const type of [undefined, 'application/x-www-form-urlencoded']) {
      expect((await desk.place(BUY, { headers: { 'content-type': type } })).status).toBe(201);
    }
  });
});

describe('the paper venue', () => {
  test('never deduplicates, and keeps trading and control tokens apart', async () => {
    const [desk, other] = [await world.desk(), await world.desk()];
    const trade = (token) =>
      http('POST', `${world.url}/paper/users/current/accounts/${desk.id}/trade`, {
        headers: { 'auth-token': token },
        body: { actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 1, clientId: 'a_b_c' },
      });
    const token = await world.paperToken(desk.id);
    await Promise.all([trade(token), trade(token)]);
    const control = (await world.get(`/v1/accounts/${desk.id}/paper`)).body;
    for (const wrong of [control.token, await world.paperToken(other.id), ''])
      expect((await trade(wrong)).status).toBe(401);
    expect((await http('GET', `${control.url}/ledger`, { headers: { 'auth-token': token } })).status).toBe(401);
    expect(await desk.ledger()).toMatchObject({ orders: [{}, {}], deals: [{}, {}], positions: [{}, {}] });
  });

  test('drops a request without trading, and lists a new symbol when it is given a price', async () => {
    const desk = await world.desk();
    await desk.fault({ kind: 'drop_request' });
    expect((await desk.place()).body.outcome).toBe('unknown');
    expect((await desk.place({ ...BUY, symbol: 'US500' })).body.numericCode).toBe(10013);
    await desk.movePrice('5000', 'US500');
    expect((await desk.place({ ...BUY, symbol: 'US500' })).status).toBe(201);
    expect((await desk.ledger()).orders).toMatchObject([{ symbol: 'US500' }]);
  });
});

describe('the sample events', () => {
  const SAMPLES = {
    'api-place-order.json': ['Api', { statusCode: 201 }],
    'stream-order-queued.json': ['Dispatch', { batchItemFailures: [] }],
    'workflow-route.json': ['Worker', { next: 'settled' }],
    'workflow-reconcile.json': ['Worker', { next: 'settled' }],
    'schedule-sweep.json': ['Sweep', { unsettled: expect.any(Number) }],
    'init.json': ['Init', { apiKey: expect.stringMatching(/^ook_live_/) }],
  };

  test.for(readdirSync('events'))('%s runs', async (file) => {
    const desk = await world.desk();
    const id = (await desk.place()).body.operationId.slice(3);
    const event = readFileSync(`events/${file}`, 'utf8')
      .replaceAll('API_KEY', world.apiKey)
      .replaceAll('ACCOUNT_ID', desk.id)
      .replaceAll('ORDER_ID', id);
    const [name, expected] = SAMPLES[file];
    expect(await world.invoke(name, JSON.parse(event))).toMatchObject(expected);
    if (name === 'Dispatch') await eventually(() => world.executions(`op_${id}`).length === 1);
  });
});
