import { expect, test } from 'vitest';
import { BUY, newKey, RESTING_BUY } from '../support/desk.ts';

export function firstRequests(world) {
  test('gets a market order filled, and learns its price on the next read', async () => {
    const desk = await world.desk();
    const first = await desk.place(BUY);
    expect(first.status).toBe(201);
    expect(first.headers['idempotent-replayed']).toBeUndefined();
    expect(first.body).toMatchObject({ outcome: 'applied', is_effective: true, numericCode: 10009 });
    expect(first.body.order).toMatchObject({
      status: 'filled',
      filledQuantity: '0.5',
      averagePrice: null,
      executions: [],
    });
    expect(Date.parse(first.body.keyExpiresAt) - Date.parse(first.body.order.createdAt)).toBeGreaterThanOrEqual(
      86_400_000,
    );

    const { orders, deals } = await desk.ledger();
    expect(orders).toMatchObject([{ id: first.body.order.venueOrderId, clientId: first.body.order.ref, volume: 0.5 }]);
    const read = await world.get(first.headers.location);
    expect(read.body).toMatchObject({
      averagePrice: '1.0849',
      executions: [{ id: deals[0].id, quantity: '0.5', price: '1.0849' }],
    });
    expect(read.body.breaks).toBeUndefined();
  });

  test.for([
    [{ type: 'limit', limitPrice: '1.05' }, { type: 'ORDER_TYPE_BUY_LIMIT', openPrice: 1.05 }, ['1.06'], '1.04'],
    [
      { side: 'sell', type: 'limit', limitPrice: '1.1' },
      { type: 'ORDER_TYPE_SELL_LIMIT', openPrice: 1.1 },
      ['1.09'],
      '1.1',
    ],
    [{ type: 'stop', stopPrice: '1.1' }, { type: 'ORDER_TYPE_BUY_STOP', openPrice: 1.1 }, ['1.09'], '1.11'],
    [
      { side: 'sell', type: 'stop_limit', stopPrice: '1.05', limitPrice: '1.06' },
      { type: 'ORDER_TYPE_SELL_STOP_LIMIT', openPrice: 1.05, stopLimitPrice: 1.06 },
      ['1.07', '1.04'],
      '1.065',
    ],
  ])('sees %j rest until the price comes to it', async ([terms, atVenue, harmlessPrices, fillPrice]) => {
    const desk = await world.desk();
    const placed = await desk.place({ ...BUY, ...terms });
    expect(placed.body).toMatchObject({ outcome: 'applied', keyExpiresAt: null, order: { status: 'acknowledged' } });
    expect((await desk.ledger()).orders).toMatchObject([atVenue]);

    for (const price of harmlessPrices) await desk.movePrice(price);
    expect((await world.get(placed.headers.location)).body.status).toBe('acknowledged');
    await desk.movePrice(fillPrice);
    const { body } = await world.get(`/v1/operations/${placed.body.operationId}`);
    expect(body).toMatchObject({
      keyExpiresAt: expect.any(String),
      order: { status: 'filled', averagePrice: fillPrice },
    });
  });

  test('has a fill recorded by the sweep, with no read', async () => {
    const desk = await world.desk();
    const { operationId } = (await desk.place(RESTING_BUY)).body;
    await desk.movePrice('1.05');
    await world.invoke('Sweep');
    const stored = await world.table.order(operationId);
    expect(stored.report).toMatchObject({ status: 'filled', averagePrice: '1.05' });
    expect(stored.openShard).toBeUndefined();
  });

  test('is answered at once with respond-async, and the workflow sends the order', async () => {
    const desk = await world.desk();
    const { status, headers, body } = await desk.place(BUY, { headers: { prefer: 'respond-async' } });
    expect(status).toBe(202);
    expect(body).toMatchObject({ outcome: 'pending', is_effective: null, order: { status: 'accepted' } });
    expect(headers).toMatchObject({ location: `/v1/operations/${body.operationId}`, 'retry-after': '1' });

    await world.settledUnaided(body.operationId);
    expect((await world.get(headers.location)).body.outcome).toBe('applied');
    expect(world.executions(body.operationId).map(({ name }) => name)).toEqual([`${body.operationId}-0`]);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('can wait for the workflow to settle an order', async () => {
    const desk = await world.desk();
    const { status } = await desk.place(BUY, { headers: { prefer: 'respond-async, wait=9' } });
    expect(status).toBe(201);
  });

  test('finds actor, reason and credential stored with the order', async () => {
    const desk = await world.desk();
    const headers = { 'x-actor': 'momentum-bot', 'x-reason': 'signal%2017%20%E2%86%91' };
    const { operationId } = (await desk.place(BUY, { headers })).body;
    const audit = { actor: 'momentum-bot', reason: 'signal 17 ↑', key_id: expect.stringMatching(/^key_/) };
    expect((await world.get(`/v1/operations/${operationId}`)).body.audit).toEqual(audit);
    expect((await desk.place()).body.audit.actor).toBe('unknown');
  });

  test('can mend a refused request and reuse its key', async () => {
    const desk = await world.desk();
    const key = newKey();
    const refusals = [
      [{ ...BUY, limit_price: '1.05' }, 400, 'validation_failed'],
      [{ ...BUY, timeInForce: 'opg' }, 400, 'validation_failed'],
      [{ ...BUY, sendBy: new Date(Date.now() + 2 * 86_400_000).toISOString() }, 400, 'validation_failed'],
      [{ ...BUY, sendBy: '2020-01-01T00:00:00Z' }, 422, 'request_expired'],
    ];
    for (const [body, status, code] of refusals) {
      const refused = await desk.place(body, { key });
      expect([refused.status, refused.body.code, refused.headers['content-type']]).toEqual([
        status,
        code,
        'application/problem+json',
      ]);
    }
    expect(await world.table.partition(`A#${desk.id}`)).toEqual([]);

    const mended = await desk.place({ ...BUY, quantity: '2' }, { key });
    expect([mended.status, mended.headers['idempotent-replayed']]).toEqual([201, undefined]);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('must send a key, for which a clientOrderId stands in, one account at a time', async () => {
    const [desk, other] = [await world.desk(), await world.desk()];
    expect((await desk.place(BUY, { key: undefined })).body.code).toBe('idempotency_key_required');

    const signal = { ...BUY, clientOrderId: 'signal-17' };
    const first = await desk.place(signal, { key: undefined });
    const again = await desk.place(signal, { key: undefined });
    expect([again.headers['idempotent-replayed'], again.body.order.id]).toEqual(['true', first.body.order.id]);
    expect((await other.place(signal, { key: undefined })).headers['idempotent-replayed']).toBeUndefined();

    const underAnotherKey = await desk.place(signal);
    expect(underAnotherKey.body).toMatchObject({
      status: 409,
      code: 'duplicate_client_order_id',
      orderId: first.body.order.id,
    });
    expect([await desk.tally(), await other.tally()]).toEqual([
      { sends: 1, orders: 1 },
      { sends: 1, orders: 1 },
    ]);
  });

  test('gets one order from one clientOrderId raced under two keys', async () => {
    const desk = await world.desk();
    const held = world.dynamo.hold({ operation: 'TransactWriteItems', having: [`A#${desk.id}`] });
    const slow = desk.place({ ...BUY, clientOrderId: 'raced' });
    await held.reached;
    const { order } = (await desk.place({ ...BUY, clientOrderId: 'raced' })).body;
    held.release();
    expect((await slow).body).toMatchObject({ code: 'duplicate_client_order_id', orderId: order.id });
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });
}
