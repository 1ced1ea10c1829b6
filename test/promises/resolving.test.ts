import { expect, test } from 'vitest';
import { BUY, MINUTE, RESTING, trader } from './exits.ts';

const resolver =
  (stack) =>
  ({ operationId }, fields) =>
    stack.post(`/v1/operations/${operationId}/resolve`, { evidence: 'The broker says so', ...fields });
const alarms = (stack) => stack.metrics.filter(({ name }) => name === 'MissingOrders').length;

test('an order that is resolved applied and never shows holds up no close, alarms, and can be ended', async () => {
  const { stack, desk, placed, lose, held, settled } = await trader('hedging');
  const resolve = resolver(stack);
  await placed(BUY);
  lose();
  const ghost = (await desk.place(RESTING, { key: 'ghost' })).body;
  await resolve(ghost, { outcome: 'applied' });
  const liquidation = await desk.liquidate();
  await stack.run(3 * MINUTE);
  expect(held()).toEqual({});
  expect([alarms(stack) > 0, (await stack.stored('ghost')).order.missingSince]).toEqual([true, expect.any(String)]);

  expect((await stack.get('/v1/operations?missing=true')).body.items).toMatchObject([{ idempotencyKey: 'ghost' }]);

  expect((await resolve(ghost, { outcome: 'applied' })).body.errors).toMatchObject([{ field: 'status' }]);
  const { body } = await resolve(ghost, { status: 'canceled' });
  expect(body).toMatchObject({ keyExpiresAt: expect.any(String), order: { status: 'canceled', filledQuantity: '0' } });
  expect(await settled(liquidation)).toMatchObject({ outcome: 'applied', remaining: [] });
  const before = alarms(stack);
  await stack.run(3 * MINUTE);
  expect(alarms(stack)).toBe(before);
});

test('so can a resolved MT4 close, which keeps no ref', async () => {
  const { stack, desk, broker, placed, lose } = await trader('mt4');
  const resolve = resolver(stack);
  const { positionId } = await placed(BUY);
  lose();
  const close = (await desk.close(positionId)).body;
  broker.actOutside({ actionType: 'POSITION_CLOSE_ID', positionId });
  await resolve(close, { outcome: 'applied' });
  await stack.run(3 * MINUTE);
  expect(alarms(stack)).toBeGreaterThan(0);
  expect((await resolve(close, { status: 'filled', quantity: '10', price: '1.0849' })).body).toMatchObject({
    outcome: 'applied',
    keyExpiresAt: expect.any(String),
    close: { filledQuantity: '10', averagePrice: '1.0849' },
  });
});

test("a working order that the venue stops showing alarms, and the venue's word outranks the person who ends it", async () => {
  const { stack, desk, placed } = await trader('alpaca');
  const resolve = resolver(stack);
  const order = await placed(RESTING);
  expect((await resolve(order, { status: 'canceled' })).body.code).toBe('not_unknown');
  desk.link.intercept = async ({ path, response }) =>
    path.includes('/v2/orders/') && response.writeHead(404).end('{"code":40410000,"message":"order not found"}');
  await stack.run(3 * MINUTE);
  expect(alarms(stack)).toBeGreaterThan(0);
  expect((await resolve(order, { status: 'canceled' })).body.order.status).toBe('canceled');

  desk.link.intercept = async () => false;
  await stack.run(MINUTE);
  const { items } = await desk.list('orders');
  expect(items).toMatchObject([{ status: 'acknowledged', breaks: [{ was: 'canceled' }] }]);
});

test('an outage is no missing order', async () => {
  const { stack, placed, outage } = await trader('hedging');
  await placed(RESTING);
  outage(10 * MINUTE);
  await stack.run(5 * MINUTE);
  expect(alarms(stack)).toBe(0);
});

test('a resolution must fit the order', async () => {
  const { stack, desk, lose } = await trader('hedging');
  lose();
  const unknown = (await desk.place(BUY)).body;
  const faultOf = async (fields) => (await resolver(stack)(unknown, fields)).body.errors.map(({ field }) => field);
  expect(await faultOf({})).toEqual(['outcome']);
  expect(await faultOf({ status: 'filled' })).toEqual(['quantity', 'price']);
  expect(await faultOf({ status: 'filled', quantity: '11', price: '1' })).toEqual(['quantity']);
  expect(await faultOf({ outcome: 'applied', quantity: '1', price: '1' })).toEqual(['status']);
  expect(await faultOf({ outcome: 'rejected', status: 'canceled' })).toEqual(['status']);
  expect((await resolver(stack)(unknown, { status: 'canceled' })).body.code).toBe('quiet_period');
});

test.each(['hedging', 'alpaca'])("at %s, a ticket that is another of our orders' is refused", async (venue) => {
  const { stack, desk, placed, lose } = await trader(venue);
  const other = await placed(RESTING);
  lose();
  const unknown = (await desk.place(RESTING)).body;
  const { body } = await resolver(stack)(unknown, { outcome: 'applied', venueOrderId: other.venueOrderId });
  expect(body).toMatchObject({ status: 400, detail: expect.stringContaining(other.operationId) });
});

test("a stranger's ticket is refused too, and if the venue could not be asked, no cancel goes to it", async () => {
  const { stack, desk, broker, lose, outage, working } = await trader('hedging');
  const stranger = { actionType: 'ORDER_TYPE_BUY_LIMIT', symbol: 'XAUUSD', volume: 10, openPrice: 1 };
  const resolution = { outcome: 'applied', venueOrderId: String(broker.actOutside(stranger).orderId) };
  lose();
  const unknown = (await desk.place(RESTING)).body;
  expect((await resolver(stack)(unknown, resolution)).body.detail).toContain('XAUUSD');

  outage(MINUTE);
  expect((await resolver(stack)(unknown, resolution)).status).toBe(200);
  await desk.cancel(unknown.order);
  await stack.run(5 * MINUTE);
  expect([working().length, alarms(stack) > 0]).toEqual([1, true]);
});

test('a resolution is understood as people type it', async () => {
  const { stack, desk, lose } = await trader('hedging');
  lose();
  const unknown = (await desk.place(RESTING)).body;
  await stack.run(100_000);
  const typed = { status: 'Cancelled', evidence: 'From the broker:\r\n\tit is gone', venueOrderId: '#46870472' };
  expect((await resolver(stack)(unknown, typed)).body).toMatchObject({
    message: expect.stringContaining('From the broker: it is gone'),
    order: { status: 'canceled', venueOrderId: '46870472' },
  });
});
