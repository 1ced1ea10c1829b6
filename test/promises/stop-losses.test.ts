import { describe, expect, test } from 'vitest';
import { BROKERS, BUY, guardedDesk, LATER, RESTING, verdictOf } from '../support/guarded-desk.ts';

const VENUES = Object.keys(BROKERS);
const STOP_ORDER = { ...BUY, side: 'sell', type: 'stop', stopPrice: 1 };

const modify = (desk, { positionId }, levels) => desk.trade({ actionType: 'POSITION_MODIFY', positionId, ...levels });
const modifyOrder = (desk, orderId, levels) => desk.trade({ actionType: 'ORDER_MODIFY', orderId, ...levels });

describe('a pre-trade hook that is down', () => {
  test('holds up no stop-loss that is added or tightened, by any route or under any size', async () => {
    const { broker, placed, bot, hook, setLimits } = await guardedDesk();
    const [long, short] = [await placed(BUY), await placed({ ...BUY, side: 'sell' })];
    const resting = await placed({ ...RESTING, takeProfit: 1.2 });
    const [agent, { heard }] = [await bot({ maxQuantity: 1 }), await hook()];
    await setLimits({ symbols: ['XAUUSD'], maxQuantity: 1 });
    const answers = [
      await agent.amend(long, { stopLoss: 1 }),
      await modify(agent, long, { stopLoss: 1.01 }),
      await modify(agent, short, { stopLoss: 1.2 }),
      await agent.amend(short, { stopLoss: 1.19 }),
      await modifyOrder(agent, resting.venueOrderId, { openPrice: 1.05, stopLoss: 1.02, takeProfit: 1.2 }),
    ];
    expect([answers.map(verdictOf), heard]).toEqual([answers.map(() => 'applied'), []]);
    const { positions, orders } = broker.ledger();
    expect([...positions, orders[2]].map(({ stopLoss }) => stopLoss)).toEqual([1.01, 1.19, 1.02]);
  });

  test.for(VENUES)('%s: lets a stop-loss be tightened, and not widened', async (venue) => {
    const { desk, placed, hook, stopLoss } = await guardedDesk(venue);
    const order = await placed({ ...BUY, stopLoss: 1 });
    await hook();
    const answers = [await desk.amend(order, { stopLoss: 1.02 }), await desk.amend(order, { stopLoss: 1.01 })];
    expect([answers.map(verdictOf), stopLoss()]).toEqual([['applied', 'pretrade_hook_failed'], 1.02]);
  });

  test('does not have a position called missing that the venue does not show yet', async () => {
    const { desk, broker, hook } = await guardedDesk();
    broker.showLate(3_000);
    const { order } = (await desk.place(BUY)).body;
    await hook();
    const { body } = await modify(desk, order, { stopLoss: 1 });
    expect(body).toMatchObject({ outcome: 'rejected', message: 'It could not be sent.' });
  });

  test('lets a take-profit go along with a stop-loss, though a hook that is up may refuse it', async () => {
    const { desk, broker, placed, hook } = await guardedDesk();
    const order = await placed(BUY);
    const risk = await hook();
    const answers = [
      await modify(desk, order, { stopLoss: 1, takeProfit: 1.2 }),
      await modify(desk, order, { takeProfit: 1.3 }),
    ];
    risk.verdict = { allow: false };
    answers.push(await modify(desk, order, { stopLoss: 1.01, takeProfit: 1.3 }));
    expect([answers.map(verdictOf), broker.ledger().positions]).toMatchObject([
      ['applied', 'pretrade_hook_failed', 'pretrade_hook_refused'],
      [{ stopLoss: 1, takeProfit: 1.2 }],
    ]);
  });

  test.for([
    [1.01, 'applied', 1.01],
    [0.9, 'rejected', 1],
  ])('with a read that fails too, a move from 1 to %s is %s', async ([to, verdict, held]) => {
    const { desk, placed, hook, failReads, stopLoss } = await guardedDesk();
    const order = await placed({ ...BUY, stopLoss: 1 });
    await hook();
    let reads = 0;
    failReads(() => reads++ === 0);
    expect([verdictOf(await modify(desk, order, { stopLoss: to })), stopLoss()]).toEqual([verdict, held]);
  });

  test('is not passed by a queued tightening that has become a widening', async () => {
    const { desk, placed, hook, settled, stopLoss } = await guardedDesk();
    const order = await placed({ ...BUY, stopLoss: 1 });
    await hook();
    const queued = await desk.amend(order, { stopLoss: 1.01 }, LATER);
    await modify(desk, order, { stopLoss: 1.05 });
    expect([await settled(queued), stopLoss()]).toEqual([['changed_since_approval'], 1.05]);
  });
});

