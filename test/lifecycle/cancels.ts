import { expect, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';
import { beforeNextWrite, goDark, MARKET, placed, RESTING, WAIT } from './orders.ts';

export function cancels(world, newDesk, venue) {
  test('a cancel takes effect once, with no workflow, and a second one changes nothing', async () => {
    const desk = await newDesk();
    const [order, key] = [await placed(desk, RESTING), newKey()];
    const first = await desk.cancel(order, { key });
    expect([first.status, first.body]).toMatchObject([
      200,
      { outcome: 'applied', is_effective: true, order: { id: order.id, status: 'canceled' } },
    ]);
    expect((await desk.cancel(order, { key })).body).toEqual(first.body);
    expect((await desk.cancel(order)).body).toMatchObject({ outcome: 'no_change', is_effective: false });
    expect((await desk.amend(order, { limitPrice: 1 }, { key })).body.code).toBe('idempotency_conflict');
    expect([desk.link.writes.length, await desk.book(), world.executions(first.body.operationId)]).toEqual([
      2,
      { working: [], held: 0 },
      [],
    ]);
  });

  test('a cancel that loses to a fill claims no success, and shows the fill', async () => {
    const desk = await newDesk();
    const order = await placed(desk, RESTING);
    beforeNextWrite(desk, () => desk.movePrice('1.05'));
    const lost = {
      outcome: 'rejected',
      reason: 'order_filled',
      order: { status: 'filled', filledQuantity: '10', averagePrice: '1.05' },
    };
    expect((await desk.cancel(order)).body).toMatchObject({ status: 424, ...lost });
    expect((await desk.cancel(order)).body).toMatchObject(lost);
  });

  test('a cancel of an unknown order waits for it', async () => {
    const desk = await newDesk();
    const restore = goDark(desk);
    const { order } = (await desk.place(RESTING)).body;
    const cancel = await desk.cancel(order);
    expect([cancel.status, cancel.body]).toMatchObject([
      202,
      { outcome: 'pending', sendBy: null, order: { status: 'unknown' } },
    ]);
    expect(desk.link.writes).toHaveLength(1);

    restore();
    expect((await world.settledUnaided(cancel.body.operationId)).progress.state).toBe('applied');
    expect(await desk.book()).toEqual({ working: [], held: 0 });
  });

  test('a cancel of a queued order keeps it from ever being sent', async () => {
    const desk = await newDesk();
    await desk.link.down();
    const { order, operationId } = (await desk.place(MARKET)).body;
    expect((await desk.cancel(order, WAIT)).body).toMatchObject({
      outcome: 'applied',
      order: { status: 'canceled', filledQuantity: '0' },
    });
    await desk.link.up();
    await world.invoke('Worker', { task: 'route', operationId, generation: 0 });
    expect((await world.get(`/v1/operations/${operationId}`)).body).toMatchObject({
      outcome: 'rejected',
      reason: 'canceled_before_send',
    });
    expect(desk.link.writes).toEqual([]);
  });

  test('a replacement takes only what is left, and the old order shows as replaced', async () => {
    const desk = await newDesk();
    await desk.fillPart('4');
    const { order } = (await desk.place({ ...RESTING, limitPrice: '1.09' })).body;
    const { status, body } = await desk.replace(order, { limitPrice: '1.04' });
    expect([status, body]).toMatchObject([201, { order: { quantity: '6', limitPrice: '1.04', replaces: order.id } }]);
    expect(await desk.read(order)).toMatchObject({
      status: 'replaced',
      filledQuantity: '4',
      replacedBy: body.order.id,
    });
    expect(await desk.book()).toEqual({ working: [{ price: 1.04, left: 6 }], held: 4 });
  });

  test('a replace that races a whole fill places nothing', async () => {
    const desk = await newDesk();
    const order = await placed(desk, RESTING);
    beforeNextWrite(desk, () => desk.movePrice('1.05'));
    const { body } = await desk.replace(order, { type: 'market' });
    expect(body).toMatchObject({ outcome: 'rejected', reason: 'order_filled', replacedOrder: { status: 'filled' } });
    expect(await desk.book()).toEqual({ working: [], held: 10 });
  });

  test('a replace down to what has already filled cancels the rest and places nothing', async () => {
    const desk = await newDesk();
    await desk.fillPart('4');
    const { order } = (await desk.place({ ...RESTING, limitPrice: '1.09' })).body;
    expect((await desk.replace(order, { quantity: '3' })).body).toMatchObject({
      outcome: 'no_change',
      replacedOrder: { status: 'canceled' },
    });
    expect(await desk.book()).toEqual({ working: [], held: 4 });
  });

  test("a replacement waits for the venue's final record, however sure the cancel's reply was", async () => {
    const desk = await newDesk();
    const order = await placed(desk, RESTING);
    desk.link.intercept = async ({ write, response }) => !write && response.destroy();
    const { body } = await desk.replace(order, { limitPrice: '1.04' });
    expect([body.outcome, desk.link.writes.length]).toEqual(['pending', 2]);
    desk.link.intercept = async () => false;
    await world.settledUnaided(body.operationId);
    expect((await desk.book()).working).toEqual([{ price: 1.04, left: 10 }]);
  });

  test('of five replaces of one order, one places', async () => {
    const desk = await newDesk();
    const order = await placed(desk, RESTING);
    const answers = await Promise.all([1, 2, 3, 4, 5].map((step) => desk.replace(order, { limitPrice: `1.0${step}` })));
    expect(answers.map(({ body }) => body.code ?? body.outcome).sort()).toEqual([
      'applied',
      ...Array(4).fill('replace_in_progress'),
    ]);
    expect((await desk.book()).working).toMatchObject([{ left: 10 }]);
  });

  test("cancel-all cancels ours and others' by symbol, and its retry spares a later order", async () => {
    const desk = await newDesk();
    await desk.place(RESTING);
    await desk.place({ ...RESTING, symbol: 'GBPUSD', limitPrice: '1.01' });
    const outsider = await world.newClient();
    const stranger = await outsider.post('/v1/accounts', { name: 'same broker account', venue: desk.login });
    await outsider.post(`/v1/accounts/${stranger.body.id}/orders`, RESTING, { key: newKey() });

    const key = newKey();
    const first = await desk.cancelAll({ symbol: 'EURUSD' }, { key });
    expect([first.status, first.body]).toMatchObject([
      200,
      { outcome: 'applied', legs: [{ order: { status: 'canceled' } }, { outcome: 'applied' }] },
    ]);
    await desk.place({ ...RESTING, limitPrice: '1.02' });
    expect((await desk.cancelAll({ symbol: 'EURUSD' }, { key })).body.legs).toHaveLength(2);
    expect((await desk.book()).working.map(({ price }) => price)).toEqual([1.01, 1.02]);
    expect((await desk.cancelAll({ symbol: 'USDJPY' })).body).toMatchObject({ outcome: 'no_change', legs: [] });
  });

  test('with the venue down, cancel-all stops the queued orders and says what it could not see', async () => {
    const desk = await newDesk();
    await desk.link.down();
    await desk.place(MARKET);
    expect((await desk.cancelAll({}, WAIT)).body).toMatchObject({
      outcome: 'partial',
      message: expect.stringContaining('outside'),
      legs: [{ outcome: 'applied' }],
    });
  });

  if (venue === 'alpacaDesk')
    test("Alpaca's 204 is not yet a cancel, and a fill of part meanwhile is taken off a replacement", async () => {
      const desk = await newDesk();
      const order = await placed(desk, RESTING);
      desk.state.manual = true;
      const { body } = await desk.replace(order, { type: 'market' });
      expect(body).toMatchObject({
        outcome: 'pending',
        replacedOrder: { status: 'acknowledged', venueStatus: 'pending_cancel' },
      });

      desk.fillPart('3');
      desk.movePrice('1.05');
      desk.orders[0].status = 'pending_cancel';
      desk.confirm();
      await world.settledUnaided(body.operationId);
      await eventually(() => desk.book().held >= 10);
      expect(desk.book()).toEqual({ working: [], held: 10 });
    });
}
