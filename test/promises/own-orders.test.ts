import { describe, expect, test } from 'vitest';
import { BUY, guardedDesk, LATER, MINUTE, RESTING, verdictOf } from '../support/guarded-desk.ts';

const OWN = { ownOrdersOnly: true };
const ACCOUNTS = {
  hedging: ['metatrader', {}],
  mt4: ['metatrader', { platform: 'mt4' }],
  netting: ['metatrader', { platform: 'netting' }],
  alpaca: ['alpaca', {}],
};

async function deskWithAgent(kind, account = {}) {
  const [venue, brokerOptions] = ACCOUNTS[kind];
  const guarded = await guardedDesk(venue, { account, brokerOptions });
  const { broker, desk } = guarded;
  const agent = await guarded.bot(account.limits ? undefined : OWN);
  return {
    ...guarded,
    agent,
    placedBy: async (key, body) => desk.read((await key.place(body)).body.order),
    held: () => broker.ledger().positions.map(({ quantity }) => quantity),
    working: () => broker.ledger().orders.flatMap(({ state, quantity }) => (state === 'working' ? [quantity] : [])),
  };
}

describe.for(Object.keys(ACCOUNTS))('ownOrdersOnly on an account that is %s', (kind) => {
  test("refuses every way of changing another key's order or position", async () => {
    const { desk, broker, agent, placed } = await deskWithAgent(kind);
    const [resting, { positionId }] = [await placed(RESTING), await placed(BUY)];
    const orderId = resting.venueOrderId;
    const answers = [
      await agent.cancel(resting),
      await agent.amend(resting, { limitPrice: 1.06 }),
      await agent.replace(resting, { quantity: 1 }),
      await agent.close(positionId),
      await agent.trade({ actionType: 'ORDER_CANCEL', orderId }),
      await agent.trade({ actionType: 'ORDER_MODIFY', orderId, openPrice: 1.06 }),
      await agent.trade({ actionType: 'POSITION_PARTIAL', positionId, volume: 1 }),
      ...(kind === 'alpaca' ? [] : [await agent.trade({ actionType: 'POSITION_MODIFY', positionId, stopLoss: 1 })]),
    ];
    const limit = { name: 'ownOrdersOnly', scope: 'key', value: 'true' };
    expect(answers.map(({ status, body }) => [status, body.limit])).toEqual(answers.map(() => [403, limit]));
    await agent.trade({ actionType: 'POSITIONS_CLOSE_SYMBOL', symbol: 'EURUSD' });
    expect(broker.ledger().arrivals).toHaveLength(2);
    expect(verdictOf(await desk.cancel(resting))).toBe('applied');
  });

  test('lets the key change, and close in parts, what it opened', async () => {
    const { agent, placedBy, held, working } = await deskWithAgent(kind);
    const [first, second] = [await placedBy(agent, RESTING), await placedBy(agent, RESTING)];
    const { positionId } = await placedBy(agent, BUY);
    const answers = [
      await agent.amend(first, { limitPrice: 1.06 }),
      await agent.cancel(first),
      await agent.trade({ actionType: 'ORDER_CANCEL', orderId: second.venueOrderId }),
      await agent.close(positionId, { quantity: 4 }),
    ];
    expect([answers.map(({ status }) => status < 300), held(), working()]).toEqual([Array(4).fill(true), [6], []]);
    expect([verdictOf(await agent.close(positionId)), held()]).toEqual(['applied', []]);
  });

  test("a liquidation takes the key's orders and its share, and leaves the rest", async () => {
    const { stack, desk, agent, placed, placedBy, settled, held, working } = await deskWithAgent(kind);
    await placed({ ...BUY, quantity: 7 });
    await placed({ ...RESTING, quantity: 3 });
    await placedBy(agent, { ...BUY, timeInForce: 'gtc', stopLoss: 1, takeProfit: 1.2 });
    await placedBy(agent, RESTING);
    const queued = [await desk.place({ ...RESTING, quantity: 2 }, LATER), await agent.place(BUY, LATER)];
    const liquidation = await agent.liquidate();
    expect(await settled(liquidation, ...queued)).toEqual(['applied', 'applied', 'canceled_before_send']);
    expect([held(), working()]).toEqual([[7], [3, 2]]);
    expect((await stack.get(`/v1/batches/${liquidation.body.operationId}`)).body.remaining).toEqual([]);
  });

  test("an alert's cancel and close take only what its key opened", async () => {
    const { stack, desk, placed, held, working } = await deskWithAgent(kind);
    const { key } = (await stack.post('/v1/alert-keys', { accountIds: [desk.id], limits: OWN })).body;
    async function alert(body) {
      await stack.post('/v1/alerts', {
        key,
        time: new Date(stack.clock.nowMs()).toISOString(),
        symbol: 'EURUSD',
        ...body,
      });
      await stack.run(MINUTE);
    }
    await placed({ ...BUY, quantity: 7 });
    await placed({ ...RESTING, quantity: 3 });
    await alert({ action: 'buy', quantity: 10, timeInForce: 'gtc', stopLoss: 1, takeProfit: 1.2 });
    await alert({ action: 'buy', quantity: 5, type: 'limit', limitPrice: 1.05 });
    expect(working()).toEqual([3, 5]);
    await alert({ action: 'cancel' });
    expect(working()).toEqual([3]);
    await alert({ action: 'close' });
    expect([held(), working()]).toEqual([[7], [3]]);
  });
});

