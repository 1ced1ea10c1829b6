import { describe, expect, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { followers, verdicts } from '../support/followers.ts';
import { BUY, guardedDesk, LATER, MINUTE, RESTING, verdictOf } from '../support/guarded-desk.ts';

const BRACKETED = { ...BUY, stopLoss: 1.01, takeProfit: 1.3 };

const closeOf = ({ accountId, positionId }, more = {}) => ({ action: 'close', accountId, positionId, ...more });
const amendOf = ({ id }, changes) => ({ action: 'amend', orderId: id, ...changes });
const cancelOf = ({ id }, more = {}) => ({ action: 'cancel', orderId: id, ...more });

const placed = async (desk, terms) => desk.read((await desk.place(terms)).body.order);
const held = ({ broker }) => broker.ledger().positions.map(({ side, quantity }) => `${side} ${quantity}`);
const kinds = ({ broker }) => broker.ledger().arrivals.map(({ kind }) => kind);

/** The next trade request gets this answer, and never reaches the broker. */
function answerNext({ link }, status, body = undefined) {
  link.intercept = async ({ write, response }) => {
    if (write) link.intercept = async () => false;
    return write && response.writeHead(status).end(JSON.stringify(body));
  };
}

const longPause = ({ clock }) => ({
  error: 'TooManyRequestsError',
  metadata: { recommendedRetryTime: new Date(clock.ms + 50_000) },
});

test.for(['metatrader', 'alpaca'])('%s: each step of a signal is done once, halted or not', async (venue) => {
  const { desks, send, settled, halt } = await followers(2, venue);
  async function step(orders) {
    const key = newKey();
    const [first] = await Promise.all([1, 2].map(() => send({ orders }, { key })));
    const batch = await settled(first);
    expect((await send({ orders }, { key })).body.id).toBe(batch.id);
    expect(verdicts(batch)).toEqual(orders.map(() => 'applied'));
    return batch.legs.map(({ order }) => order);
  }
  const resting = await step(desks.map(({ id }) => ({ accountId: id, ...RESTING })));
  await step(resting.map((order) => amendOf(order, { limitPrice: 1.04 })));
  expect(desks.map(({ broker }) => broker.ledger().orders[0].limitPrice)).toEqual([1.04, 1.04]);
  const opened = await step(desks.map(({ id }) => ({ accountId: id, ...BUY })));
  const entries = await Promise.all(opened.map(desks[0].read));

  await halt(desks[0]);
  await step(resting.map((order) => cancelOf(order)));
  expect(desks.map(({ broker }) => broker.ledger().orders[0].state)).toEqual(['canceled', 'canceled']);
  await step(entries.map((order) => closeOf(order, { quantity: 4 })));
  expect(desks.map(held)).toEqual([['buy 6'], ['buy 6']]);
  await step(entries.map((order) => closeOf(order)));
  expect(desks.map(held)).toEqual([[], []]);
  expect(desks.map((desk) => kinds(desk).length)).toEqual([6, 6]);
});

test('a leg that is wrong in itself is named, and nothing is sent', async () => {
  const { stack, desks, send, arrivals } = await followers(2);
  const order = await placed(desks[0], BUY);
  const ofPosition = { action: 'amend', accountId: order.accountId, positionId: order.positionId };
  const mistakes = [
    [{ ...closeOf(order), action: 'exit' }, 'orders.1.action'],
    [{ accountId: order.accountId, ...BUY, action: 'buy' }, 'orders.1.action'],
    [closeOf(order, { orderId: order.id }), 'orders.1.orderId'],
    [closeOf(order, { positionId: order.id }), 'orders.1.positionId'],
    [closeOf(order, { clientOrderId: 'mine' }), 'orders.1.clientOrderId'],
    [closeOf(order, { quantity: 1 }), 'orders.1'],
    [cancelOf(order, { accountId: desks[1].id }), 'orders.1.orderId'],
    [cancelOf({ id: '12345' }), 'orders.1.orderId'],
    [cancelOf({ id: `${order.id.slice(0, -6)}000000` }), 'orders.1'],
    [amendOf(order, {}), 'orders.1'],
    [amendOf(order, { limitPrice: 1 }), 'orders.1.limitPrice'],
    [amendOf(order, { positionId: order.positionId, stopLoss: 1 }), 'orders.1'],
    [{ ...ofPosition, quantity: 1 }, 'orders.1.quantity'],
    [{ ...ofPosition, accountId: undefined, stopLoss: 1 }, 'orders.1.accountId'],
  ];
  const named = [];
  for (const [leg] of mistakes) {
    const { body } = await send({ orders: [closeOf(order), leg], onRefusal: 'skip' });
    named.push(body.errors?.[0].field ?? body.field);
  }
  expect(named).toEqual(mistakes.map(([, field]) => field));

  const dryRun = await send({ orders: [closeOf(order, { action: ' Close' }), cancelOf(order)], dryRun: true });
  expect(dryRun.body.legs).toMatchObject([closeOf(order), cancelOf(order)]);
  await stack.run(MINUTE);
  expect(arrivals()).toEqual([1, 0]);
});

test("a leg's action, target and size are part of what a key stands for", async () => {
  const { desks, send } = await followers(1);
  const order = await placed(desks[0], BUY);
  const again = (leg) => send({ orders: [leg] }, { key: 'step' });
  await again(closeOf(order, { quantity: 4 }));
  for (const other of [closeOf(order), closeOf(order, { quantity: 4, positionId: '1' }), cancelOf(order)])
    expect((await again(other)).body.fields).toEqual(['orders.0']);
  expect(held(desks[0])).toEqual(['buy 6']);

  const buy = (action) => send({ orders: [{ accountId: order.accountId, ...BUY, action }] }, { key: 'buy' });
  const { id } = (await buy(undefined)).body;
  expect([(await buy('place')).body.id, (await buy(null)).body.id]).toEqual([id, id]);
});

describe('an exit that is a leg', () => {
  test('goes in its own request, ahead of the orders of its stage, and while a hook is down', async () => {
    const { desk, placed, bot, hook, stopLoss } = await guardedDesk();
    const [first, second] = [await placed(BRACKETED), await placed(BRACKETED)];
    const { batch } = await bot();
    await batch([BUY, BUY, BUY, BUY, BUY, closeOf(second, { quantity: 1 })]);
    expect(kinds(desk)[2]).toBe('close');

    await hook();
    expect(verdicts((await batch([amendOf(first, { stopLoss: 1.02 })])).body)).toEqual(['applied']);
    expect(stopLoss()).toBe(1.02);
    expect(verdictOf(await batch([amendOf(first, { stopLoss: 1.01 })]))).toBe('pretrade_hook_failed');
  });

  test('is tried while a 429 pauses the orders of its batch', async () => {
    const { stack, desks, send } = await followers(1);
    const [desk] = desks;
    const order = await placed(desk, BRACKETED);
    answerNext(desk, 429, longPause(stack));
    expect(verdictOf(await desk.place(BUY))).toBe('pending');
    const { body } = await send({ orders: [{ accountId: desk.id, ...BUY }, amendOf(order, { stopLoss: 1.02 })] });
    await stack.run(1_000);
    expect([verdicts(body), kinds(desk)]).toEqual([
      ['pending', 'applied'],
      ['place', 'amend'],
    ]);
  });

  test("is tried again within seconds, though another account's orders must wait", async () => {
    const { stack, desks, send } = await followers(2);
    const order = await placed(desks[1], BUY);
    answerNext(desks[0], 429, longPause(stack));
    const { link } = desks[1];
    await link.down();
    await send({ orders: [{ accountId: desks[0].id, ...BUY }, closeOf(order)] });
    await stack.run(3_000);
    await link.up();
    await stack.run(15_000);
    expect(desks.map(kinds)).toEqual([[], ['place', 'close']]);
  });

  test('is sent again if it is lost, unless the batch says otherwise', async () => {
    const { desks, send, settled } = await followers(2);
    const orders = [await placed(desks[0], BUY), await placed(desks[1], BUY)];
    for (const desk of desks) answerNext(desk, 504);
    const legs = [closeOf(orders[0], { quantity: 4 }), closeOf(orders[1], { quantity: 4, ifLost: 'reject' })];
    expect(verdicts(await settled(await send({ orders: legs }), 5 * MINUTE))).toEqual([
      'applied',
      'not_found_at_venue',
    ]);
    expect(desks.map(held)).toEqual([['buy 6'], ['buy 10']]);
  });

  test('fires the alarm if it is given up', async () => {
    const { stack, desks, send, settled } = await followers(1);
    const order = await placed(desks[0], BUY);
    await desks[0].link.down();
    const sendBy = new Date(stack.clock.ms + 5_000).toISOString();
    expect(verdicts(await settled(await send({ orders: [closeOf(order)], sendBy })))).toEqual(['send_by_passed']);
    expect(stack.metrics.map(({ name }) => name)).toContain('ExitsFailed');
  });

  test('leaves alone a position that has changed side while it waited', async () => {
    const { stack, desks, send, settled } = await followers(1, 'alpaca');
    const [desk] = desks;
    const sent = await send({ orders: [closeOf(await placed(desk, BUY))] }, LATER);
    stack.skip(10_000);
    for (const quantity of [10, 5]) await desk.place({ ...BUY, side: 'sell', quantity });
    expect([verdicts(await settled(sent, 3 * MINUTE)), held(desk)]).toEqual([['position_changed'], ['sell 5']]);
  });

  test("is held to its key's symbols, though they could not be read when it was accepted", async () => {
    const { stack, desk, broker, bot, failReads } = await guardedDesk();
    const { positionId } = broker.actOutside({ actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 10 });
    const { batch } = await bot({ symbols: ['XAUUSD'] });
    const mend = failReads();
    const { body } = await batch([closeOf({ accountId: desk.id, positionId })]);
    mend();
    await stack.run(MINUTE);
    expect(verdicts((await stack.get(`/v1/batches/${body.id}`)).body)).toEqual(['limit_exceeded']);
    expect(held(desk)).toEqual(['buy 10']);
  });
});

describe('an amendment that is a leg', () => {
  test('cannot overtake an earlier one, nor be overtaken by a later one', async () => {
    const { stack, desks, send } = await followers(1);
    const [desk] = desks;
    const order = await placed(desk, BRACKETED);
    await desk.amend(order, { stopLoss: 1.02 }, LATER);
    await send({ orders: [amendOf(order, { stopLoss: 1.03 })] });
    await desk.amend(order, { stopLoss: 1.04 });
    await stack.run(MINUTE);
    expect(desk.broker.ledger().levelChanges.map(({ after }) => after.stopLoss)).toEqual([1.02, 1.03, 1.04]);
  });

  test('keeps no stop-loss waiting for its stage, and then leaves that stop-loss as it is', async () => {
    const { stack, desks, send, settled } = await followers(2);
    const order = await placed(desks[0], BRACKETED);
    answerNext(desks[1], 504);
    const orders = [{ accountId: desks[1].id, ...BUY }, amendOf(order, { takeProfit: 1.2, stage: 1 })];
    const sent = await send({ orders, sendBy: new Date(stack.clock.ms + 5 * MINUTE) });
    expect(verdictOf(await desks[0].amend(order, { stopLoss: 1.02 }))).toBe('applied');
    await settled(sent, 5 * MINUTE);
    expect(desks[0].broker.ledger().positions).toMatchObject([{ stopLoss: 1.02, takeProfit: 1.2 }]);
  });

  test('is held to the limits and the kill switch, and a follower that is out stops no other', async () => {
    const { stack, desks, send, settled, halt } = await followers(4);
    const orders = [];
    for (const desk of desks) orders.push(await placed(desk, desk === desks[2] ? BUY : RESTING));
    await halt(desks[0]);
    await stack.call('PATCH', `/v1/accounts/${desks[1].id}`, { body: { limits: { maxQuantity: 5 } } });
    await desks[2].close(orders[2].positionId);
    await stack.post('/v1/pretrade-hooks', { url: desks[2].link.url, accountIds: [desks[2].id] });
    stack.skip(MINUTE);
    const legs = orders.map((order) => amendOf(order, { limitPrice: 1.06 }));
    legs[2] = closeOf(orders[2], { action: 'amend', takeProfit: 1.3 });
    expect(verdicts(await settled(await send({ orders: legs, onRefusal: 'skip' })))).toEqual([
      'account_undeployed',
      'limit_exceeded',
      'target_gone',
      'applied',
    ]);
    expect(desks.map(({ broker }) => broker.ledger().levelChanges.length)).toEqual([0, 0, 0, 1]);
  });
});
