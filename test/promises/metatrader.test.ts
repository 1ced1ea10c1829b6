import { describe, expect, test } from 'vitest';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { inProcessStack } from '../support/in-process-stack.ts';

const [SECOND, MINUTE, HOUR] = [1_000, 60_000, 3_600_000];
const BUY = { symbol: 'EURUSD', side: 'buy', quantity: '1' };
const RESTING = { ...BUY, type: 'limit', limitPrice: '1.05' };
const BRACKET = { stopLoss: '1.01', takeProfit: '1.2' };
const OUTSIDE_BUY = { actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 1 };

async function profileOf(stack, symbols) {
  const profiles = '/users/current/provisioning-profiles';
  const { id } = (await stack.post(profiles, { name: 'broker' })).body;
  await stack.call('PUT', `${profiles}/${id}/symbols.json`, { body: symbols });
  return id;
}

async function open(options = {}, symbols = undefined) {
  const stack = await inProcessStack();
  const broker = metaTraderBroker({ nowMs: () => stack.clock.ms, ...options });
  const desk = await stack.open(broker, {}, { provisioningProfileId: symbols && (await profileOf(stack, symbols)) });
  const stored = async ({ operationId }) => (await stack.get(`/v1/operations/${operationId}`)).body;
  return {
    ...desk,
    stack,
    placed: async (body) => (await desk.place(body)).body.order,
    /** What the operation has come to after this long. */
    async after(ms, { body }) {
      await stack.run(ms);
      return stored(body);
    },
    /** The next trade request is lost, or only its reply is, after `skip` others. */
    lose(what, skip = 0) {
      let writes = 0;
      desk.link.intercept = async ({ write, forward, response }) => {
        if (!write || writes++ !== skip) return false;
        if (what === 'reply') await forward();
        return response.destroy();
      };
    },
  };
}

const legs = (order) => Object.fromEntries(order.legs.map(({ role, status, price }) => [role, `${status} ${price}`]));

describe('10008 is no proof', () => {
  test.for([BUY, RESTING])('an order that is never made is rejected: %j', async (body) => {
    const desk = await open();
    desk.broker.answerPlaced();
    const answer = await desk.place(body);
    expect(answer.body.outcome).toBe('unknown');
    expect(await desk.after(4 * MINUTE, answer)).toMatchObject({ outcome: 'rejected', reason: 'not_found_at_venue' });
  });

  test('an order that is made later is found by the promised ticket, though its ref is garbled', async () => {
    const desk = await open();
    desk.broker.answerPlaced(5 * SECOND);
    desk.broker.garbleNext();
    const answer = await desk.place(BUY);
    expect(answer.body.outcome).toBe('unknown');
    expect(await desk.after(MINUTE, answer)).toMatchObject({ outcome: 'applied', order: { status: 'filled' } });
  });

  test('an amendment that is never made is rejected', async () => {
    const desk = await open();
    const order = await desk.placed({ ...BUY, ...BRACKET });
    desk.broker.answerPlaced();
    expect((await desk.after(4 * MINUTE, await desk.amend(order, { stopLoss: '1.02' }))).outcome).toBe('rejected');
  });

  test('a cancel that is never made is repeated', async () => {
    const desk = await open();
    const order = await desk.placed(RESTING);
    desk.broker.answerPlaced();
    expect((await desk.after(MINUTE, await desk.cancel(order))).outcome).toBe('applied');
    expect(desk.broker.ledger().orders).toMatchObject([{ state: 'canceled' }]);
  });

  test.for(['hedging', 'mt4'])('a close that is never made is sent again: %s', async (platform) => {
    const desk = await open({ platform });
    const { positionId } = await desk.placed(BUY);
    desk.broker.answerPlaced();
    expect((await desk.after(5 * MINUTE, await desk.close(positionId))).outcome).toBe('applied');
    expect(desk.broker.ledger().positions).toEqual([]);
  });

  test('a MetaTrader client is told of a timeout until the order shows', async () => {
    const desk = await open();
    desk.broker.answerPlaced();
    expect((await desk.trade(OUTSIDE_BUY)).body).toMatchObject({ numericCode: 10012, outcome: 'unknown' });
    desk.broker.answerPlaced(0);
    expect((await desk.trade({ ...OUTSIDE_BUY, volume: 2 })).body).toMatchObject({
      numericCode: 10009,
      outcome: 'applied',
    });
  });
});