describe.for(['netting', 'alpaca'])('a position that is shared, on an account that is %s', (kind) => {
  async function shared() {
    const setup = await deskWithAgent(kind);
    await setup.placed({ ...BUY, quantity: 30 });
    const order = await setup.placedBy(setup.agent, BUY);
    return { ...setup, order, positionId: order.positionId };
  }

  test("is closed by no more than the key's share", async () => {
    const { agent, positionId, held } = await shared();
    expect((await agent.close(positionId, { quantity: 11 })).body.detail).toMatch(/It opened 10 of the 40/);
    await agent.close(positionId, { quantity: 4 });
    await agent.close(positionId);
    expect([verdictOf(await agent.close(positionId)), held()]).toEqual(['limit_exceeded', [30]]);
  });

  test('loses that share only once, however many closes race for it', async () => {
    const { stack, agent, positionId, held } = await shared();
    await Promise.all([1, 2, 3, 4].map((index) => agent.close(positionId, undefined, index > 2 ? LATER : {})));
    await stack.run(MINUTE);
    expect(held()).toEqual([30]);
  });

  test("is no longer the key's once another has closed it and opened it again", async () => {
    const { stack, desk, agent, positionId, placed, settled, held } = await shared();
    const queued = await agent.close(positionId, undefined, LATER);
    // A netting position keeps its id only if it is turned, which no one order can do at Alpaca.
    const overshoot = kind === 'netting' ? 5 : 0;
    await desk.place({ ...BUY, side: 'sell', quantity: 40 + overshoot });
    stack.skip(1_000);
    await placed({ ...BUY, quantity: 10 + overshoot });
    expect([await settled(queued), held()]).toEqual([['limit_exceeded'], [10]]);
  });
});

test("a position's levels can be changed only while all of it is the key's", async () => {
  const { agent, placed, placedBy, stopLoss } = await deskWithAgent('netting');
  const order = await placedBy(agent, BUY);
  expect(verdictOf(await agent.amend(order, { stopLoss: 1 }))).toBe('applied');
  await placed({ ...BUY, stopLoss: 1 });
  const answers = [
    await agent.amend(order, { stopLoss: 1.08 }),
    await agent.trade({ actionType: 'POSITION_MODIFY', positionId: order.positionId, stopLoss: 1.08 }),
  ];
  expect([answers.map(verdictOf), stopLoss()]).toEqual([['limit_exceeded', 'limit_exceeded'], 1]);
});