describe('under the kill switch', () => {
  test.for(VENUES)('%s: a bot may tighten a stop-loss, and only "manage" may widen it', async (venue) => {
    const { desk, placed, bot, undeploy, stopLoss } = await guardedDesk(venue);
    const [order, agent] = [await placed({ ...BUY, stopLoss: 1 }), await bot()];
    await undeploy();
    const answers = [await agent.amend(order, { stopLoss: 0.9 }), await agent.amend(order, { stopLoss: 1.01 })];
    expect([answers.map(verdictOf), stopLoss()]).toEqual([['forbidden', 'applied'], 1.01]);
    expect([verdictOf(await desk.amend(order, { stopLoss: 0.9 })), stopLoss()]).toEqual(['applied', 0.9]);
  });

  test('a bot cannot take a stop-loss off, widen a short, or swap it for one that has no level yet', async () => {
    const { stack, broker, placed, bot } = await guardedDesk();
    const [long, short] = [
      await placed({ ...BUY, stopLoss: 1 }),
      await placed({ ...BUY, side: 'sell', stopLoss: 1.2 }),
    ];
    const [resting, agent] = [await placed({ ...RESTING, stopLoss: 1 }), await bot()];
    await stack.post('/v1/organisation/undeploy');
    const answers = [
      await agent.amend(long, { stopLoss: 0 }),
      await modify(agent, long, { stopLoss: 0 }),
      await modify(agent, short, { stopLoss: 1.21 }),
      await modify(agent, long, { stopLoss: 5_000, stopLossUnits: 'RELATIVE_POINTS' }),
      await modify(agent, long, { trailingStopLoss: { distance: { distance: 0.5 } } }),
      await modifyOrder(agent, resting.venueOrderId, { openPrice: 1.05, stopLoss: 0 }),
    ];
    expect(answers.map(verdictOf)).toEqual(answers.map(() => 'forbidden'));
    expect(verdictOf(await agent.replace(resting, { stopLoss: 0 }))).toBe('account_undeployed');
    expect(broker.ledger().arrivals).toHaveLength(3);
  });

  test.for(VENUES)(
    '%s: ORDER_MODIFY tightens a stop-loss if it restates the price, and not if it moves it',
    async (venue) => {
      const { broker, placed, bot, undeploy } = await guardedDesk(venue);
      const [{ venueOrderId }, agent] = [await placed({ ...RESTING, stopLoss: 1 }), await bot()];
      await undeploy();
      const answers = [
        await modifyOrder(agent, venueOrderId, { openPrice: 1.05, stopLoss: 1.01 }),
        await modifyOrder(agent, venueOrderId, { openPrice: 1.06, stopLoss: 1.02 }),
        await modifyOrder(agent, venueOrderId, { openPrice: 1.05, openPriceUnits: 'RELATIVE_PRICE', stopLoss: 1.02 }),
      ];
      expect([answers.map(verdictOf), broker.ledger().orders]).toMatchObject([
        ['applied', 'account_undeployed', venue === 'alpaca' ? 'validation_failed' : 'account_undeployed'],
        [{ limitPrice: 1.05, stopLoss: 1.01 }],
      ]);
    },
  );

  test("a part-filled order's stop-loss cannot be used to widen that of its position", async () => {
    const { broker, placed, bot, undeploy, settled, stopLoss } = await guardedDesk();
    broker.fillPart(4);
    const [order, agent] = [await placed({ ...RESTING, limitPrice: 1.09, stopLoss: 1 }), await bot()];
    await undeploy();
    const queued = await agent.amend(order, { stopLoss: 1.01 }, LATER);
    broker.actOutside({ actionType: 'POSITION_MODIFY', positionId: broker.ledger().positions[0].id, stopLoss: 1.05 });
    expect(await settled(queued)).toEqual(['account_undeployed']);
    expect([verdictOf(await agent.amend(order, { stopLoss: 1.01 })), stopLoss()]).toEqual(['forbidden', 1.05]);
  });

  test("a stop-loss is judged by the venue's level when it is about to go", async () => {
    const { broker, placed, bot, undeploy, settled, stopLoss } = await guardedDesk();
    const [order, agent] = [await placed({ ...BUY, stopLoss: 1 }), await bot()];
    const atTerminal = (level) =>
      broker.actOutside({ actionType: 'POSITION_MODIFY', positionId: order.positionId, stopLoss: level });
    const early = await agent.amend(order, { stopLoss: 0.9 }, LATER);
    await undeploy();
    const overtaken = await agent.amend(order, { stopLoss: 1.01 }, LATER);
    atTerminal(1.05);
    expect([await settled(early, overtaken), stopLoss()]).toEqual([['account_undeployed', 'account_undeployed'], 1.05]);

    atTerminal(0.8);
    expect([verdictOf(await agent.amend(order, { stopLoss: 0.9 })), stopLoss()]).toEqual(['applied', 0.9]);
  });

  test("alpaca: a bot may tighten a bracket's stop by its ticket, and may not widen it or cancel either leg", async () => {
    const { desk, broker, placed, bot, undeploy, stopLoss } = await guardedDesk('alpaca');
    await placed({ ...BUY, stopLoss: 1, takeProfit: 1.2 });
    const [[, profit, stop], agent] = [broker.orders, await bot()];
    await undeploy();
    const cancel = (who, { id }) => who.trade({ actionType: 'ORDER_CANCEL', orderId: id });
    const answers = [
      await cancel(agent, stop),
      await cancel(agent, profit),
      await modifyOrder(agent, stop.id, { openPrice: 0.9 }),
      await modifyOrder(agent, stop.id, { openPrice: 1.01 }),
      await cancel(agent, broker.orders.at(-1)),
    ];
    expect([answers.map(verdictOf), stopLoss()]).toEqual([
      ['forbidden', 'forbidden', 'forbidden', 'applied', 'forbidden'],
      1.01,
    ]);
    expect(verdictOf(await cancel(desk, broker.orders.at(-1)))).toBe('applied');
  });

  test("alpaca: a bot may place a position's stop order past every guard, and no order that could open one", async () => {
    const { broker, placed, bot, hook, undeploy, settled } = await guardedDesk('alpaca');
    await placed(BUY);
    const agent = await bot({ maxQuantity: 1 });
    await Promise.all([hook(), undeploy()]);
    const refused = [
      await agent.place({ ...STOP_ORDER, quantity: 11 }),
      await agent.place({ ...STOP_ORDER, symbol: 'AAPL' }),
      await agent.place({ ...STOP_ORDER, side: 'buy', stopPrice: 1.2 }),
    ];
    expect(refused.map(verdictOf)).toEqual(refused.map(() => 'account_undeployed'));
    const stop = await agent.place(STOP_ORDER, LATER);
    expect([await settled(stop), verdictOf(await agent.cancel(stop.body.order))]).toEqual([['applied'], 'forbidden']);
    expect(broker.ledger().orders).toMatchObject([{ state: 'filled' }, { state: 'working', stopPrice: 1 }]);
  });

  test('alpaca: the queued cancel of a stop order is not sent, while other cancels and a liquidation are', async () => {
    const { broker, placed, bot, undeploy, settled } = await guardedDesk('alpaca');
    await placed(BUY);
    const [stop, resting, agent] = [await placed(STOP_ORDER), await placed(RESTING), await bot()];
    const queued = [await agent.cancel(stop, LATER), await agent.cancel(resting, LATER)];
    await undeploy();
    expect(await settled(...queued)).toEqual(['account_undeployed', 'applied']);
    expect(broker.ledger().orders.map(({ state }) => state)).toEqual(['filled', 'working', 'canceled']);
    expect([await settled(await agent.liquidate()), broker.ledger().positions]).toEqual([['applied'], []]);
  });

  test('metatrader: a bot may cancel a stop order, which there would open a position', async () => {
    const { broker, placed, bot, undeploy } = await guardedDesk();
    await placed(BUY);
    const [stop, agent] = [await placed(STOP_ORDER), await bot()];
    await undeploy();
    expect([verdictOf(await agent.place(STOP_ORDER)), verdictOf(await agent.cancel(stop))]).toEqual([
      'account_undeployed',
      'applied',
    ]);
    expect(broker.ledger().orders.map(({ state }) => state)).toEqual(['filled', 'canceled']);
  });
});
