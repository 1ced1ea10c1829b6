import { expect, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { MARKET, placed } from './orders.ts';

export function upkeep(world) {
  test.for(['wiredDesk', 'alpacaDesk'])(
    'at %s, an order that arrives after it was called rejected is corrected, as a break',
    async (venue) => {
      const desk = await world[venue]();
      let arrive;
      desk.link.intercept = async ({ write, response, forward }) => {
        arrive = write ? forward : arrive;
        return write && response.destroy();
      };
      const key = newKey();
      const { operationId } = (await desk.place(MARKET, { key })).body;
      expect((await world.settledUnaided(operationId)).progress.state).toBe('rejected');

      await arrive();
      await world.invoke('Sweep');
      const { status, body } = await desk.place(MARKET, { key });
      expect([status, body]).toMatchObject([
        201,
        { outcome: 'applied', order: { status: 'filled', breaks: [{ was: 'rejected', became: 'filled' }] } },
      ]);
      expect(world.log()).toMatch(new RegExp(`"level":"ERROR","message":"reconciliation break".*${operationId}`));
    },
  );

  test('a rejected order is watched for a day, and then leaves the index', async () => {
    const desk = await world.wiredDesk();
    const { operationId } = (await desk.place({ ...MARKET, symbol: 'NOSUCH' })).body;
    const stored = await world.table.order(operationId);
    expect(stored.openShard).toBeDefined();
    await world.table.put({ ...stored, closedAtMs: stored.closedAtMs - 86_400_000 });
    await world.invoke('Sweep');
    expect((await world.table.order(operationId)).openShard).toBeUndefined();
  });

  test.for([
    ['its price', (deal) => ({ ...deal, price: 1.09 }), { status: 'filled', averagePrice: '1.09' }],
    [
      'the whole deal',
      (deal) => ({ ...deal, type: 'DEAL_TYPE_BUY_CANCELED' }),
      { status: 'canceled', filledQuantity: '0', averagePrice: null, executions: [] },
    ],
  ])('when the broker corrects %s after a fill, the next read shows it, as a break', async ([, correct, corrected]) => {
    const desk = await world.wiredDesk();
    const order = await placed(desk, MARKET);
    desk.link.intercept = async ({ path, response, forward }) =>
      path.includes('history-deals') && response.end(JSON.stringify((await forward()).body.map(correct)));
    await world.dueForRead(order);
    expect(await desk.read(order)).toMatchObject({ ...corrected, breaks: [{ was: 'filled' }] });
  });

  test('a cancel of a ticket that the venue has never had settles, even if its reply is lost', async () => {
    const desk = await world.wiredDesk();
    await desk.fault({ kind: 'drop_reply' });
    const { operationId } = (await world.post(`/mt5/${desk.id}/trade`, { actionType: 'ORDER_CANCEL', orderId: 1 }))
      .body;
    expect((await world.settledUnaided(operationId)).progress.state).toBe('rejected');
  });

  test('a venue that the construct was given trades like any other', async () => {
    const desk = await world.wiredDesk();
    const { token: passphrase, ...login } = desk.login;
    const api = await world.newClient();
    const made = await api.post('/v1/accounts', { name: 'custom', venue: { ...login, type: 'example', passphrase } });
    expect([made.status, made.body.venue.requestsPerMinute, made.text.includes(passphrase)]).toEqual([201, 120, false]);
    const order = await api.post(`/v1/accounts/${made.body.id}/orders`, MARKET, {
      key: newKey(),
      headers: { prefer: 'respond-async, wait=10' },
    });
    expect([order.status, (await desk.book()).held]).toEqual([201, 10]);
  });
}
