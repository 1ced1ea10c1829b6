import { describe, expect, test } from 'vitest';
import { digest } from '../../lambdas/platform/digest.ts';
import { layout } from '../../lambdas/platform/layout.ts';
import { newKey } from '../support/desk.ts';
import { BROKERS, BUY, guardedDesk, LATER, MINUTE, RESTING, verdictOf } from '../support/guarded-desk.ts';

const VENUES = Object.keys(BROKERS);
const GOLD = { ...BUY, symbol: 'XAUUSD' };
const ALL = { symbols: ['EURUSD'], maxQuantity: '5', maxNotional: '100' };

describe('what is set, holds', () => {
  test.for(VENUES)("%s: an account's limits hold on every route, with no second switch", async (venue) => {
    const { stack, desk, broker, placed, setLimits } = await guardedDesk(venue);
    const resting = await placed(RESTING);
    await setLimits({ maxQuantity: 5 });
    const post = (path, body) => stack.post(path, body, { key: newKey() });
    const answers = [
      await desk.place(BUY),
      await post('/v1/batches', { orders: [{ accountId: desk.id, ...BUY }] }),
      await post('/v1/allocations', { ...BUY, lotStep: 1, accounts: [{ accountId: desk.id, weight: 1 }] }),
      await desk.amend(resting, { limitPrice: 1.06 }),
      await desk.replace(resting, { quantity: 6 }),
      await desk.trade({ actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 6 }),
      await desk.trade({ actionType: 'ORDER_MODIFY', orderId: resting.venueOrderId, openPrice: 1.06 }),
    ];
    expect(answers.map(verdictOf)).toEqual(answers.map(() => 'limit_exceeded'));
    expect(broker.ledger().arrivals).toHaveLength(1);
  });

  test('limits that an account was registered with hold, and enable-risk-management-api still answers', async () => {
    const { stack, desk, broker, path } = await guardedDesk('metatrader', { account: { limits: { maxQuantity: 5 } } });
    expect([verdictOf(await desk.place(BUY)), broker.ledger().orders]).toEqual(['limit_exceeded', []]);
    const enable = async (body) => (await stack.post(`${path}/enable-risk-management-api`, body)).status;
    expect([await enable({ limits: null }), await enable({ limits: { symbols: ['EURUSD'] } })]).toEqual([204, 204]);
    expect((await stack.get(path)).body).toMatchObject({
      limits: { symbols: ['EURUSD'], maxQuantity: '5' },
      riskManagementApiEnabled: true,
    });
  });

  test('changing one limit leaves the others, and null removes one or all', async () => {
    const { stack, desk, broker, path, setLimits } = await guardedDesk('metatrader', { account: { limits: ALL } });
    expect((await setLimits({ maxQuantity: 20 })).body.limits).toEqual({ ...ALL, maxQuantity: '20' });
    await stack.call('PUT', path, { body: { limits: { maxNotional: null } } });
    expect((await setLimits({})).body.limits).toEqual({ symbols: ['EURUSD'], maxQuantity: '20' });
    expect(verdictOf(await desk.place(GOLD))).toBe('limit_exceeded');
    expect((await setLimits(null)).body).toMatchObject({ limits: null, riskManagementApiEnabled: false });
    await desk.place(GOLD);
    expect(broker.ledger().positions).toMatchObject([{ symbol: 'XAUUSD' }]);
  });

  test('a key that removed one limit does not replay for the removal of another', async () => {
    const { setLimits } = await guardedDesk('metatrader', { account: { limits: ALL } });
    await setLimits({ maxNotional: null }, 'once');
    expect((await setLimits({ maxQuantity: null }, 'once')).body.fields).toEqual([
      'limits.maxNotional',
      'limits.maxQuantity',
    ]);
  });

  test('an account that is deleted and registered again keeps its limits', async () => {
    const { stack, desk, broker, path } = await guardedDesk('metatrader', { account: { limits: ALL } });
    async function again(limits, key = undefined) {
      await stack.call('DELETE', path);
      const venue = { ...broker.login, baseUrl: desk.link.url };
      return (await stack.post('/v1/accounts', { name: 'back', venue, limits }, { key })).body;
    }
    expect((await again(undefined)).limits).toEqual(ALL);
    expect([verdictOf(await desk.place(BUY)), broker.ledger().orders]).toEqual(['limit_exceeded', []]);
    expect((await again({ symbols: null, maxQuantity: 7 })).limits).toEqual({ maxQuantity: '7', maxNotional: '100' });
    expect((await again(null, 'once')).limits).toBeNull();
    // A registration's fingerprint has never told null from absent.
    expect((await again(undefined, 'once')).id).toBe(desk.id);
  });

  test.for(['as it is stored', 'as format 1 stored it'])(
    'no spelling gets round a rule of symbols.json, %s',
    async (form) => {
      const symbolsFile = { GOLD: { symbol: 'XAUUSD.r', maxQuantity: 5 }, 'BTC/USD': { maxQuantity: 5 } };
      const { stack, desk, broker, profileId } = await guardedDesk('metatrader', { symbolsFile });
      if (form !== 'as it is stored') {
        for (let part = 0; part < 32; part++) {
          const key = layout.symbolRules(profileId, part);
          const { rules } = await stack.context.table.get(key);
          const own = rules.filter(([name]) => Buffer.from(digest(name), 'base64url')[0] % 32 === part);
          await stack.context.table.write({ action: 'put', key, item: { rules: own } });
        }
      }
      for (const symbol of ['GOLD', 'gold', 'XAUUSD.r', 'xauusd.R', 'BTC/USD', 'btcusd'])
        expect([symbol, verdictOf(await desk.place({ ...BUY, symbol }))]).toEqual([symbol, 'validation_failed']);
      await desk.place({ ...BUY, symbol: 'GOLD', quantity: 5 });
      expect(broker.ledger().orders).toMatchObject([{ symbol: 'XAUUSD.r' }]);
    },
  );
});

