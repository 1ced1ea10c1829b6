import { expect, test } from 'vitest';
import { BUY, newKey, RESTING_BUY } from '../support/desk.ts';
import { eventually, gate } from '../support/helpers.ts';

function expectReplay(replay, first, status, fields) {
  expect([replay.status, replay.headers['idempotent-replayed']]).toEqual([status, 'true']);
  expect(replay.body).toMatchObject({ operationId: first.body.operationId, ...fields });
}

export function replays(world) {
  test('replays a filled order, however the body is spelt and the key is quoted', async () => {
    const desk = await world.desk();
    const key = newKey();
    const first = await desk.place('{"symbol":"EURUSD","side":"buy","quantity":0.10}', { key });
    // A replay shows the order as it now is, and after this read it has its price.
    first.body.order = await desk.read(first.body.order);
    const spellings = [
      '{ "quantity": "0.1",\r\n "side": "BUY", "symbol": "EURUSD" }',
      '\uFEFF{"symbol":"EURUSD","side":"buy","quantity":1e-1,"type":"Market","timeInForce":"day","limitPrice":null}',
      '{"symbol":"EURUSD","side":"buy","quantity":"0.100","extendedHours":false,"allowDuplicate":true}',
      '{"symbol":"EURUSD","side":"buy","quantity":0.1,"sendBy":"2020-01-01T00:00:00Z"}',
    ];
    for (const body of spellings) {
      expectReplay(
        await desk.place(body, { key: `"${key}"`, headers: { 'x-actor': 'retry' } }),
        first,
        201,
        first.body,
      );
    }
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('replays under another credential of the same organisation', async () => {
    const desk = await world.desk();
    const key = newKey();
    const first = await desk.place(BUY, { key });
    const rotated = await world.newClient('default');
    expectReplay(await rotated.post(`/v1/accounts/${desk.id}/orders`, BUY, { key }), first, 201, {
      outcome: 'applied',
    });
  });

  test('times out, is told that the first call is in flight, waits, and gets the one order', async () => {
    const desk = await world.wiredDesk();
    const [key, venue, giveUp] = [newKey(), gate(), new AbortController()];
    desk.link.intercept = async ({ response, forward }) => {
      const answer = await forward();
      giveUp.abort();
      await venue.opened;
      return response.end(answer.text);
    };
    await expect(desk.place(BUY, { key, signal: giveUp.signal })).rejects.toThrow(/abort/);

    const early = await desk.place(BUY, { key });
    expect([early.status, early.body.code, early.headers['retry-after']]).toEqual([409, 'idempotency_in_flight', '1']);
    const patient = desk.place(BUY, { key, headers: { prefer: 'wait=9' } });
    setTimeout(venue.open, 500);
    expect(await patient).toMatchObject({ status: 201, headers: { 'idempotent-replayed': 'true' } });
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('replays a pending order, which goes out when the venue is back', async () => {
    const desk = await world.wiredDesk();
    await desk.link.down();
    const key = newKey();
    const first = await desk.place(BUY, { key });
    expect([first.status, first.body.outcome]).toEqual([202, 'pending']);
    // Between the workflow's attempts, each of which is briefly in flight.
    const replay = await eventually(() => desk.place(BUY, { key }).then((answer) => answer.status !== 409 && answer));
    expectReplay(replay, first, 202, { outcome: 'pending', keyExpiresAt: null });

    await desk.link.up();
    expect((await world.settledUnaided(first.body.operationId)).progress.state).toBe('applied');
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('replays an unknown, asking the venue first', async () => {
    const desk = await world.desk();
    await desk.fault({ kind: 'drop_reply' }, { kind: 'fail_lookups' });
    const key = newKey();
    const first = await desk.place(BUY, { key });
    const unknown = { outcome: 'unknown', is_effective: null, order: { status: 'unknown', filledQuantity: null } };
    expect(first.body).toMatchObject(unknown);
    expectReplay(await desk.place(BUY, { key }), first, 202, unknown);

    await desk.clearFaults();
    expectReplay(await desk.place(BUY, { key }), first, 201, { outcome: 'applied', order: { averagePrice: '1.0849' } });
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('replays a rejection, although the venue would now accept', async () => {
    const desk = await world.desk();
    await desk.fault({ kind: 'return_code', numericCode: 10019, stringCode: 'TRADE_RETCODE_NO_MONEY' });
    const key = newKey();
    const first = await desk.place(BUY, { key });
    const rejected = {
      code: 'rejected',
      outcome: 'rejected',
      is_effective: false,
      reason: 'venue_refused',
      numericCode: 10019,
    };
    expect([first.status, first.body]).toMatchObject([424, rejected]);
    expectReplay(await desk.place(BUY, { key }), first, 424, rejected);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 0 });
  });

  test('replays a partly filled order with its current fills', async () => {
    const desk = await world.desk();
    await desk.fault({ kind: 'partial_fill', volume: '0.2' });
    const key = newKey();
    const first = await desk.place(BUY, { key });
    const partial = {
      outcome: 'partial',
      keyExpiresAt: null,
      order: { status: 'partially_filled', filledQuantity: '0.2' },
    };
    expect([first.status, first.body]).toMatchObject([201, partial]);
    expectReplay(await desk.place(BUY, { key }), first, 201, partial);

    await desk.movePrice('1.09');
    const filled = { status: 'filled', filledQuantity: '0.5', averagePrice: '1.08796', executions: [{}, {}] };
    expectReplay(await desk.place(BUY, { key }), first, 201, { outcome: 'applied', order: filled });
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('sees the rest of an ioc order canceled, and a short fok order refused', async () => {
    const desk = await world.desk();
    await desk.fault({ kind: 'partial_fill', volume: '0.2', times: 2 });
    const ioc = await desk.place({ ...BUY, timeInForce: 'ioc' });
    expect(ioc.body).toMatchObject({ outcome: 'partial', order: { status: 'canceled', filledQuantity: '0.2' } });
    expect((await desk.place({ ...BUY, timeInForce: 'fok' })).body.outcome).toBe('rejected');
  });

  test('replays an order that expired at the venue', async () => {
    const desk = await world.desk();
    const [key, order] = [
      newKey(),
      { ...RESTING_BUY, timeInForce: 'gtd', expiresAt: new Date(Date.now() + 6_000).toISOString() },
    ];
    const first = await desk.place(order, { key });
    await eventually(() => Date.now() > Date.parse(order.expiresAt));
    expectReplay(await desk.place(order, { key }), first, 201, {
      outcome: 'applied',
      order: { status: 'expired', filledQuantity: '0' },
    });
  });
}
