import { expect, test } from 'vitest';
import { BUY, newKey, RESTING_BUY } from '../support/desk.ts';
import { gate } from '../support/helpers.ts';

export function conflicts(world) {
  test('is told which fields differ when a key is reused, and nothing more is sent', async () => {
    const [desk, other] = [await world.desk(), await world.desk()];
    const key = newKey();
    const order = { ...RESTING_BUY, quantity: '0.7654', limitPrice: '1.04321' };
    const first = await desk.place(order, { key });
    const reuses = [
      [desk, { quantity: '2' }, ['quantity']],
      [desk, { limitPrice: '1.06' }, ['limitPrice']],
      [desk, { symbol: 'eurusd' }, ['symbol']],
      [desk, { side: 'sell' }, ['side']],
      [desk, { type: 'market', limitPrice: null }, ['limitPrice', 'timeInForce', 'type']],
      [other, {}, ['accountId']],
    ];
    for (const [account, change, fields] of reuses) {
      const answer = await account.place({ ...order, ...change }, { key });
      expect(answer.body).toMatchObject({ status: 409, code: 'idempotency_conflict', fields });
      expect(answer.text).not.toMatch(/0\.7654|1\.04321|EURUSD|acc_/);
    }
    expect((await desk.place(order, { key })).body.operationId).toBe(first.body.operationId);
    expect([await desk.tally(), await other.tally()]).toEqual([
      { sends: 1, orders: 1 },
      { sends: 0, orders: 0 },
    ]);

    const { orgId } = await world.table.order(first.body.operationId);
    const { fingerprint } = await world.table.keyRecordOf(first.body.operationId);
    const recorded = (await world.table.partition(`AUDIT#${orgId}`)).filter((event) => event.by.idempotencyKey === key);
    expect(recorded.map(({ type, details }) => [type, details.storedFingerprint])).toEqual(
      reuses.map(() => ['key.conflict', fingerprint]),
    );
    expect(new Set(recorded.map(({ details }) => details.fingerprint)).size).toBe(reuses.length);
  });

  test('gets a conflict for quantity 1 then 2, both while in flight and afterwards', async () => {
    const desk = await world.wiredDesk();
    const [key, reached, venue] = [newKey(), gate(), gate()];
    desk.link.intercept = async () => {
      reached.open();
      await venue.opened;
    };
    const first = desk.place({ ...BUY, quantity: 1 }, { key });
    await reached.opened;
    expect((await desk.place({ ...BUY, quantity: 2 }, { key })).body.code).toBe('idempotency_conflict');
    venue.open();
    expect((await first).status).toBe(201);
    expect((await desk.place({ ...BUY, quantity: 2 }, { key })).body.code).toBe('idempotency_conflict');
    expect((await desk.ledger()).orders).toMatchObject([{ volume: 1 }]);
  });

  test('is stopped from repeating an unknown order under a new key, unless that is meant', async () => {
    const desk = await world.desk();
    await desk.fault({ kind: 'drop_reply' }, { kind: 'fail_lookups' });
    const { operationId } = (await desk.place(BUY)).body;

    const repeat = await desk.place({ ...BUY, quantity: '0.50', comment: 'again' });
    expect(repeat.body).toMatchObject({ status: 409, code: 'unresolved_duplicate', operationId });
    expect((await desk.place({ ...BUY, quantity: '0.6' })).status).toBe(201);
    expect((await desk.place({ ...BUY, allowDuplicate: true })).status).toBe(201);

    await desk.clearFaults();
    await world.settledUnaided(operationId);
    expect((await desk.place(BUY)).status).toBe(201);
    expect(await desk.tally()).toEqual({ sends: 4, orders: 4 });
  });
}
