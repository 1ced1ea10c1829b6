import { describe, expect, test } from 'vitest';
import { layout } from '../../lambdas/platform/layout.ts';
import { collect, withPrefix } from '../../lambdas/platform/table.ts';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { BUY, MINUTE, RESTING, trader, VENUES } from '../promises/exits.ts';
import { inProcessStack } from '../support/in-process-stack.ts';

const recorded = async (stack) =>
  (await stack.events()).filter(({ type }) => type === 'execution.recorded').map(({ data }) => data);
const OUTSIDE = { actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 3 };

describe.for(VENUES)('at %s', (venue) => {
  test('with nobody reading, each fill is recorded once, with its price, its cause and its order', async () => {
    const { stack, broker, desk } = await trader(venue);
    broker.movePrice('1.08');
    const first = (await desk.place({ ...BUY, stopLoss: '1.07' })).body;
    await stack.run(2 * MINUTE);
    broker.movePrice('1.06');
    await stack.run(2 * MINUTE);
    const second = (await desk.place(RESTING)).body;
    broker.movePrice('1.04');
    await stack.run(2 * MINUTE);
    const [position] = (await desk.list('positions')).items;
    const close = (await desk.close(position.id)).body;
    await stack.run(10 * MINUTE);

    const fills = await recorded(stack);
    expect(fills).toMatchObject([
      { cause: 'order', side: 'buy', orderId: first.order.id, operationId: first.operationId },
      { cause: 'stop_loss', side: 'sell', orderId: first.order.id },
      { cause: 'order', side: 'buy', orderId: second.order.id },
      { cause: 'close', side: 'sell', operationId: close.operationId },
    ]);
    expect(fills.map(({ price }) => Number(price))).toEqual(broker.ledger().fills.map(({ price }) => price));
    expect((await stack.get('/v1/executions')).body).toEqual({ items: fills, nextCursor: null, gaps: [] });
    expect((await desk.list('executions')).items).toEqual(fills);
    expect(await desk.list('reconciliation')).toMatchObject({ explained: true, symbols: [] });
    const [story] = (await stack.get(`/v1/trace?id=${first.order.id}`)).body.items;
    expect(story.exits).toEqual([fills[1]]);
  });
});

test('where several orders fill in one instant, a close names the one that turned the position', async () => {
  const { stack, broker, desk } = await trader('netting');
  const turners = [];
  // The books order one instant's fills by a hash, so a single round could come out right by chance.
  for (let round = 0; round < 3; round++) {
    broker.movePrice('1.08');
    await desk.place({ ...BUY, quantity: 11 });
    const sell = (quantity) => desk.place({ ...BUY, side: 'sell', type: 'stop', stopPrice: '1.07', quantity });
    for (const quantity of [1, 2, 3, 4]) await sell(quantity);
    turners.push((await sell(5)).body.order.id);
    broker.movePrice('1.06');
    await stack.run(2 * MINUTE);
    await desk.close(broker.ledger().positions[0].id);
    await stack.run(2 * MINUTE);
  }
  const closes = (await recorded(stack)).filter(({ cause }) => cause === 'close');
  expect(closes.map(({ orderId }) => orderId)).toEqual(turners);
});

test('the reconciliation explains a difference by what was there before, and by trades made elsewhere', async () => {
  const stack = await inProcessStack();
  const elsewhere = metaTraderBroker({ nowMs: stack.clock.nowMs });
  elsewhere.actOutside({ ...OUTSIDE, volume: 2 });
  await stack.run(3 * 60 * MINUTE);
  const desk = await stack.open(elsewhere);
  await desk.place(BUY);
  await stack.run(2 * MINUTE);
  elsewhere.actOutside(OUTSIDE);
  expect(await desk.list('reconciliation')).toMatchObject({
    explained: true,
    symbols: [
      {
        ...{ recorded: '10', venue: '15', difference: '5', opening: '2', external: '3', unexplained: '0' },
        externalExecutions: [{ cause: 'external', quantity: '3', orderId: null }],
      },
    ],
  });
});

test('a position that no fill accounts for is an unexplained difference', async () => {
  const { stack, desk } = await trader('hedging');
  await desk.place(BUY);
  await stack.run(2 * MINUTE);
  desk.link.intercept = async ({ path, response, forward }) =>
    path.includes('/positions') && response.end((await forward()).body.replace('"volume":10', '"volume":12'));
  expect(await desk.list('reconciliation')).toMatchObject({ explained: false, symbols: [{ unexplained: '2' }] });
});

test('a price that the venue corrects hours later is seen unasked, on the fill and on its order', async () => {
  const { stack, broker, desk } = await trader('hedging');
  broker.movePrice('1.08');
  const { order } = (await desk.place(BUY)).body;
  await stack.run(3 * 60 * MINUTE);
  desk.link.intercept = async ({ path, response, forward }) =>
    path.includes('/history-deals') && response.end((await forward()).body.replace(/"price":[\d.]+/, '"price":1.0777'));
  await stack.run(10 * MINUTE);
  const corrections = (await stack.events()).filter(({ type }) => type.endsWith('.corrected'));
  expect(corrections).toMatchObject([
    { type: 'order.corrected', data: { order: { id: order.id, averagePrice: '1.0777' } } },
    { type: 'execution.corrected', data: { orderId: order.id, price: '1.0777', version: 2 } },
  ]);
});

test('an account from before there were books is swept once it has traded, and a list never hides the gap', async () => {
  const { stack, broker, desk } = await trader('hedging', { watcher: true });
  const from = new Date(stack.clock.ms).toISOString();
  await desk.place(BUY);
  const { table } = stack.context;
  const { orgId } = (await collect(table.query(withPrefix(layout.operation(desk.id, '')))))[0];
  const key = layout.account(orgId, desk.id);
  await table.write({ action: 'put', key, item: { ...(await table.get(key)), openShard: undefined } });
  await table.write({ action: 'delete', key: layout.books(desk.id) });
  stack.skip(4 * 60 * MINUTE);

  await desk.place({ ...BUY, quantity: '1' });
  await stack.run(2 * MINUTE);
  broker.actOutside(OUTSIDE);
  await stack.run(2 * MINUTE);
  expect((await recorded(stack)).map(({ quantity }) => quantity)).toEqual(['1', '3']);
  expect((await stack.get(`/v1/executions?from=${from}`)).body.gaps).toEqual([
    { accountId: desk.id, message: expect.stringContaining('The books begin at') },
  ]);
});

test('fills that cannot be read are measured, and a list says that it may lack them', async () => {
  const { stack, outage } = await trader('hedging');
  outage(10 * MINUTE);
  await stack.run(3.5 * MINUTE);
  expect(stack.metrics.filter(({ name }) => name === 'FillsNotRead')).toHaveLength(3);
  expect((await stack.get('/v1/executions')).body.gaps).toMatchObject([{ message: expect.stringContaining('503') }]);
});
