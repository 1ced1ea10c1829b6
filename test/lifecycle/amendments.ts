import { expect, test } from 'vitest';
import { eventually } from '../support/helpers.ts';
import { beforeNextWrite, MARKET, placed, RESTING, WAIT } from './orders.ts';

const BRACKET = { stopLoss: '1.01', takeProfit: '1.2' };
const legs = (order) => Object.fromEntries(order.legs.map(({ role, status, price }) => [role, `${status} ${price}`]));

export function amendments(world, newDesk, venue) {
  test('an amended order keeps its id and its other levels, and goes on to fill', async () => {
    const desk = await newDesk();
    const order = await placed(desk, { ...RESTING, ...BRACKET });
    const { status, body } = await desk.amend(order, { limitPrice: '1.06' });
    expect([status, body]).toMatchObject([
      200,
      { outcome: 'applied', order: { id: order.id, limitPrice: '1.06', ...BRACKET } },
    ]);
    expect((await desk.amend(order, { limitPrice: '1.060' })).body).toMatchObject({
      outcome: 'no_change',
      is_effective: false,
    });
    expect(desk.link.writes).toHaveLength(2);

    await desk.movePrice('1.06');
    expect(await desk.read(order)).toMatchObject({ status: 'filled', filledQuantity: '10', averagePrice: '1.06' });
  });

  test('a bracket can be moved after the fill, and shows which leg closed it', async () => {
    const desk = await newDesk();
    const { order } = (await desk.place({ ...MARKET, ...BRACKET })).body;
    expect(legs(await desk.read(order))).toEqual({ stop_loss: 'working 1.01', take_profit: 'working 1.2' });
    const moved = (await desk.amend(order, { stopLoss: '1.07' })).body;
    expect([moved.outcome, legs(moved.order)]).toEqual([
      'applied',
      { stop_loss: 'working 1.07', take_profit: 'working 1.2' },
    ]);
    expect((await desk.list('orders?status=open')).items).toMatchObject([{ id: order.id }]);

    await desk.movePrice('1.065');
    await world.invoke('Sweep');
    const [stopped] = (await desk.list('orders')).items;
    expect(legs(stopped)).toEqual({ stop_loss: 'filled 1.07', take_profit: 'canceled 1.2' });
    expect(stopped).toMatchObject({ status: 'filled', filledQuantity: '10', averagePrice: '1.0849' });
    expect(stopped.legs.find(({ status }) => status === 'filled')).toMatchObject({
      filledQuantity: '10',
      averagePrice: '1.065',
    });
    expect([(await desk.list('orders?status=open')).items, stopped.breaks, (await desk.read(order)).legs]).toEqual([
      [],
      undefined,
      stopped.legs,
    ]);
  });

  test('an amendment that loses to a fill is rejected, and shows the fill', async () => {
    const desk = await newDesk();
    const order = await placed(desk, RESTING);
    beforeNextWrite(desk, () => desk.movePrice('1.05'));
    expect((await desk.amend(order, { limitPrice: '1.04' })).body).toMatchObject({
      outcome: 'rejected',
      order: { status: 'filled', limitPrice: '1.05' },
    });
    expect((await desk.amend(order, { limitPrice: '1.04' })).body.reason).toBe('order_filled');
  });

  test('two amendments at once go one after the other, and neither undoes the other', async () => {
    const desk = await newDesk();
    const order = await placed(desk, { ...RESTING, ...BRACKET });
    const answers = await Promise.all([
      desk.amend(order, { stopLoss: '1.02' }, WAIT),
      desk.amend(order, { takeProfit: '1.3' }, WAIT),
    ]);
    expect(answers.map(({ body }) => body.outcome)).toEqual(['applied', 'applied']);
    expect(await desk.read(order)).toMatchObject({ stopLoss: '1.02', takeProfit: '1.3' });
  });

  test('a replacement can drop a leg, and keeps the rest', async () => {
    const desk = await newDesk();
    const { order } = (
      await desk.replace(await placed(desk, { ...RESTING, ...BRACKET, comment: 'kept' }), { stopLoss: 0 })
    ).body;
    expect([legs(await desk.read(order)), order.comment]).toEqual([{ take_profit: 'waiting 1.2' }, 'kept']);
  });

  test('a cancel or a replace sees an amendment that was made by ticket', async () => {
    const desk = await newDesk();
    const orders = [await placed(desk, RESTING), await placed(desk, RESTING)];
    for (const { venueOrderId: orderId } of orders) {
      await world.post(`/mt5/${desk.id}/trade`, { actionType: 'ORDER_MODIFY', orderId, openPrice: 1.03 });
    }
    expect((await desk.cancel(orders[0])).body.outcome).toBe('applied');
    expect((await desk.replace(orders[1], { quantity: 5 })).body.order.limitPrice).toBe('1.03');
    expect((await desk.book()).working).toEqual([{ price: 1.03, left: 5 }]);
  });

  test("a stop-loss is moved when the venue's lookups return, not refused while they fail", async () => {
    const desk = await newDesk();
    const order = await placed(desk, { ...MARKET, ...BRACKET });
    desk.link.intercept = async ({ response }) => response.writeHead(503).end();
    const { outcome, operationId } = (await desk.amend(order, { stopLoss: '1.07' })).body;
    desk.link.intercept = async () => false;
    expect([outcome, (await world.settledUnaided(operationId)).progress.state]).toEqual(['pending', 'applied']);
  });

  if (venue === 'wiredDesk')
    test('an amendment that can never be proven holds the line only until it can no longer arrive', async () => {
      const desk = await newDesk();
      const { positionId } = await placed(desk, { ...MARKET, ...BRACKET });
      const modify = async (levels) =>
        (await world.post(`/mt5/${desk.id}/trade`, { actionType: 'POSITION_MODIFY', positionId, ...levels })).body;
      await desk.fault({ kind: 'drop_reply' });
      const { operationId } = await modify({ stopLoss: 20, stopLossUnits: 'RELATIVE_PIPS' });
      expect([(await modify({ stopLoss: 1.02 })).outcome, (await modify({ stopLoss: 1.01 })).outcome]).toEqual([
        'rejected',
        'rejected',
      ]);

      const { quietUntilMs } = (await world.table.order(operationId)).progress.attempt;
      await eventually(() => Date.now() > quietUntilMs);
      expect((await modify({ stopLoss: 1.01 })).outcome).toBe('applied');
      expect(await world.table.order(operationId)).toMatchObject({ superseded: true, progress: { state: 'unknown' } });
    });

  if (venue === 'wiredDesk')
    test("a replacement's stated stop-loss beats the old order's relative one", async () => {
      const desk = await newDesk();
      const relative = {
        actionType: 'ORDER_TYPE_BUY_LIMIT',
        symbol: 'EURUSD',
        volume: 1,
        openPrice: 1.05,
        stopLoss: 500,
        stopLossUnits: 'RELATIVE_PIPS',
        magic: 7,
      };
      const { operationId } = (await world.post(`/mt5/${desk.id}/trade`, relative)).body;
      await desk.replace({ id: operationId.replace('op_', 'ord_') }, { stopLoss: '1.045' });
      expect((await desk.ledger()).orders[1]).toMatchObject({ stopLoss: 1.045, magic: 7 });
    });

  test('an amendment that does not fit the order or the venue is refused by name', async () => {
    const desk = await newDesk();
    const order = await placed(desk, RESTING);
    const beyondVenue = venue === 'alpacaDesk' ? { stopLoss: 1, limitPrice: 1 } : { quantity: 5 };
    for (const body of [{}, { stopPrice: '1.1' }, { symbol: 'X' }, beyondVenue]) {
      expect((await desk.amend(order, body)).body).toMatchObject({
        code: 'validation_failed',
        errors: [{ field: Object.keys(body)[0] ?? 'body' }],
      });
    }
  });

  if (venue === 'wiredDesk')
    test('a stop-loss can be put on a filled order, and taken off again', async () => {
      const desk = await newDesk();
      const order = await placed(desk, MARKET);
      expect(legs((await desk.amend(order, { stopLoss: '1.01' })).body.order)).toEqual({ stop_loss: 'working 1.01' });
      expect((await desk.amend(order, { stopLoss: 0 })).body).toMatchObject({
        outcome: 'applied',
        order: { legs: [] },
      });
      expect((await desk.ledger()).positions[0].stopLoss).toBeUndefined();
    });

  if (venue === 'alpacaDesk')
    test("Alpaca's success is not yet an amendment: the old order may fill first", async () => {
      const desk = await newDesk();
      const order = await placed(desk, RESTING);
      desk.state.manual = true;
      const { body } = await desk.amend(order, { limitPrice: '1.04' });
      expect(body.outcome).toBe('unknown');
      desk.movePrice('1.05');
      desk.confirm();
      expect((await world.settledUnaided(body.operationId)).progress.state).toBe('rejected');
      expect(await desk.read(order)).toMatchObject({ status: 'filled', limitPrice: '1.05' });
    });

  if (venue === 'alpacaDesk')
    test('fills from before an amendment still count', async () => {
      const desk = await newDesk();
      desk.fillPart('4');
      const { order } = (await desk.place({ ...RESTING, limitPrice: '1.09' })).body;
      expect((await desk.amend(order, { limitPrice: '1.04' })).body.order).toMatchObject({
        status: 'partially_filled',
        filledQuantity: '4',
      });
      desk.fillPart('1');
      desk.movePrice('1.04');
      expect((await desk.replace(order, { limitPrice: '1.03' })).body.order.quantity).toBe('5');
    });
}
