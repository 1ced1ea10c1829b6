import { describe, expect, test } from 'vitest';
import { BROKERS, BUY, guardedDesk, LATER, MINUTE, RESTING, verdictOf } from '../support/guarded-desk.ts';

const SELL = { ...BUY, side: 'sell' };
const HOUR = 60 * MINUTE;
const OVER = 'limit_exceeded';

async function limited(limits, venue = 'metatrader', options = {}) {
  const scene = await guardedDesk(venue, { ...options, account: { limits } });
  const { stack, desk, broker } = scene;
  return {
    ...scene,
    /** The net position in the broker's own ledger. */
    held: (symbol = 'EURUSD') =>
      broker
        .ledger()
        .positions.filter((position) => position.symbol === symbol)
        .reduce((net, { side, quantity }) => net + (side === 'buy' ? quantity : -quantity), 0),
    working: () => broker.ledger().orders.flatMap(({ state, quantity }) => (state === 'working' ? quantity : [])),
    uses: async (api = stack, query = '') => (await api.get(`/v1/accounts/${desk.id}/limits${query}`)).body.items,
    batch: (orders, more = {}) =>
      stack.post(
        '/v1/batches',
        { orders: orders.map((order) => ({ accountId: desk.id, ...order })), ...more },
        { key: crypto.randomUUID() },
      ),
  };
}

/** Makes the requests one after another, and gives the verdict on each. */
async function inTurn(...requests) {
  const verdicts = [];
  for (const request of requests) verdicts.push(verdictOf(await request()));
  return verdicts;
}

