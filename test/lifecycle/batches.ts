import { expect, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';
import { MARKET, RESTING, WAIT } from './orders.ts';

export function batches(world) {
  const submit = (body, options) => world.post('/v1/batches', body, { key: newKey(), ...options });
  const on = (desk, order = {}) => ({ accountId: desk.id, ...MARKET, ...order });

  test('a batch spans accounts, each leg has its own outcome, and a retry sends nothing', async () => {
    const [one, two] = [await world.wiredDesk(), await world.alpacaDesk()];
    const [key, orders] = [newKey(), [on(one), on(two, RESTING), on(one, { symbol: 'NOSUCH' }), on(one)]];
    const first = await submit({ orders }, { key });
    expect([first.status, first.headers.location, first.body.legs.length]).toEqual([
      202,
      `/v1/batches/${first.body.id}`,
      4,
    ]);
    expect((await world.get(`/v1/orders/${first.body.legs[3].order.id}`)).status).toBe(200);

    const { status, headers, body } = await submit({ orders }, { key, ...WAIT });
    expect([status, headers['idempotent-replayed'], body.outcome, body.keyExpiresAt]).toEqual([
      201,
      'true',
      'partial',
      null,
    ]);
    expect(body.legs.map(({ outcome }) => outcome)).toEqual(['applied', 'applied', 'rejected', 'applied']);
    expect((await submit({ orders: orders.with(3, on(one, { quantity: 11 })) }, { key })).body.fields).toEqual([
      'orders.3',
    ]);
    expect([one.link.writes.length, two.link.writes.length]).toEqual([3, 1]);
    expect(body.legs.flatMap(({ operationId }) => world.executions(operationId))).toEqual([]);
    expect((await (await world.newClient()).get(first.headers.location)).status).toBe(404);

    const { keyHash } = (await world.table.partition(`B#${body.id.slice(4)}`))[0];
    expect((await world.table.partition(keyHash))[0].ttl).toBeUndefined();
    await two.cancel(body.legs[1].order);
    await world.invoke('Sweep');
    expect((await world.table.partition(keyHash))[0].ttl).toBeGreaterThan(Date.now() / 1000 + 30 * 86_400);
  });

  test('a malformed leg refuses the whole batch by name, and a dry run only checks', async () => {
    const desk = await world.wiredDesk();
    const key = newKey();
    const refusals = [
      [[on(desk), on(desk, { limit_price: 1 })], 'orders.1.limit_price'],
      [[on(desk), on(desk, { type: 'limit' })], 'orders.1.limitPrice'],
      [[on(desk), on(desk, { timeInForce: 'opg' })], 'orders.1.timeInForce'],
      [[on(desk, { clientOrderId: 'a' }), on(desk, { clientOrderId: 'a' })], 'orders.1.clientOrderId'],
      [Array(501).fill(on(desk)), 'orders'],
      [[], 'orders'],
    ];
    for (const [orders, field] of refusals)
      expect((await submit({ orders }, { key })).body).toMatchObject({ status: 400, errors: [{ field }] });
    expect((await submit({ orders: [on(desk), on({ id: 'acc_000000000000' })] }, { key })).body).toMatchObject({
      status: 404,
      field: 'orders.1',
    });

    const dry = await submit({ orders: [on(desk, { quantity: '1.50' })], dryRun: true }, { key });
    expect([dry.status, dry.body]).toMatchObject([
      200,
      { dryRun: true, legs: [{ order: { quantity: '1.5', type: 'market' } }] },
    ]);
    expect([await world.table.partition(`A#${desk.id}`), desk.link.writes]).toEqual([[], []]);
    expect((await submit({ orders: [on(desk)] }, { key })).headers['idempotent-replayed']).toBeUndefined();
  });

  test('a later stage waits until the market orders of an earlier one have filled, on any account', async () => {
    const [seller, buyer] = [await world.alpacaDesk(), await world.wiredDesk()];
    seller.fillPart('4');
    const { body } = await submit({ orders: [on(buyer, { stage: 1 }), on(seller, { side: 'sell' })] });
    await eventually(() => seller.link.reads.filter(({ path }) => path.includes('/orders/')).length >= 3);
    expect(buyer.link.writes).toEqual([]);
    seller.movePrice('1.08');
    await world.settledUnaided(body.legs[0].operationId);
    expect([(await buyer.book()).held, seller.book().held]).toEqual([10, -10]);
  });

  // Its 120 orders would starve, and be starved by, the tests beside it.
  test('a request that dies while creating legs leaves a batch that is finished, once, from its manifest', {
    concurrent: false,
  }, async () => {
    const desk = await world.alpacaDesk({ requestsPerMinute: 10_000 });
    const [key, orders] = [newKey(), Array.from({ length: 120 }, (_, index) => on(desk, { quantity: index + 1 }))];
    let creations = 0;
    const where = (body) => body.includes('attribute_not_exists') && ++creations > 60;
    const outage = world.dynamo.spoil({
      operation: 'PutItem',
      having: [`A#${desk.id}`],
      where,
      fault: 'drop_request',
      times: Infinity,
    });
    expect((await submit({ orders }, { key })).status).toBe(500);
    outage.clear();

    await eventually(async () => (await submit({ orders }, { key, ...WAIT })).status === 201);
    expect(desk.link.writes.map(({ body }) => Number(body.qty)).sort((a, b) => a - b)).toEqual(
      orders.map(({ quantity }) => quantity),
    );
  });

  test("a leg whose clientOrderId is taken after the batch's check is rejected, not sent", async () => {
    const desk = await world.wiredDesk();
    const held = world.dynamo.hold({ operation: 'TransactWriteItems', having: ['LEGS#', desk.id.slice(4)] });
    const batch = submit({ orders: [on(desk, { clientOrderId: 'taken' })] }, WAIT);
    await held.reached;
    await desk.place({ ...MARKET, clientOrderId: 'taken' });
    held.release();
    expect((await batch).body.legs).toMatchObject([{ outcome: 'rejected', reason: 'duplicate_client_order_id' }]);
    expect(desk.link.writes).toHaveLength(1);
  });

  test('an allocation splits one quantity by weight into whole lots', async () => {
    const desks = [await world.desk(), await world.desk(), await world.desk(), await world.desk()];
    const accounts = desks.map(({ id }, index) => ({ accountId: id, weight: [1, 1, 1, '0.001'][index] }));
    const allocate = (quantity) =>
      world.post('/v1/allocations', { ...MARKET, quantity, lotStep: '0.01', accounts }, { key: newKey(), ...WAIT });
    expect((await allocate('1.005')).body.errors).toMatchObject([{ field: 'quantity' }]);
    expect((await allocate('1')).status).toBe(201);
    const volumes = await Promise.all(
      desks.map(async (desk) => (await desk.ledger()).orders.map(({ volume }) => volume)),
    );
    expect(volumes).toEqual([[0.34], [0.33], [0.33], []]);
  });
}
