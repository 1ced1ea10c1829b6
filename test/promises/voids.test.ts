import { describe, expect, test } from 'vitest';
import { KeyStore } from '../../lambdas/idempotency/key-store.ts';
import { layout } from '../../lambdas/platform/layout.ts';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { BUY, newKey } from '../support/desk.ts';
import { inProcessStack } from '../support/in-process-stack.ts';

const DAY = 86_400_000;
const VOIDED = 'idempotency_key_voided';
const NO_HEADER = { key: undefined };
const named = (clientOrderId, body = {}) => ({ ...body, clientOrderId });

async function scene(options = {}) {
  const stack = await inProcessStack(options);
  const open = () => stack.open(metaTraderBroker({ nowMs: stack.clock.nowMs }));
  return {
    stack,
    open,
    desk: await open(),
    burn: async (name, api = stack) => (await api.post('/v1/idempotency-keys/void', name)).body,
    keptTo: async ({ id }) => stack.client((await stack.post('/v1/agent-keys', { accountIds: [id] })).body.key),
  };
}

const sends = ({ broker }) => broker.ledger().arrivals.length;

async function position(desk, body = BUY) {
  await desk.place(body);
  return desk.broker.ledger().positions.at(-1).id;
}

/** Runs `meanwhile` just before the next write that has `text` in it. */
function before({ context }, text, meanwhile) {
  const { write } = context.table;
  context.table.write = async (...writes) => {
    if (JSON.stringify(writes).includes(text)) {
      context.table.write = write;
      await meanwhile();
    }
    return write(...writes);
  };
}

/** Each way in which a call can carry a name. It is given a position to close. */
const CALLS = {
  'a header key': (desk, key) => desk.place(BUY, { key }),
  "a close's header key": (desk, key, id) => desk.close(id, {}, { key }),
  "an order's clientOrderId": (desk, name) => desk.place(named(name, BUY), NO_HEADER),
  "an order's clientOrderId beside a header": (desk, name) => desk.place(named(name, BUY)),
  "a close's clientOrderId": (desk, name, id) => desk.close(id, named(name), NO_HEADER),
  "a close's clientOrderId beside a header": (desk, name, id) => desk.close(id, named(name)),
  "a liquidation's clientOrderId": (desk, name) => desk.liquidate(named(name, { symbol: 'EURUSD' }), NO_HEADER),
  "a MetaTrader close's clientId": (desk, clientId, positionId) =>
    desk.trade({ actionType: 'POSITION_CLOSE_ID', positionId, clientId }, NO_HEADER),
};

const spellings = (accountId) => [
  {},
  { accountId },
  { accountId, action: 'close', target: '1' },
  { accountId, action: 'POSITION_PARTIAL', target: '2' },
  { accountId, action: 'liquidate' },
];

describe.for(Object.entries(CALLS))('%s', ([, call]) => {
  test('is never called voided once it has traded, however the void is spelt', async () => {
    const { stack, desk, burn } = await scene();
    const { operationId } = (await call(desk, 'a_b_c', await position(desk))).body;
    expect(sends(desk)).toBe(2);
    expect(await stack.stored('a_b_c')).toMatchObject({ operationId });
    expect(await burn({ key: 'a_b_c' })).toMatchObject({ voided: false, operationId });
    for (const spelling of spellings(desk.id)) expect((await burn({ key: 'a_b_c', ...spelling })).voided).toBe(false);
  });

  test('never trades once it is called voided, however the void was spelt', async () => {
    const { stack, desk, burn } = await scene();
    const id = await position(desk);
    for (const [index, spelling] of spellings(desk.id).entries()) {
      const key = `a_b_${index}`;
      expect((await burn({ key, ...spelling })).voided).toBe(true);
      expect((await call(desk, key, id)).body.code).toBe(VOIDED);
      stack.clock.ms += 40 * DAY;
      expect((await call(desk, key, id)).body.code).toBe(VOIDED);
    }
    expect(sends(desk)).toBe(1);
  });

  test('does not trade if it is voided between its read and its commit', async () => {
    const { stack, desk, burn, keptTo } = await scene();
    const [id, bot] = [await position(desk), await keptTo(desk)];
    for (const [key, api] of [
      ['a_b_1', stack],
      ['a_b_2', bot],
    ]) {
      before(stack, '"completed"', async () => expect((await burn({ key }, api)).voided).toBe(true));
      expect((await call(desk, key, id)).body.code).toBe(VOIDED);
    }
    expect(sends(desk)).toBe(1);
  });

  test("is not called voided if it commits between the void's search and its commit", async () => {
    const { stack, desk, burn } = await scene();
    const id = await position(desk);
    before(stack, 'key.void', () => call(desk, 'a_b_c', id));
    expect([(await burn({ key: 'a_b_c' })).voided, sends(desk)]).toEqual([false, 2]);
  });

  test('is burnt by a key that is kept to one account only for that account', async () => {
    const { desk, open, burn, keptTo } = await scene();
    const other = await open();
    const ids = [await position(desk), await position(other)];
    expect((await burn({ key: 'a_b_c' }, await keptTo(desk))).voided).toBe(true);
    expect((await call(desk, 'a_b_c', ids[0])).body.code).toBe(VOIDED);
    expect((await call(other, 'a_b_c', ids[1])).body.outcome).toBe('applied');
    expect([sends(desk), sends(other)]).toEqual([1, 2]);
  });
});