describe('maxPosition', () => {
  test.for(['metatrader', 'alpaca'])('%s: a loop with new keys stops at it, and is told why', async (venue) => {
    const { desk, held, uses } = await limited({ maxPosition: 25 }, venue);
    expect(await inTurn(...Array(2).fill(() => desk.place(BUY)))).toEqual(['applied', 'applied']);
    const limit = { name: 'maxPosition', scope: 'account', symbol: 'EURUSD', value: '25', used: '20' };
    expect((await desk.place(BUY)).body).toMatchObject({ status: 403, code: OVER, limit });
    expect(await uses()).toEqual([limit]);
    await desk.place({ ...BUY, quantity: 5 });
    expect(held()).toBe(25);
  });

  test('orders that come at once fill it exactly, on the short side too', async () => {
    const { desk, held } = await limited({ maxPosition: 30 });
    await Promise.all(Array.from({ length: 8 }, () => desk.place({ ...SELL, allowDuplicate: true })));
    expect(held()).toBe(-30);
  });

  test('it counts trades made elsewhere, and what rests until that is canceled', async () => {
    const { desk, broker, placed, held } = await limited({ maxPosition: 25 });
    broker.actOutside({ actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 10 });
    const resting = await placed(RESTING);
    const buy = () => desk.place(BUY);
    expect(await inTurn(buy, () => desk.cancel(resting), buy, buy)).toEqual([OVER, 'applied', 'applied', OVER]);
    expect(held()).toBe(20);
  });

  test('it counts a fill that the broker does not show yet', async () => {
    const { desk, broker, held } = await limited({ maxPosition: 15 });
    broker.showLate(3_000);
    await desk.place(BUY);
    expect([verdictOf(await desk.place(BUY)), held()]).toEqual([OVER, 10]);
  });

  test('an unknown order holds its room until it is proven lost', async () => {
    const { stack, desk, held } = await limited({ maxPosition: 15 });
    desk.link.intercept = async ({ write, response }) => write && response.writeHead(502).end();
    const lost = await desk.place(BUY);
    desk.link.intercept = async () => false;
    const other = () => desk.place({ ...BUY, quantity: 15 });
    expect([verdictOf(lost), verdictOf(await other())]).toEqual(['unknown', OVER]);
    await stack.run(3 * MINUTE);
    expect([verdictOf(await other()), held()]).toEqual(['applied', 15]);
  });

  test('a close gives its room back, and an order that rested for days is still counted', async () => {
    const { stack, desk, placed, held } = await limited({ maxPosition: 20 });
    await placed(RESTING);
    const { positionId } = await placed(BUY);
    await desk.close(positionId);
    expect(verdictOf(await desk.place(BUY))).toBe('applied');
    stack.skip(72 * HOUR);
    expect([verdictOf(await desk.place({ ...BUY, quantity: 1 })), held()]).toEqual([OVER, 10]);
  });

  test('a position above a lowered limit can be lessened, but not turned beyond it', async () => {
    const { desk, setLimits, held } = await limited(undefined);
    await desk.place({ ...BUY, quantity: 35 });
    await setLimits({ maxPosition: 5 });
    const sell = (quantity) => () => desk.place({ ...SELL, quantity });
    expect(await inTurn(sell(10), sell(31), sell(30))).toEqual(['applied', OVER, 'applied']);
    expect(held()).toBe(-5);
  });

  test('by symbol, it holds under any of the names of a symbol, and leaves other symbols alone', async () => {
    const symbolsFile = { EURUSD: { symbol: 'EURUSD.r' } };
    const { desk, held } = await limited({ maxPosition: { 'eur/usd': 15 } }, 'metatrader', { symbolsFile });
    const buy = (symbol) => () => desk.place({ ...BUY, symbol });
    const verdicts = await inTurn(buy('EURUSD'), buy('EURUSD.r'), buy('GBPUSD'), buy('GBPUSD'));
    expect([verdicts, held('EURUSD.r'), held('GBPUSD')]).toEqual([['applied', OVER, 'applied', 'applied'], 10, 20]);
  });

  test('an amendment and a replacement are held to it, and a refused one leaves the order as it was', async () => {
    const { desk, placed, working } = await limited({ maxPosition: 25 }, 'alpaca');
    const [first, second] = [await placed(RESTING), await placed({ ...RESTING, limitPrice: 1.04 })];
    const verdicts = await inTurn(
      () => desk.amend(first, { quantity: 16 }),
      () => desk.replace(second, { quantity: 16 }),
      () => desk.amend(first, { quantity: 12 }),
      () => desk.replace(second, { quantity: 13 }),
      () => desk.place({ ...BUY, quantity: 1 }),
    );
    expect([verdicts, working()]).toEqual([
      [OVER, OVER, 'applied', 'applied', OVER],
      [12, 13],
    ]);
  });

  test('an order by notional is refused, as its quantity is not known', async () => {
    const { desk, held } = await limited({ maxPosition: 25 }, 'alpaca');
    expect([verdictOf(await desk.place({ symbol: 'EURUSD', side: 'buy', notional: 1 })), held()]).toEqual([OVER, 0]);
  });

  test('while the positions cannot be read, an order is refused, a queued one waits, and a close goes', async () => {
    const { stack, desk, placed, failReads, settled, held } = await limited({ maxPosition: 100 });
    const { positionId } = await placed(BUY);
    const queued = await desk.place({ ...BUY, quantity: 7 }, LATER);
    stack.skip(3_000);
    const mend = failReads((path) => /positions(\?|$)/.test(path));
    expect((await desk.place(BUY)).body).toMatchObject({
      code: 'venue_unreachable',
      detail: expect.stringMatching(/^The account's maxPosition could not be checked/),
    });
    await stack.run(5_000);
    await desk.close(positionId);
    expect(held()).toBe(0);
    mend();
    expect([await settled(queued), held()]).toEqual([['applied'], 7]);
  });

  test('a queued order waits while a fill counts twice, because its order is still unknown', async () => {
    const { desk, failReads, settled, stack, held } = await limited({ maxPosition: 17 }, 'alpaca');
    desk.link.intercept = async ({ write, path, forward, response }) =>
      (write ? await forward() : !/positions(\?|$)/.test(path)) && response.writeHead(502).end();
    expect(verdictOf(await desk.place(BUY))).toBe('unknown');
    stack.skip(3_000);
    const { key } = (await stack.post('/v1/alert-keys', { accountIds: [desk.id] })).body;
    const time = new Date(stack.clock.ms).toISOString();
    const alert = await stack.post('/v1/alerts', { key, time, action: 'buy', symbol: 'EURUSD', quantity: 7 });
    await stack.run(3_000);
    failReads(() => false);
    expect([await settled({ body: alert.body.accounts[0] }), held()]).toEqual([['applied'], 17]);
  });

  test('a limit that is set later stops what is queued, and leaves the old order of a replacement', async () => {
    const { desk, placed, setLimits, settled, held, working } = await limited(undefined);
    const resting = await placed(RESTING);
    const queued = [
      await desk.replace(resting, { quantity: 30 }, LATER),
      await desk.place(BUY, LATER),
      await desk.place({ ...BUY, quantity: 11 }, LATER),
    ];
    await setLimits({ maxPosition: 25 });
    expect([await settled(...queued), held(), working()]).toEqual([[OVER, 'applied', OVER], 10, [10]]);
  });

  test("a key's limit holds on the MetaTrader-style routes, and for no other key", async () => {
    const { desk, bot, held } = await limited(undefined);
    const agent = await bot({ maxPosition: { EURUSD: 15 } });
    const trade = () => agent.trade({ actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 10 });
    await trade();
    expect((await trade()).body).toMatchObject({ code: OVER, limit: { scope: 'key', used: '10' } });
    expect([verdictOf(await desk.place(BUY)), held()]).toEqual(['applied', 20]);
  });

  test('alerts are stored without a read of the broker, and held to the limit when they are sent', async () => {
    const { stack, desk, held } = await limited(undefined);
    const { key } = (await stack.post('/v1/alert-keys', { accountIds: [desk.id], limits: { maxPosition: 25 } })).body;
    const time = new Date(stack.clock.ms).toISOString();
    const reads = desk.link.reads.length;
    for (const id of ['a', 'b', 'c'])
      await stack.post('/v1/alerts', { key, id, time, action: 'buy', symbol: 'EURUSD', quantity: 10 });
    expect(desk.link.reads).toHaveLength(reads);
    await stack.run(MINUTE);
    const [last] = (await stack.get(`/v1/operations?accountId=${desk.id}`)).body.items;
    expect([held(), last.reason, last.message]).toEqual([20, OVER, expect.stringMatching(/maxPosition is 25.* 20 is/)]);
  });
});

describe('maxOrdersPerMinute', () => {
  test('orders and replacements use it up, a retry does not, and Retry-After says when there is room', async () => {
    const { stack, desk, broker, placed, uses } = await limited({ maxOrdersPerMinute: 3 });
    await desk.replace(await placed(RESTING), { quantity: 11 });
    stack.skip(20_000);
    const keyed = () => desk.place(BUY, { key: 'third' });
    expect(await inTurn(keyed, keyed)).toEqual(['applied', 'applied']);
    const { body, headers } = await desk.place(BUY);
    const limit = { name: 'maxOrdersPerMinute', scope: 'account', value: '3', used: '3' };
    expect([body, await uses()]).toMatchObject([{ status: 429, code: 'rate_limited', limit }, [limit]]);
    stack.skip((headers['retry-after'] - 2) * 1_000);
    expect(verdictOf(await desk.place(BUY))).toBe('rate_limited');
    stack.skip(2_000);
    expect([verdictOf(await desk.place(BUY)), broker.ledger().orders.length]).toEqual(['applied', 4]);
  });

  test("a key's rate is shared by its accounts, and by the tokens that are narrowed from it", async () => {
    const { stack, bot, desk, broker } = await limited(undefined);
    const other = await stack.open(BROKERS.metatrader({ nowMs: stack.clock.nowMs }));
    const agent = await bot({ maxOrdersPerMinute: 2 });
    const { token } = (await agent.api.post('/users/current/narrow-down-auth-token', {})).body;
    const desks = [agent, agent.api.on(other.id), stack.client(token).on(desk.id)];
    const verdicts = await inTurn(...desks.map((one) => () => one.place(BUY)));
    expect([verdicts, broker.ledger().orders.length]).toEqual([['applied', 'applied', 'rate_limited'], 1]);
  });

  test('what lessens the position goes past it, but only as far as flat', async () => {
    const { desk, held, working } = await limited({ maxOrdersPerMinute: 1 });
    await desk.place(BUY);
    const verdicts = await inTurn(
      () => desk.place({ ...SELL, quantity: 4 }),
      () => desk.place({ ...SELL, quantity: 6, type: 'limit', limitPrice: 2 }),
      () => desk.place({ ...SELL, quantity: 1 }),
    );
    expect([verdicts, held(), working()]).toEqual([['applied', 'applied', 'rate_limited'], 6, [6]]);
  });
});

describe('maxDailyLoss', () => {
  test.for(['metatrader', 'alpaca'])('%s: past it only exits go, even if the equity recovers', async (venue) => {
    const { desk, broker, placed, held, working } = await limited({ maxDailyLoss: 500 }, venue);
    broker.moveEquity(-499);
    const { positionId } = await placed(BUY);
    const resting = await placed({ ...RESTING, symbol: 'GBPUSD' });
    broker.moveEquity(-1);
    const limit = { name: 'maxDailyLoss', scope: 'account', value: '500', used: '500' };
    expect((await desk.place(BUY)).body).toMatchObject({ code: OVER, limit });
    broker.moveEquity(500);
    const verdicts = await inTurn(
      () => desk.amend(resting, { limitPrice: 1.06 }),
      () => desk.place({ ...SELL, quantity: 11 }),
      () => desk.cancel(resting),
      () => desk.close(positionId, { quantity: 6 }),
      () => desk.place({ ...SELL, quantity: 4 }),
    );
    expect([verdicts, held(), working()]).toEqual([[OVER, OVER, 'applied', 'applied', 'applied'], 0, []]);
  });

  test('past it a stop-loss can be tightened, but not widened or removed', async () => {
    const { stack, desk, broker, placed, stopLoss } = await limited({ maxDailyLoss: 500 });
    const order = await placed({ ...BUY, stopLoss: 1.01 });
    const move = async (level) => (await desk.amend(order, { stopLoss: level })).body.reason ?? 'applied';
    expect([await move(1), stopLoss()]).toEqual(['applied', 1]);
    broker.moveEquity(-500);
    await stack.run(3_000);
    expect([await move(0), await move(0.9), stopLoss()]).toEqual([OVER, OVER, 1]);
    expect([await move(1.02), stopLoss()]).toEqual(['applied', 1.02]);
  });

  test('a new day counts from the equity at midnight, and not from its first order', async () => {
    const { stack, desk, broker, held } = await limited({ maxDailyLoss: 500 });
    broker.moveEquity(-600);
    expect(verdictOf(await desk.place(BUY))).toBe(OVER);
    stack.skip(24 * HOUR - MINUTE);
    await stack.run(3 * MINUTE);
    stack.skip(HOUR);
    broker.moveEquity(-400);
    expect(verdictOf(await desk.place(BUY))).toBe('applied');
    broker.moveEquity(-100);
    expect([verdictOf(await desk.place(BUY)), held()]).toEqual([OVER, 10]);
  });

  test("each limit counts from when it was set, and moving an account's does not begin the day again", async () => {
    const { desk, broker, bot, setLimits, held } = await limited(undefined);
    broker.moveEquity(-5_000);
    await setLimits({ maxDailyLoss: 900 });
    broker.moveEquity(-300);
    const agent = await bot({ maxDailyLoss: 200 });
    broker.moveEquity(-200);
    expect((await agent.place(BUY)).body.limit).toMatchObject({ scope: 'key', used: '200' });
    await desk.place(BUY);
    await setLimits({ maxDailyLoss: 500 });
    expect([(await desk.place(BUY)).body.limit, held()]).toMatchObject([{ scope: 'account', used: '500' }, 10]);
  });

  test('while the equity cannot be read, only what lessens the position goes', async () => {
    const { desk, failReads, held } = await limited({ maxDailyLoss: 500 });
    await desk.place(BUY);
    failReads((path) => path.includes('account-information'));
    const verdicts = await inTurn(...[BUY, SELL].map((order) => () => desk.place(order)));
    expect([verdicts, held()]).toEqual([['venue_unreachable', 'applied'], 0]);
  });
});

describe('batches', () => {
  test('the legs are added up, in a dry run too, and an accepted batch holds its room', async () => {
    const { stack, desk, batch, held } = await limited({ maxPosition: 25 });
    for (const dryRun of [true, undefined])
      expect((await batch([BUY, BUY, BUY], { dryRun })).body).toMatchObject({ code: OVER, field: 'orders.2' });
    await batch([BUY, BUY]);
    expect(verdictOf(await desk.place({ ...BUY, quantity: 6 }))).toBe(OVER);
    await stack.run(MINUTE);
    expect(held()).toBe(20);
  });

  test.for([
    [{ maxPosition: 25 }, ['applied', 'applied', OVER, 'applied'], 25],
    [{ maxOrdersPerMinute: 2 }, ['applied', 'applied', OVER, OVER], 20],
  ])('with onRefusal: skip, %o rejects the legs beyond it while the rest go', async ([limits, verdicts, position]) => {
    const { stack, batch, held } = await limited(limits);
    const { operationId } = (await batch([BUY, BUY, BUY, { ...BUY, quantity: 5 }], { onRefusal: 'skip' })).body;
    await stack.run(MINUTE);
    const { legs } = (await stack.get(`/v1/batches/${operationId}`)).body;
    expect([legs.map((body) => verdictOf({ body })), held()]).toEqual([verdicts, position]);
  });

  test('a leg that amends an order counts only for what it adds', async () => {
    const { stack, batch, placed, held, working } = await limited({ maxPosition: 25 }, 'alpaca');
    const amend = { action: 'amend', accountId: undefined, orderId: (await placed(RESTING)).id };
    expect(verdictOf(await batch([{ ...amend, quantity: 16 }, BUY]))).toBe(OVER);
    await batch([{ ...amend, quantity: 15 }, BUY]);
    await stack.run(MINUTE);
    expect([held(), working()]).toEqual([10, [15]]);
  });

  test('an allocation skips the account that has lost its day', async () => {
    const { stack, desk, broker, held } = await limited({ maxDailyLoss: 500 });
    const other = await stack.open(BROKERS.metatrader({ nowMs: stack.clock.nowMs }));
    broker.moveEquity(-500);
    const accounts = [desk, other].map(({ id }) => ({ accountId: id, weight: 1 }));
    const allocate = (onRefusal) =>
      stack.post('/v1/allocations', { ...BUY, lotStep: 1, accounts, onRefusal }, { key: 'a' });
    expect(verdictOf(await allocate('refuse'))).toBe(OVER);
    await allocate('skip');
    await stack.run(MINUTE);
    expect([held(), other.broker.ledger().positions]).toMatchObject([0, [{ quantity: 5 }]]);
  });
});

test('a limit that could never hold is refused when it is set', async () => {
  const { stack, setLimits } = await limited(undefined);
  const faults = [
    [{ maxPosition: { 'EURUSD GBPUSD': 1 } }, /^limits.maxPosition.EURUSD GBPUSD: looks like several/],
    [{ maxPosition: { '*': 1 } }, /wildcards/],
    [{ maxPosition: { EURUSD: 1, ' EURUSD': 2 } }, /is given twice/],
    [{ maxPosition: { EURUSD: 0 } }, /^limits.maxPosition.EURUSD: must be greater than zero/],
    [{ maxPosition: { '{{ticker}}': 1 } }, /not a placeholder/],
    [{ maxPosition: { 'EURUSD/GBPUSD': 1 } }, /looks like several/],
    [{ symbols: ['EURUSD'], maxPosition: { 'eur/usd': 1, EURUDS: 1 } }, /for EURUDS, which is not among its symbols/],
    [{ maxPosition: {} }, /must have 1 to 500 entries/],
    [{ maxPosition: [1] }, /must be a number/],
    [{ maxOrdersPerMinute: 0.5 }, /whole number from 1 to 1000/],
    [{ maxDailyLoss: -500 }, /greater than zero/],
  ];
  for (const [limits, detail] of faults)
    for (const { body } of [await setLimits(limits), await stack.post('/v1/agent-keys', { limits })])
      expect(body).toMatchObject({ status: 400, detail: expect.stringMatching(detail) });
});

test("a key sees its own limits beside the account's, and only an owner sees another key's", async () => {
  const { stack, desk, bot, uses } = await limited({ maxQuantity: 50, maxDailyLoss: 500 });
  const [agent, other] = [await bot({ maxPosition: 40, symbols: ['EURUSD'] }), await bot()];
  await agent.place(RESTING);
  expect(await uses(agent.api)).toEqual([
    { name: 'maxPosition', scope: 'key', symbol: 'EURUSD', value: '40', used: '10' },
    { name: 'maxDailyLoss', scope: 'account', value: '500', used: '0', since: expect.any(String) },
    { name: 'symbols', scope: 'key', value: 'EURUSD' },
    { name: 'maxQuantity', scope: 'account', value: '50' },
  ]);
  expect(await uses(stack, `?keyId=${agent.keyId}`)).toEqual(await uses(agent.api));
  expect((await other.api.get(`/v1/accounts/${desk.id}/limits?keyId=${agent.keyId}`)).status).toBe(403);
});

test('with no cumulative limit, an order takes three DynamoDB calls and reads nothing of the broker', async () => {
  const { stack, desk, bot } = await limited({ maxQuantity: 50 });
  const agent = await bot({ symbols: ['EURUSD'] });
  const { table } = stack.context;
  const [calls, reads, { get, query, write }] = [[], desk.link.reads.length, table];
  // Gets that are made together travel as one call.
  let reading = 0;
  table.get = (key) => {
    if (reading++ === 0) calls.push('read');
    return get(key).finally(() => reading--);
  };
  table.query = (range) => calls.push('query') && query(range);
  table.write = (...writes) => calls.push(writes.length) && write(...writes);
  expect(verdictOf(await agent.place(BUY))).toBe('applied');
  expect([calls, desk.link.reads.length]).toEqual([['read', 2, 1], reads]);
});