describe('a row with no ref of ours', () => {
  test.for([
    ['hedging', BUY, undefined],
    ['hedging', RESTING, { clientId: 'oo_' }],
    ['netting', { ...BUY, ifLost: 'resend' }, {}],
    ['mt4', BUY, undefined],
  ])('keeps unknown the order that it could be: %s %j', async ([platform, body, shown]) => {
    const desk = await open({ platform });
    desk.broker.garbleNext(shown);
    desk.lose('reply');
    expect((await desk.after(10 * MINUTE, await desk.place(body))).outcome).toBe('unknown');
    expect(desk.broker.ledger().orders).toHaveLength(1);
  });

  test("does so under the broker's name for the symbol", async () => {
    const desk = await open({}, { EURUSD: { symbol: 'EURUSD.m' } });
    desk.broker.garbleNext();
    desk.lose('reply');
    const { outcome } = await desk.after(10 * MINUTE, await desk.place(BUY));
    expect([outcome, desk.broker.ledger().positions]).toMatchObject(['unknown', [{ symbol: 'EURUSD.m' }]]);
  });

  test('keeps unknown the close that it could be, so that no more is closed', async () => {
    const desk = await open();
    const { positionId } = await desk.placed(BUY);
    desk.broker.garbleNext();
    desk.lose('reply');
    const { outcome } = await desk.after(10 * MINUTE, await desk.close(positionId, { quantity: '0.4' }));
    expect([outcome, desk.broker.ledger().positions]).toMatchObject(['unknown', [{ quantity: 0.6 }]]);
  });

  test('does not hold up the rejection of an order that it cannot be', async () => {
    const desk = await open();
    desk.broker.actOutside(OUTSIDE_BUY);
    desk.stack.clock.ms += HOUR / 2;
    await desk.place(BUY);
    await desk.place({ ...BUY, side: 'sell', stopLoss: '1.09' });
    desk.broker.movePrice('1.09');
    for (const other of [
      { symbol: 'GBPUSD' },
      { volume: 0.5 },
      { actionType: 'ORDER_TYPE_SELL' },
      { actionType: 'ORDER_TYPE_BUY_LIMIT', openPrice: 1 },
    ])
      desk.broker.actOutside({ ...OUTSIDE_BUY, ...other });
    desk.lose('request');
    expect((await desk.after(4 * MINUTE, await desk.place(BUY))).outcome).toBe('rejected');
  });
});

describe("while MetaApi's copy lags", () => {
  const LAG = { cacheLagMs: 20 * SECOND };

  test('a second amendment does not undo the first, and the order shows both', async () => {
    const desk = await open(LAG);
    const order = await desk.placed({ ...RESTING, ...BRACKET });
    desk.stack.clock.ms += MINUTE;
    for (const changes of [{ stopLoss: '1.02' }, { takeProfit: '1.3' }])
      expect((await desk.amend(order, changes)).body.outcome).toBe('applied');
    expect(desk.broker.ledger().orders).toMatchObject([{ stopLoss: 1.02, takeProfit: 1.3 }]);
    expect(await desk.read(order)).toMatchObject({ stopLoss: '1.02', takeProfit: '1.3' });
    expect((await desk.amend(order, { stopLoss: '1.01' })).body.outcome).toBe('applied');
  });

  test('what has just opened can be amended and closed at once', async () => {
    const desk = await open(LAG);
    const [resting, filled] = [await desk.placed(RESTING), await desk.placed({ ...BUY, ...BRACKET })];
    const byTicket = { actionType: 'ORDER_MODIFY', orderId: resting.venueOrderId, openPrice: 1.04 };
    expect((await desk.trade(byTicket)).body.outcome).toBe('applied');
    expect((await desk.amend(filled, { stopLoss: '1.02' })).body.outcome).toBe('applied');
    expect(desk.broker.ledger().positions).toMatchObject([{ stopLoss: 1.02, takeProfit: 1.2 }]);
    expect((await desk.close(filled.positionId, { quantity: '2' })).body.outcome).toBe('rejected');
    expect((await desk.close(filled.positionId, { quantity: '0.5' })).body.outcome).toBe('applied');
    expect(legs(await desk.read(filled))).toEqual({ stop_loss: 'working 1.02', take_profit: 'working 1.2' });
  });

  test('an amendment whose reply is lost is not called absent', async () => {
    const desk = await open({ cacheLagMs: 10 * MINUTE });
    const order = await desk.placed({ ...RESTING, ...BRACKET });
    desk.stack.clock.ms += 11 * MINUTE;
    desk.lose('reply');
    expect((await desk.after(4 * MINUTE, await desk.amend(order, { stopLoss: '1.02' }))).outcome).toBe('applied');
  });

  test('an amendment waits for the one before it to show, even in a fresh read', async () => {
    const desk = await open();
    const order = await desk.placed({ ...RESTING, ...BRACKET });
    desk.broker.showLate(3 * SECOND);
    await desk.amend(order, { stopLoss: '1.02' });
    expect((await desk.after(MINUTE, await desk.amend(order, { takeProfit: '1.3' }))).outcome).toBe('applied');
    expect(desk.broker.ledger().orders).toMatchObject([{ stopLoss: 1.02, takeProfit: 1.3 }]);
  });
});