describe('what is queued is judged again', () => {
  test.for(VENUES)("%s: a revoked key's orders, legs and amendments are not sent, and its exits are", async (venue) => {
    const { broker, placed, bot, settled, stack, stopLoss } = await guardedDesk(venue);
    const guarded = await placed({ ...BUY, stopLoss: 1 });
    const gold = await placed(GOLD);
    const [stale, moved, replaced] = [await placed(RESTING), await placed(RESTING), await placed(RESTING)];
    const agent = await bot();
    const batch = await agent.batch([BUY, BUY], LATER);
    const stopped = [
      await agent.place(BUY, LATER),
      await agent.amend(moved, { limitPrice: 1.06 }, LATER),
      await agent.replace(replaced, { quantity: 20 }, LATER),
      await agent.amend(guarded, { stopLoss: 0.9 }, LATER),
    ];
    const exits = [
      await agent.cancel(stale, LATER),
      await agent.close(gold.positionId, {}, LATER),
      await agent.amend(guarded, { stopLoss: 1.01 }, LATER),
    ];
    await agent.revoke();

    expect(await settled(...stopped, ...exits)).toEqual([
      ...stopped.map(() => 'key_revoked'),
      ...exits.map(() => 'applied'),
    ]);
    const { legs } = (await stack.get(`/v1/operations/${batch.body.operationId}`)).body;
    expect(legs.map(({ reason }) => reason)).toEqual(['key_revoked', 'key_revoked']);
    const { orders, positions } = broker.ledger();
    expect([positions, orders.filter(({ state }) => state === 'working'), stopLoss()]).toMatchObject([
      [{ symbol: 'EURUSD', quantity: 10 }],
      Array(2).fill({ limitPrice: 1.05, quantity: 10 }),
      1.01,
    ]);
  });

  test.for([
    ['revoked', 'DELETE', '', 'key_revoked', 0],
    ['rotated', 'POST', '/rotate', 'applied', 2],
  ])(
    'a key is %s with its own order queued, and one of a token narrowed from it',
    async ([, method, action, verdict, count]) => {
      const { stack, desk, broker, bot, settled } = await guardedDesk();
      const agent = await bot();
      const { token } = (await agent.api.post('/users/current/narrow-down-auth-token', {})).body;
      const queued = [await agent.place(BUY, LATER), await stack.client(token).on(desk.id).place(BUY, LATER)];
      await stack.call(method, `/v1/agent-keys/${agent.keyId}${action}`);
      expect([await settled(...queued), broker.ledger().orders.length]).toEqual([[verdict, verdict], count]);
    },
  );

  test.for([
    ['a barred symbol', ({ setLimits }) => setLimits({ symbols: ['XAUUSD'] })],
    ['a lowered size', ({ setLimits }) => setLimits({ maxQuantity: 5 })],
    ['a lowered size in symbols.json', ({ upload }) => upload({ EURUSD: { maxQuantity: 5 } })],
  ])('%s stops what is queued, leaves a replaced order resting, and stops no exit', async ([, bar]) => {
    const scene = await guardedDesk('alpaca', { symbolsFile: { EURUSD: {} } });
    const { desk, broker, placed, settled } = scene;
    const [held, moved, replaced] = [await placed(BUY), await placed(RESTING), await placed(RESTING)];
    const queued = [
      await desk.place(BUY, LATER),
      await desk.amend(moved, { quantity: 20 }, LATER),
      await desk.replace(replaced, { quantity: 20 }, LATER),
      await desk.close(held.positionId, {}, LATER),
      await desk.place({ ...GOLD, quantity: 5 }, LATER),
    ];
    await bar(scene);
    expect(await settled(...queued)).toEqual([...Array(3).fill('limit_exceeded'), 'applied', 'applied']);
    expect([broker.ledger().positions, broker.book().working]).toMatchObject([
      [{ symbol: 'XAUUSD' }],
      Array(2).fill({ left: 10 }),
    ]);
  });

  test('a batch that is going out stops at the revocation', async () => {
    const { stack, desk, broker, bot } = await guardedDesk();
    const agent = await bot();
    await agent.batch(Array(12).fill(BUY), LATER);
    let revoked: unknown;
    desk.link.intercept = async ({ write }) => {
      if (write) revoked ??= agent.revoke();
      await revoked;
    };
    await stack.run(MINUTE);
    expect(broker.ledger().orders.length).toBeOneOf([1, 2, 3, 4]);
  });

  test('the cancel of a replace does not go when an amendment has spoilt what the hook allowed', async () => {
    const { desk, broker, placed, hook, settled } = await guardedDesk();
    const resting = await placed(RESTING);
    (await hook()).verdict = { allow: true };
    const replace = await desk.replace(resting, { quantity: 20 }, LATER);
    await desk.amend(resting, { limitPrice: 1.06 });
    expect([await settled(replace), broker.ledger().orders]).toMatchObject([
      ['changed_since_approval'],
      [{ state: 'working', limitPrice: 1.06 }],
    ]);
  });
});