test('a void holds on an account that is registered afterwards', async () => {
  const { open, burn } = await scene();
  await burn({ key: 'signal' });
  const late = await open();
  expect([(await late.place(named('signal', BUY))).body.code, sends(late)]).toEqual([VOIDED, 0]);
});

test("a sandbox key's void holds on paper accounts, and leaves a broker's account alone", async () => {
  const { stack, desk, burn } = await scene();
  const sandbox = stack.client((await stack.post('/v1/sandbox/keys', {})).body.key);
  expect((await burn({ key: 'signal' }, sandbox)).voided).toBe(true);
  expect((await desk.place(named('signal', BUY), { key: 'signal' })).status).toBe(201);

  const orgId = (await stack.get('/v1/organisation')).body.id;
  const account = await stack.context.table.get(layout.account(orgId, desk.id));
  const item = { ...account, id: 'acc_000000000000', venue: { ...account.venue, type: 'paper' } };
  await stack.context.table.write({ action: 'put', key: layout.account(orgId, item.id), item });
  expect((await sandbox.on(item.id).place(named('signal', BUY))).body.code).toBe(VOIDED);
});

test("a key's void for its own account outlasts another account's use of that key", async () => {
  const { stack, desk, open, burn, keptTo } = await scene();
  await burn({ key: 'shared' }, await keptTo(desk));
  expect((await (await open()).place(BUY, { key: 'shared' })).status).toBe(201);
  stack.clock.ms += 2 * DAY;
  expect([(await desk.place(BUY, { key: 'shared' })).body.code, sends(desk)]).toEqual([VOIDED, 0]);
});

test('a request that is in flight under a key with a forgotten use is stopped too', async () => {
  const { stack, desk, burn } = await scene();
  await desk.place(BUY, { key: 'old' });
  stack.clock.ms += 32 * DAY;
  before(stack, '"completed"', async () => expect((await burn({ key: 'old' })).voided).toBe(true));
  expect([(await desk.place(BUY, { key: 'old' })).body.code, sends(desk)]).toEqual([VOIDED, 1]);
});

test("another account's refused request does not undo a void for a request in flight", async () => {
  const { stack, desk, open, burn, keptTo } = await scene();
  const [other, bot] = [await open(), await keptTo(desk)];
  before(stack, '"completed"', async () => {
    await burn({ key: 'shared' }, bot);
    await other.liquidate({ sendBy: '2020-01-01T00:00:00Z' }, { key: 'shared' });
  });
  expect([(await desk.place(BUY, { key: 'shared' })).body.code, sends(desk)]).toEqual([VOIDED, 0]);
});

test('a void stops a leg that has been accepted and not yet created, and refuses a later batch', async () => {
  const { stack, desk, burn } = await scene();
  const batch = (...names) => ({ orders: names.map((name) => named(name, { ...BUY, accountId: desk.id })) });
  // The batch has committed, and its leg has already looked for a void.
  const legWrite = JSON.stringify(layout.clientOrderId(desk.id, 'two', 'order'));
  before(stack, legWrite, async () => expect((await burn({ key: 'two' })).voided).toBe(true));
  expect((await stack.post('/v1/batches', batch('one', 'two'), { key: 'basket' })).status).toBe(202);
  await stack.run(10_000);
  expect((await stack.stored('basket')).legs.map(({ outcome }) => outcome)).toEqual(['applied', 'rejected']);
  expect((await burn({ key: 'one' })).voided).toBe(false);

  await burn({ key: 'three' });
  expect((await stack.post('/v1/batches', batch('three'), { key: newKey() })).body.code).toBe(VOIDED);
  expect((await stack.post('/v1/batches', batch('four'), { key: 'three' })).body.code).toBe(VOIDED);
  await stack.run(10_000);
  expect(sends(desk)).toBe(1);
});