test("a close by an opposite position needs both to be the key's", async () => {
  const { agent, placed, placedBy, held } = await deskWithAgent('hedging');
  const [own, other] = [await placedBy(agent, BUY), await placed({ ...BUY, side: 'sell' })];
  const closeBy = ({ positionId }) =>
    agent.trade({ actionType: 'POSITION_CLOSE_BY', positionId: own.positionId, closeByPositionId: positionId });
  expect([verdictOf(await closeBy(other)), held()]).toEqual(['limit_exceeded', [10, 10]]);
  await closeBy(await placedBy(agent, { ...BUY, side: 'sell' }));
  expect(held()).toEqual([10]);
});

test("while the fills cannot be read, a close waits, and the key's cancels still go", async () => {
  const { agent, placed, placedBy, failReads, settled, held, working } = await deskWithAgent('hedging');
  const [other, own] = [await placed({ ...BUY, quantity: 7 }), await placedBy(agent, BUY)];
  const resting = await placedBy(agent, RESTING);
  const mend = failReads((path) => path.includes('/history-deals/time'));
  const closes = [await agent.close(other.positionId), await agent.close(own.positionId)];
  await agent.cancel(resting);
  expect([closes.map(verdictOf), held(), working()]).toEqual([['pending', 'pending'], [7, 10], []]);
  mend();
  expect([await settled(...closes), held()]).toEqual([['limit_exceeded', 'applied'], [7]]);
});

test("a batch's legs may act only on what the key opened", async () => {
  const { agent, placed, placedBy, settled, broker, held, working } = await deskWithAgent('netting');
  const [other, { positionId }] = [await placed({ ...RESTING, quantity: 3 }), await placed({ ...BUY, quantity: 7 })];
  const own = await placedBy(agent, RESTING);
  await placedBy(agent, BUY);
  const barred = [
    { action: 'cancel', orderId: other.id },
    { action: 'amend', orderId: other.id, limitPrice: 1.06 },
    { action: 'amend', positionId, stopLoss: 1 },
    { action: 'close', positionId, quantity: 11 },
  ];
  for (const leg of barred) expect((await agent.batch([leg])).body.limit?.name).toBe('ownOrdersOnly');
  const batch = await agent.batch([
    { action: 'cancel', orderId: own.id },
    { action: 'close', positionId },
  ]);
  expect([await settled(batch), held(), working(), broker.ledger().levelChanges]).toEqual([['applied'], [7], [3], []]);
});

test('a narrowed token has the limit and the orders of the key that it comes from', async () => {
  const { stack, desk, agent, placed, placedBy, working } = await deskWithAgent('hedging');
  const token = stack
    .client((await agent.api.post('/users/current/narrow-down-auth-token', {})).body.token)
    .on(desk.id);
  await placed({ ...RESTING, quantity: 3 });
  await token.cancel(await placedBy(agent, RESTING));
  await agent.cancel(await placedBy(token, RESTING));
  await placedBy(agent, RESTING);
  await token.cancelAll();
  expect(working()).toEqual([3]);
});

test("an account's limit keeps trading keys apart, and spares an admin", async () => {
  const { desk, agent, bot, placedBy, held } = await deskWithAgent('hedging', { limits: OWN });
  const { positionId } = await placedBy(await bot(), BUY);
  expect([(await agent.close(positionId)).body.limit?.scope, held()]).toEqual(['account', [10]]);
  await desk.liquidate();
  expect(held()).toEqual([]);
});

test("an account's limit stops what was queued before it was set", async () => {
  const { broker, bot, placed, setLimits, settled } = await guardedDesk();
  const [agent, resting, { positionId }] = [await bot(), await placed(RESTING), await placed(BUY)];
  const queued = [
    await agent.cancel(resting, LATER),
    await agent.amend(resting, { limitPrice: 1.06 }, LATER),
    await agent.replace(resting, { quantity: 1 }, LATER),
    await agent.close(positionId, undefined, LATER),
  ];
  await setLimits(OWN);
  expect([await settled(...queued), broker.ledger().arrivals.length]).toEqual([Array(4).fill('limit_exceeded'), 2]);
});
