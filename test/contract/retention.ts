import { expect, test } from 'vitest';
import { BUY, newKey, RESTING_BUY } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';

const RETENTION_MS = 3_000;
const GUARD_MS = 8_000;
const WEEK_S = 7 * 86_400;

export function retention(world) {
  const past = (time, extraMs = 0) => eventually(() => Date.now() > new Date(time).getTime() + extraMs);

  test('is stopped from repeating the identical request after its key has expired, unless that is meant', async () => {
    const desk = await world.desk();
    const key = newKey();
    const first = (await desk.place(BUY, { key })).body;
    await past(first.keyExpiresAt);
    expect((await desk.place(BUY, { key })).body).toMatchObject({
      status: 409,
      code: 'idempotency_key_expired',
      orderId: first.order.id,
    });

    const meant = await desk.place({ ...BUY, allowDuplicate: true }, { key });
    expect([meant.status, meant.headers['idempotent-replayed']]).toEqual([201, undefined]);
    expect(meant.body.order.ref).not.toBe(first.order.ref);
    expect((await world.get(`/v1/orders/${first.order.id}`)).body.executions).toHaveLength(1);
    expect(await desk.tally()).toEqual({ sends: 2, orders: 2 });
  });

  test('may use an expired key for a new request, and ten who race for it make one order', async () => {
    const desk = await world.desk();
    const key = newKey();
    await past((await desk.place(BUY, { key })).body.keyExpiresAt);
    const racers = Array.from({ length: 10 }, () =>
      desk.place({ ...BUY, quantity: '2' }, { key, headers: { prefer: 'wait=9' } }),
    );
    expect(new Set((await Promise.all(racers)).map(({ body }) => body.operationId)).size).toBe(1);
    expect(await desk.tally()).toEqual({ sends: 2, orders: 2 });
  });

  test.for(['present', 'deleted'])(
    'gets a new order once the guard has passed too, with the record %s',
    async (record) => {
      const desk = await world.desk();
      const key = newKey();
      const first = (await desk.place(BUY, { key })).body;
      await past(first.keyExpiresAt, GUARD_MS);
      const stored = await world.table.keyRecordOf(first.operationId);
      const lastUseS = (Date.parse(first.keyExpiresAt) + GUARD_MS) / 1000;
      expect(Math.abs(stored.ttl - lastUseS - WEEK_S)).toBeLessThan(15);
      if (record === 'deleted') await world.table.remove(stored);

      expect((await world.get(`/v1/operations?idempotencyKey=${key}`)).body.items).toEqual([]);
      const again = await desk.place(BUY, { key });
      expect([again.status, again.headers['idempotent-replayed']]).toEqual([201, undefined]);
      expect(await desk.tally()).toEqual({ sends: 2, orders: 2 });
    },
  );

  test.for([
    ['unknown', BUY, [{ kind: 'drop_reply' }, { kind: 'fail_lookups' }]],
    ['working', RESTING_BUY, []],
  ])('keeps its key, with no TTL, for as long as the order is %s', async ([, order, faults]) => {
    const desk = await world.desk();
    await desk.fault(...faults);
    const key = newKey();
    const { operationId } = (await desk.place(order, { key })).body;
    await past(Date.now(), RETENTION_MS + GUARD_MS);
    expect((await world.table.keyRecordOf(operationId)).ttl).toBeUndefined();
    expect((await desk.place(order, { key })).body).toMatchObject({ operationId, keyExpiresAt: null });
    expect((await desk.place({ ...order, quantity: '9' }, { key })).body.code).toBe('idempotency_conflict');

    await desk.clearFaults();
    await desk.movePrice('1.05');
    const closed = (await desk.place(order, { key })).body;
    expect(closed).toMatchObject({ operationId, keyExpiresAt: expect.any(String) });
    await eventually(
      async () => (await world.table.keyRecordOf(operationId)).ttl > Date.parse(closed.keyExpiresAt) / 1000 + WEEK_S,
    );
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('can never reuse a clientOrderId', async () => {
    const desk = await world.desk();
    const order = { ...BUY, clientOrderId: 'for-good', allowDuplicate: true };
    const first = (await desk.place(order, { key: undefined })).body;
    await past(first.keyExpiresAt, GUARD_MS);
    expect((await desk.place(order, { key: undefined })).body).toMatchObject({
      code: 'duplicate_client_order_id',
      orderId: first.order.id,
    });
  });

  test('can burn an expired key, and is told that it once traded', async () => {
    const desk = await world.desk();
    const key = newKey();
    const { keyExpiresAt, operationId } = (await desk.place(BUY, { key })).body;
    await past(keyExpiresAt);
    expect((await world.post('/v1/idempotency-keys/void', { key })).body).toMatchObject({
      voided: false,
      operationId,
    });
    expect((await desk.place({ ...BUY, quantity: '2' }, { key })).body.code).toBe('idempotency_key_voided');
    expect((await world.get(`/v1/operations?idempotencyKey=${key}`)).body.items).toMatchObject([{ operationId }]);
  });

  test('is stopped from repeating an expired liquidation, however often that is tried', async () => {
    const desk = await world.desk();
    const key = newKey();
    await past((await desk.liquidate({}, { key })).body.keyExpiresAt);
    const codes = [(await desk.liquidate({}, { key })).body.code, (await desk.liquidate({}, { key })).body.code];
    expect(codes).toEqual(['idempotency_key_expired', 'idempotency_key_expired']);
  });
}