describe('the stop-loss of a part-filled order', () => {
  async function partFilled(body = { ...RESTING, limitPrice: '1.09' }, options = {}) {
    const desk = await open(options);
    desk.broker.fillPart(0.4);
    return { desk, order: await desk.placed({ ...body, ...BRACKET }) };
  }
  const MOVED = { stopLoss: 1.02, takeProfit: 1.2 };

  test.for(['hedging', 'netting'])('moves on the whole of a market order: %s', async (platform) => {
    const { desk, order } = await partFilled(BUY, { platform });
    expect((await desk.amend(order, { stopLoss: '1.02' })).body).toMatchObject({
      outcome: 'applied',
      order: { status: 'partially_filled', stopLoss: '1.02' },
    });
    desk.broker.movePrice('1.08');
    expect(desk.broker.ledger().positions).toMatchObject([{ quantity: 1, ...MOVED }]);
  });

  test.for([undefined, 0, 1])('moves on both parts of a limit order, with reply %s lost', async (lost) => {
    const { desk, order } = await partFilled();
    if (lost !== undefined) desk.lose('reply', lost);
    const { outcome } = await desk.after(MINUTE, await desk.amend(order, { stopLoss: '1.02' }));
    expect([outcome, desk.broker.ledger()]).toMatchObject([
      'applied',
      {
        arrivals: [{ kind: 'place' }, { positionId: order.venueOrderId }, { orderId: order.venueOrderId }],
        orders: [{ limitPrice: 1.09, ...MOVED }],
        positions: [MOVED],
      },
    ]);
  });

  test("leaves each part's other level as it is", async () => {
    const { desk, order } = await partFilled();
    desk.broker.actOutside({ actionType: 'POSITION_MODIFY', positionId: order.positionId, takeProfit: 1.5 });
    await desk.amend(order, { stopLoss: '1.02' });
    expect(desk.broker.ledger()).toMatchObject({ orders: [MOVED], positions: [{ stopLoss: 1.02, takeProfit: 1.5 }] });
  });

  test('moves on the position if the rest fills while the amendment is on its way', async () => {
    const { desk, order } = await partFilled();
    desk.link.intercept = async ({ body }) => body?.includes('ORDER_MODIFY') && desk.broker.movePrice('1.08');
    const { outcome } = await desk.after(MINUTE, await desk.amend(order, { stopLoss: '1.02' }));
    expect([outcome, desk.broker.ledger().positions]).toMatchObject(['applied', [{ quantity: 1, ...MOVED }]]);
  });

  test('is partial if the resting part is refused, and the order shows each level', async () => {
    const { desk, order } = await partFilled();
    desk.link.intercept = async ({ body }) => body?.includes('ORDER_MODIFY') && desk.broker.refuseNext();
    const { body } = await desk.amend(order, { stopLoss: '1.02' });
    expect([body.outcome, body.order.stopLoss, legs(body.order).stop_loss]).toEqual([
      'partial',
      '1.01',
      'working 1.02',
    ]);
  });
});