test('a name that has opened a position stays free to close it, and the open is not given as the close', async () => {
  const { desk, burn } = await scene();
  const id = await position(desk, named('signal', BUY));
  await burn({ key: 'signal' });
  const name = { key: 'signal', accountId: desk.id, action: 'liquidate' };
  expect(await burn(name)).toEqual({ ...name, voided: false });
  expect((await desk.liquidate(named('signal'), NO_HEADER)).body.code).toBe(VOIDED);
  await desk.close(id, named('signal'), NO_HEADER);
  expect(desk.broker.ledger().positions).toEqual([]);
});

test.for([
  ['a header', {}, { key: 'signal' }],
  ['a clientOrderId beside another header', { clientOrderId: 'signal' }, { key: 'other' }],
])("the void of a signal's close stops that close, though it comes as %s", async ([, body, options]) => {
  const { desk, burn } = await scene();
  const target = await position(desk, named('signal', BUY));
  await burn({ key: 'signal', accountId: desk.id, action: 'close', target });
  expect([(await desk.close(target, body, options)).body.code, sends(desk)]).toEqual([VOIDED, 1]);
  expect((await desk.close(target, { clientOrderId: 'another' })).body.outcome).toBe('applied');
});

test('a key that traded and has expired is not called voided', async () => {
  const { stack, desk, burn } = await scene();
  const { operationId } = (await desk.place(BUY, { key: 'friday' })).body;
  stack.clock.ms += 3 * DAY;
  expect(await burn({ key: 'friday' })).toMatchObject({ voided: false, operationId });
  expect((await desk.place({ ...BUY, quantity: '2' }, { key: 'friday' })).body.code).toBe(VOIDED);
});

test('a void covers an organisation of 300 accounts, and an order still takes three calls', async () => {
  const { stack, desk, open, burn } = await scene();
  const { table } = stack.context;
  const orgId = (await stack.get('/v1/organisation')).body.id;
  const item = await table.get(layout.account(orgId, desk.id));
  for (const id of Array.from({ length: 298 }, () => `acc_${stack.context.random(12)}`))
    await table.write({ action: 'put', key: layout.account(orgId, id), item: { ...item, id } });
  const last = await open();

  const { operationId } = (await last.place(named('traded', BUY), NO_HEADER)).body;
  expect(await burn({ key: 'traded' })).toMatchObject({ voided: false, operationId });
  expect((await burn({ key: 'lost' })).voided).toBe(true);
  expect((await last.place(named('lost', BUY), NO_HEADER)).body.code).toBe(VOIDED);

  const calls = [];
  const { get, write } = table;
  // Gets that are made together travel as one call.
  let reading = 0;
  table.get = (key) => {
    if (reading++ === 0) calls.push('read');
    return get(key).finally(() => reading--);
  };
  table.write = (...writes) => calls.push(writes.length) && write(...writes);
  await desk.place(BUY);
  await desk.place(named('fresh', BUY), NO_HEADER);
  expect(calls).toEqual(['read', 2, 1, 'read', 4, 1]);
});

test('voids that the first release stored still hold', async () => {
  const { stack, desk, burn } = await scene();
  const orgId = (await stack.get('/v1/organisation')).body.id;
  const { hash } = new KeyStore(stack.context, { scope: ['trading', orgId, 'live'], key: 'header', fields: {} });
  const item = { state: 'voided', owner: 'release', expiresAtMs: stack.clock.ms + 31 * DAY };
  await stack.context.table.write(
    { action: 'put', key: layout.keyRecord(hash), item },
    { action: 'put', key: layout.clientOrderId(desk.id, 'name', 'order'), item: { pointer: 'voided' } },
  );
  const answers = [await desk.place(BUY, { key: 'header' }), await desk.place(named('name', BUY))];
  expect([...answers.map(({ body }) => body.code), sends(desk)]).toEqual([VOIDED, VOIDED, 0]);
  expect([(await burn({ key: 'header' })).voided, (await burn({ key: 'name' })).voided]).toEqual([true, true]);
});
