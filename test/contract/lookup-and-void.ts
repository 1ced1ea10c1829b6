import { expect, test } from 'vitest';
import { BUY, newKey } from '../support/desk.ts';

/** Another test's sweep may give a filled order its price at any moment. */
function unpriced({ order, ...operation }) {
  const {
    averagePrice: _price,
    executions: _fills,
    checkedAt: _checked,
    updatedAt: _updated,
    version: _version,
    ...rest
  } = order;
  return { ...operation, order: expect.objectContaining(rest) };
}

export function lookupAndVoid(world) {
  const find = async (query) => (await world.get(`/v1/operations?${new URLSearchParams(query)}`)).body;
  const burn = (body, options) => world.post('/v1/idempotency-keys/void', body, options);

  test('finds a call by its key without repeating it', async () => {
    const desk = await world.desk();
    const idempotencyKey = `a+b %2F&c/é€ ${newKey()}`;
    expect((await find({ idempotencyKey })).items).toEqual([]);
    const first = await desk.place(BUY, { key: idempotencyKey });
    expect((await find({ idempotencyKey })).items).toEqual([unpriced(first.body)]);

    const named = await desk.place({ ...BUY, clientOrderId: 'named' }, { key: undefined });
    expect((await find({ idempotencyKey: 'named', accountId: desk.id })).items).toEqual([unpriced(named.body)]);
    expect((await find({ idempotencyKey: 'named' })).items).toEqual([unpriced(named.body)]);
    expect(await desk.tally()).toEqual({ sends: 2, orders: 2 });
  });

  test('pages through operations, newest first, by account, outcome and time', async () => {
    const api = await world.newClient();
    const desks = [await api.desk(), await api.desk()];
    const made = [];
    for (const [index, symbol] of ['EURUSD', 'NOSUCH', 'EURUSD', 'NOSUCH', 'EURUSD'].entries()) {
      made.unshift((await desks[index % 2].place({ ...BUY, symbol })).body);
    }
    async function all(query) {
      const ids = [];
      for (let cursor = ''; cursor !== null;) {
        const { body } = await api.get(
          `/v1/operations?${new URLSearchParams({ ...query, ...(cursor && { cursor }) })}`,
        );
        ids.push(...body.items.map(({ operationId }) => operationId));
        cursor = body.nextCursor;
      }
      return ids;
    }
    const ids = (...indexes) => indexes.map((index) => made[index].operationId);
    expect(await all({ limit: 2 })).toEqual(ids(0, 1, 2, 3, 4));
    expect(await all({ limit: 1, accountId: desks[0].id })).toEqual(ids(0, 2, 4));
    expect(await all({ limit: 1, outcome: 'rejected' })).toEqual(ids(1, 3));
    expect(await all({ from: made[3].order.createdAt, to: made[0].order.createdAt })).toEqual(ids(1, 2, 3));
  });

  test('voids an unused key, so that the delayed original is refused', async () => {
    const desk = await world.desk();
    const key = newKey();
    expect((await burn({ key })).body).toEqual({ key, voided: true });
    expect((await burn({ key })).body).toEqual({ key, voided: true });
    expect((await desk.place(BUY, { key })).body).toMatchObject({ status: 409, code: 'idempotency_key_voided' });

    const mixedUp = newKey();
    await burn({ key: mixedUp, accountId: desk.id });
    expect((await desk.place(BUY, { key: mixedUp })).body.code).toBe('idempotency_key_voided');

    await burn({ key: 'signal', accountId: desk.id });
    expect((await desk.place({ ...BUY, clientOrderId: 'signal' }, { key: undefined })).body.code).toBe(
      'idempotency_key_voided',
    );
    expect((await desk.place({ ...BUY, clientOrderId: 'signal' })).body.code).toBe('idempotency_key_voided');
    expect((await burn({ key: 'signal', accountId: desk.id })).body.voided).toBe(true);
    expect(await desk.tally()).toEqual({ sends: 0, orders: 0 });
  });

  test('voids a key between the read and the commit of its original, which then never trades', async () => {
    const desk = await world.desk();
    const key = newKey();
    const held = world.dynamo.hold({ operation: 'TransactWriteItems', having: [`A#${desk.id}`] });
    const original = desk.place(BUY, { key });
    await held.reached;
    expect((await burn({ key })).body.voided).toBe(true);
    held.release();
    expect((await original).body.code).toBe('idempotency_key_voided');
    expect(await desk.tally()).toEqual({ sends: 0, orders: 0 });
  });

  test('is given the operation, not a void, when the key has traded', async () => {
    const desk = await world.desk();
    const key = newKey();
    const { operationId } = (await desk.place({ ...BUY, clientOrderId: 'traded' }, { key })).body;
    for (const name of [
      { key },
      { key: `"${key}"` },
      { key, accountId: desk.id },
      { key: 'traded', accountId: desk.id },
    ]) {
      expect((await burn(name)).body).toMatchObject({ voided: false, operationId, outcome: 'applied' });
    }
    expect((await desk.place({ ...BUY, clientOrderId: 'traded' }, { key })).status).toBe(201);
  });

  test('can retry a void under a key of its own', async () => {
    const key = newKey();
    expect((await burn({ key }, { key })).headers['idempotent-replayed']).toBeUndefined();
    expect((await burn({ key }, { key })).headers['idempotent-replayed']).toBe('true');
    expect((await burn({ key: newKey() }, { key })).body).toMatchObject({
      code: 'idempotency_conflict',
      fields: ['key'],
    });
  });
}