test('the stop price of a stop-limit order that has triggered cannot be moved', async () => {
  const desk = await open();
  const order = await desk.placed({ ...BUY, type: 'stop_limit', stopPrice: '1.1', limitPrice: '1.09' });
  desk.broker.movePrice('1.11');
  const byTicket = { actionType: 'ORDER_MODIFY', orderId: order.venueOrderId, openPrice: 1.12, stopLimitPrice: 1.09 };
  expect((await desk.amend(order, { stopPrice: '1.12' })).body.outcome).toBe('rejected');
  expect((await desk.trade(byTicket)).body.outcome).toBe('rejected');
  expect((await desk.amend(order, { limitPrice: '1.08' })).body.outcome).toBe('applied');
  expect(desk.broker.ledger().levelChanges).toMatchObject([{ after: { limitPrice: 1.08 } }]);
});

describe('on a netting account', () => {
  const SELL = { ...BUY, side: 'sell', quantity: '3', stopLoss: '1.15' };

  test("a buy's legs end when a sell reverses the position, and the buy cannot touch the short's stop", async () => {
    const desk = await open({ platform: 'netting' });
    const [buy, sell] = [await desk.placed({ ...BUY, stopLoss: '1.01' }), await desk.placed(SELL)];
    expect(legs(await desk.read(buy))).toEqual({ stop_loss: 'canceled 1.01' });
    expect((await desk.amend(buy, { stopLoss: 0 })).body).toMatchObject({ outcome: 'rejected', reason: 'target_gone' });
    expect((await desk.amend(sell, { stopLoss: '1.14' })).body.outcome).toBe('applied');
    expect(desk.broker.ledger().positions).toMatchObject([{ side: 'sell', stopLoss: 1.14 }]);
  });

  test('nor the stop of a later long with the same ticket', async () => {
    const desk = await open({ platform: 'netting' });
    const buy = await desk.placed({ ...BUY, stopLoss: '1.01' });
    await desk.place(SELL);
    await desk.place({ ...BUY, quantity: '3', stopLoss: '1.03' });
    expect((await desk.amend(buy, { stopLoss: 0 })).body.reason).toBe('target_gone');
    expect(desk.broker.ledger().positions).toMatchObject([{ side: 'buy', stopLoss: 1.03 }]);
  });

  test('a lost close is sent again though one order has both closed and opened the position', async () => {
    const desk = await open({ platform: 'netting' });
    const { positionId } = await desk.placed(BUY);
    desk.broker.fillPart(2);
    await desk.place(SELL);
    desk.broker.movePrice('1.08');
    desk.lose('request');
    expect((await desk.after(5 * MINUTE, await desk.close(positionId))).outcome).toBe('applied');
    expect(desk.broker.ledger().positions).toEqual([]);
  });

  test("a sell that only shrinks a long cannot touch the long's stop", async () => {
    const desk = await open({ platform: 'netting', cacheLagMs: 20 * SECOND });
    await desk.place({ ...BUY, stopLoss: '1.01' });
    const sell = await desk.placed({ ...BUY, side: 'sell', quantity: '0.5' });
    // Until history shows the sell's deal, the long may only be a list that lags behind a reversal.
    expect((await desk.after(MINUTE, await desk.amend(sell, { stopLoss: 0 }))).reason).toBe('target_gone');
    expect(desk.broker.ledger().positions).toMatchObject([{ side: 'buy', stopLoss: 1.01 }]);
  });
});