describe('a key that is limited to some symbols', () => {
  const EURUSD_ONLY = { symbols: ['EURUSD'] };

  test.for(VENUES)('%s: it cannot close, cancel or amend in another, by any id', async (venue) => {
    const { broker, placed, bot } = await guardedDesk(venue);
    const held = await placed({ ...GOLD, stopLoss: 1 });
    const resting = await placed({ ...RESTING, symbol: 'XAUUSD' });
    const agent = await bot(EURUSD_ONLY);
    const { positionId } = held;
    const answers = [
      await agent.close(positionId),
      await agent.cancel(resting),
      await agent.amend(held, { stopLoss: 1.01 }),
      await agent.replace(resting, { quantity: 1 }),
      await agent.cancelAll(),
      await agent.liquidate({ symbol: 'xauusd' }),
      await agent.trade({ actionType: 'POSITIONS_CLOSE_SYMBOL', symbol: 'XAUUSD' }),
      await agent.trade({ actionType: 'POSITION_CLOSE_ID', positionId }),
      await agent.trade({ actionType: 'POSITION_PARTIAL', positionId, volume: 1 }),
      await agent.trade({ actionType: 'ORDER_CANCEL', orderId: resting.venueOrderId }),
      await agent.trade({ actionType: 'ORDER_MODIFY', orderId: resting.venueOrderId, openPrice: 1.05 }),
      await agent.trade(
        venue === 'alpaca'
          ? { actionType: 'ORDER_CANCEL', orderId: broker.orders[1].id }
          : { actionType: 'POSITION_MODIFY', positionId, stopLoss: 0 },
      ),
    ];
    expect(answers.map((answer) => [answer.status, verdictOf(answer)])).toEqual(
      answers.map(() => [403, 'limit_exceeded']),
    );
    expect(broker.ledger().arrivals).toHaveLength(2);
  });

  test('it cannot close what was opened at the terminal in another, nor close its own by that', async () => {
    const { broker, placed, bot } = await guardedDesk();
    const own = await placed(BUY);
    const { positionId } = broker.actOutside({ actionType: 'ORDER_TYPE_SELL', symbol: 'XAUUSD', volume: 10 });
    const agent = await bot(EURUSD_ONLY);
    const answers = [
      await agent.close(positionId),
      await agent.trade({ actionType: 'POSITION_CLOSE_BY', positionId: own.positionId, closeByPositionId: positionId }),
    ];
    expect([answers.map(verdictOf), broker.ledger().arrivals.length]).toEqual([
      ['limit_exceeded', 'limit_exceeded'],
      1,
    ]);
  });

  test('while the venue cannot be read, it closes what Orderonce opened, and the rest waits to be judged', async () => {
    const { broker, placed, bot, failReads, settled } = await guardedDesk();
    const own = await placed(BUY);
    const outside = (symbol) => broker.actOutside({ actionType: 'ORDER_TYPE_BUY', symbol, volume: 1 }).positionId;
    const [euro, gold, agent] = [outside('EURUSD'), outside('XAUUSD'), await bot(EURUSD_ONLY)];
    const mend = failReads();
    const answers = [await agent.close(own.positionId), await agent.close(euro), await agent.close(gold)];
    expect(broker.ledger().positions.map(({ id }) => id)).toEqual([euro, gold]);
    mend();
    expect([await settled(...answers), broker.ledger().positions]).toMatchObject([
      ['applied', 'applied', 'limit_exceeded'],
      [{ id: gold }],
    ]);
  });

  test("it gets out under each of symbols.json's names, whatever its size and the account's symbols", async () => {
    const symbolsFile = { GOLD: { symbol: 'XAUUSD.r' }, XAU: { symbol: 'XAUUSD.r' } };
    const { broker, bot, setLimits } = await guardedDesk('metatrader', { symbolsFile });
    const { positionId } = broker.actOutside({ actionType: 'ORDER_TYPE_BUY', symbol: 'XAUUSD.r', volume: 10 });
    const agent = await bot({ symbols: ['gold'], maxQuantity: 1 });
    expect(verdictOf(await agent.place({ ...BUY, symbol: 'XAU', quantity: 1 }))).toBe('applied');
    await setLimits(EURUSD_ONLY);
    await agent.close(positionId);
    expect(broker.ledger().positions).toMatchObject([{ quantity: 1 }]);
  });

  test("alpaca: it closes the coin that its pair bought, and trades no other of that coin's pairs", async () => {
    const { broker, bot } = await guardedDesk('alpaca');
    const agent = await bot({ symbols: ['ETH/BTC'] });
    const buy = (symbol) => agent.place({ ...BUY, symbol, timeInForce: 'gtc' });
    expect([verdictOf(await buy('ETH/USD')), (await buy('eth/btc')).status]).toEqual(['limit_exceeded', 201]);
    await agent.close('ETHUSD');
    expect(broker.ledger().positions).toEqual([]);
  });
});
