import { expect, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { eventually, gate } from '../support/helpers.ts';
import { goDark, MARKET, placed, RESTING, WAIT } from './orders.ts';

export function closes(world, newDesk, venue) {
  test('a position closes in part, then whole, and closing it again changes nothing', async () => {
    const desk = await newDesk();
    const { id, positionId } = await placed(desk, MARKET);
    expect((await desk.close(id)).body.errors).toMatchObject([{ field: 'positionId' }]);
    const part = await desk.close(positionId, { quantity: '4' });
    expect([part.status, part.body.outcome]).toEqual([200, 'applied']);
    expect((await world.get(`/v1/operations/${part.body.operationId}`)).body.close).toMatchObject({
      filledQuantity: '4',
      averagePrice: '1.0849',
    });
    expect((await desk.close(positionId, { quantity: '7' })).body.outcome).toBe('rejected');
    expect((await desk.list('positions')).items).toMatchObject([
      { id: positionId, symbol: 'EURUSD', side: 'buy', quantity: '6' },
    ]);

    expect((await desk.close(positionId)).body.outcome).toBe('applied');
    const again = await desk.close(positionId);
    expect([again.status, again.body]).toMatchObject([200, { outcome: 'no_change', is_effective: false }]);
    expect(await desk.book()).toEqual({ working: [], held: 0 });
  });

  test("someone else's close is never taken for ours", async () => {
    const desk = await newDesk();
    const { positionId } = await placed(desk, MARKET);
    desk.link.intercept = async ({ write, response }) => write && response.destroy();
    const ours = (await desk.close(positionId, { ifLost: 'reject' })).body;
    desk.link.intercept = async () => false;
    expect((await desk.close(positionId)).body.outcome).toBe('applied');

    expect((await world.get(`/v1/operations/${ours.operationId}`)).body.outcome).toBe('unknown');
    expect((await world.settledUnaided(ours.operationId)).progress).toEqual({
      state: 'rejected',
      reason: 'not_found_at_venue',
    });
  });

  if (venue === 'wiredDesk')
    test('a partial close that is unknown is not repeated under a new key', async () => {
      const desk = await newDesk();
      const { positionId } = await placed(desk, MARKET);
      goDark(desk);
      const { operationId } = (await desk.close(positionId, { quantity: '4' })).body;
      expect((await desk.close(positionId, { quantity: '4' })).body).toMatchObject({
        code: 'unresolved_duplicate',
        operationId,
      });
    });

  test('one signal id keys the open and the close, and can be looked up and voided for each', async () => {
    const desk = await newDesk();
    const [signal, unkeyed] = [{ clientOrderId: 'signal' }, { key: undefined }];
    const { positionId } = await desk.read((await desk.place({ ...MARKET, ...signal }, unkeyed)).body.order);
    await world.post('/v1/idempotency-keys/void', {
      key: 'late',
      accountId: desk.id,
      action: 'close',
      target: positionId,
    });
    expect((await desk.close(positionId, { clientOrderId: 'late' }, unkeyed)).body.code).toBe('idempotency_key_voided');

    const half = { ...signal, quantity: '5' };
    await desk.close(positionId, half, unkeyed);
    expect((await desk.close(positionId, half, unkeyed)).headers['idempotent-replayed']).toBe('true');
    const { items } = (await world.get(`/v1/operations?idempotencyKey=signal&accountId=${desk.id}`)).body;
    expect([items.map(({ kind }) => kind), (await desk.book()).held]).toEqual([['place', 'close'], 5]);
  });

  test('liquidate cancels and closes, and its retry spares a later position', async () => {
    const desk = await newDesk();
    await desk.place(MARKET);
    await desk.place({ ...MARKET, symbol: 'GBPUSD', side: 'sell', quantity: '3' });
    await desk.place(RESTING);
    const key = newKey();
    await desk.liquidate(undefined, { key });
    const { status, body } = await eventually(async () => {
      const answer = await desk.liquidate(undefined, { key, ...WAIT });
      return answer.status !== 202 && answer;
    });
    expect([status, body.outcome, body.legs.map(({ kind }) => kind)]).toEqual([
      200,
      'applied',
      ['cancel', 'close', 'close'],
    ]);
    expect(await desk.book()).toEqual({ working: [], held: 0 });

    await desk.place(MARKET);
    expect((await desk.liquidate({}, { key })).headers['idempotent-replayed']).toBe('true');
    expect((await desk.book()).held).toBe(10);
  });

  if (venue === 'wiredDesk')
    test.each([
      [
        'MetaApi has yet to cache it',
        ({ path, response }) => path.endsWith('/positions') && response.end('[]'),
        'applied',
      ],
      [
        'only the cache answers',
        ({ path, response }) => path.includes('refreshTerminalState') && response.destroy(),
        'partial',
      ],
    ])('liquidate closes a position though %s', async (_, intercept, outcome) => {
      const desk = await newDesk();
      await placed(desk, MARKET);
      desk.link.intercept = intercept;
      expect([(await desk.liquidate({}, WAIT)).body.outcome, (await desk.book()).held]).toEqual([outcome, 0]);
    });

  test('orders that are unknown do not keep a liquidation from closing', async () => {
    const desk = await newDesk({ requestsPerMinute: 10 });
    await placed(desk, MARKET);
    // At once, or the breaker would hold the last of them.
    const arrived = gate();
    let writes = 0;
    desk.link.intercept = async ({ write, response }) => {
      if (!write) return false;
      if (++writes === 4) arrived.open();
      await arrived.opened;
      return response.destroy();
    };
    await Promise.all([1, 2, 3, 4].map((quantity) => desk.place({ ...MARKET, quantity })));
    desk.link.intercept = async () => false;
    const { legs } = (await desk.liquidate()).body;
    await world.settledUnaided(legs.at(-1).operationId);
    expect([legs.map(({ outcome }) => outcome).slice(0, 4), (await desk.book()).held]).toEqual([
      Array(4).fill('pending'),
      0,
    ]);
  });

  test('orders, positions and executions come in pages, and the balance in decimals', async () => {
    const desk = await newDesk();
    const orders = [];
    for (const symbol of ['EURUSD', 'GBPUSD', 'AAPL']) orders.push(await placed(desk, { ...MARKET, symbol }));
    await desk.cancel(await placed(desk, RESTING));
    async function all(what) {
      const items = [];
      for (let cursor = ''; cursor !== null;) {
        const page = await desk.list(`${what}limit=2${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
        items.push(...page.items);
        cursor = page.nextCursor;
      }
      return items;
    }
    expect((await all('orders?')).map(({ status }) => status)).toEqual(['canceled', 'filled', 'filled', 'filled']);
    expect((await all('orders?status=filled&symbol=GBPUSD&')).map(({ id }) => id)).toEqual([orders[1].id]);
    expect((await all('positions?')).map(({ id }) => id)).toEqual(orders.map(({ positionId }) => positionId).sort());
    expect(await all('executions?')).toMatchObject(
      orders.map(({ symbol, venueOrderId, executions }) => ({ ...executions[0], symbol, venueOrderId, side: 'buy' })),
    );
    expect((await desk.list('positions?cursor=abc')).code).toBe('validation_failed');
    expect(await desk.list('balance')).toMatchObject({
      currency: 'USD',
      balance: venue === 'alpacaDesk' ? '1000.5' : '100000',
    });
  });

  if (venue === 'alpacaDesk')
    test('a notional order is filled in shares, and a close is an ordinary order that can only close', async () => {
      const desk = await newDesk();
      desk.movePrice('200');
      const order = await placed(desk, { symbol: 'AAPL', side: 'buy', notional: '50' });
      expect(order).toMatchObject({ status: 'filled', notional: '50', filledQuantity: '0.25', averagePrice: '200' });
      const { close } = (await desk.close('AAPL')).body;
      expect(desk.link.writes[1].body).toMatchObject({
        side: 'sell',
        qty: '0.25',
        position_intent: 'sell_to_close',
        client_order_id: close.ref,
      });
    });
}