describe('an MT4 position that is closed in parts', () => {
  async function partClosed(options = {}) {
    const desk = await open({ platform: 'mt4', ...options });
    const order = await desk.placed({ ...BUY, ...BRACKET });
    expect((await desk.close(order.positionId, { quantity: '0.4' })).body.outcome).toBe('applied');
    return { desk, order };
  }

  test.for([0, 20 * SECOND])('is followed to its new ticket, with a lag of %i ms', async (cacheLagMs) => {
    const { desk, order } = await partClosed({ cacheLagMs });
    expect(legs(await desk.read(order))).toEqual({ stop_loss: 'working 1.01', take_profit: 'working 1.2' });
    expect((await desk.amend(order, { stopLoss: '1.02' })).body.outcome).toBe('applied');
    expect(desk.broker.ledger().positions).toMatchObject([{ quantity: 0.6, stopLoss: 1.02, takeProfit: 1.2 }]);
    expect((await desk.close(order.positionId)).body.outcome).toBe('applied');
    expect(desk.broker.ledger().positions).toEqual([]);
  });

  test('is followed through several tickets, to its stop-loss', async () => {
    const { desk, order } = await partClosed();
    await desk.place(BUY);
    for (const quantity of ['0.1', '0.2']) await desk.close(order.positionId, { quantity });
    expect(desk.broker.ledger().positions).toMatchObject([{ quantity: 0.3 }, { quantity: 1 }]);
    desk.broker.movePrice('1');
    expect(legs(await desk.read(order))).toEqual({ stop_loss: 'filled 1.01', take_profit: 'canceled 1.2' });
    expect((await desk.close(order.positionId)).body.outcome).toBe('no_change');
  });

  test('is followed where the broker writes no comments', async () => {
    const { desk, order } = await partClosed();
    desk.link.intercept = async ({ forward, response }) => {
      const { status, body } = await forward();
      return response.writeHead(status).end(body.replace(/(from|to) #\d+/g, ''));
    };
    await desk.place({ ...BUY, quantity: '0.6' });
    expect(legs(await desk.read(order)).stop_loss).toBe('working 1.01');
    expect((await desk.close(order.positionId)).body.outcome).toBe('applied');
    expect(desk.broker.ledger().positions).toMatchObject([{ aliases: { length: 1 } }]);
  });

  test('is not called closed while history lags behind its tickets', async () => {
    const { desk, order } = await partClosed({ cacheLagMs: 20 * SECOND });
    await desk.close(order.positionId, { quantity: '0.1' });
    expect((await desk.close(order.positionId)).body.outcome).not.toBe('no_change');
  });

  test('has a lost close of its rest sent again', async () => {
    const { desk, order } = await partClosed();
    desk.lose('request');
    const { outcome } = await desk.after(5 * MINUTE, await desk.close(order.positionId, { quantity: '0.4' }));
    expect([outcome, desk.broker.ledger().positions]).toMatchObject(['applied', [{ quantity: 0.2 }]]);
  });
});

test('a close that has filled in part is not taken for whole while its record is missing', async () => {
  const desk = await open();
  const { positionId } = await desk.placed(BUY);
  desk.broker.fillPart(0.4);
  desk.link.intercept = async ({ path, response }) => /orders/.test(path) && response.end('[]');
  expect((await desk.after(MINUTE, await desk.close(positionId))).outcome).toBe('partial');
});

test('a cancel is repeated when the refusal is one that passes', async () => {
  const desk = await open();
  const order = await desk.placed(RESTING);
  desk.broker.refuseNext(10018);
  expect((await desk.after(MINUTE, await desk.cancel(order))).outcome).toBe('applied');
  expect(desk.broker.ledger().orders).toMatchObject([{ state: 'canceled' }]);
});

test('an order that was sent again, and whose first attempt then shows, is a break', async () => {
  const desk = await open();
  desk.broker.showLate(10 * MINUTE);
  desk.lose('reply');
  const answer = await desk.place({
    ...BUY,
    ifLost: 'resend',
    sendBy: new Date(desk.stack.clock.ms + HOUR).toISOString(),
  });
  const { order } = await desk.after(HOUR, answer);
  expect([desk.broker.ledger().orders, order]).toMatchObject([{ length: 2 }, { filledQuantity: '1', breaks: [{}] }]);
});

test('an order whose position is nowhere to be seen is marked as missing', async () => {
  const desk = await open();
  desk.broker.hideNext();
  const { order } = await desk.after(HOUR, await desk.place({ ...BUY, ...BRACKET }));
  expect(order.missingSince).toEqual(expect.any(String));
});
