import { expect, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { serve } from '../support/helpers.ts';
import { goDark } from './orders.ts';

const BUY = { actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 1 };

export function metaTraderRoutes(world) {
  function terminal(desk) {
    const root = `/users/current/accounts/${desk.id}`;
    const options = { headers: { authorization: undefined, 'auth-token': world.apiKey } };
    return {
      trade: async (body) => (await world.post(`${root}/trade`, body, options)).body,
      get: async (path) => (await world.call('GET', root + path, options)).body,
    };
  }
  const DONE = { numericCode: 10009, stringCode: 'TRADE_RETCODE_DONE', outcome: 'applied' };

  test.for([
    ['ORDER_TYPE_BUY', {}],
    [
      'ORDER_TYPE_SELL',
      {
        stopLoss: null,
        takeProfit: 1.01,
        magic: 7,
        slippage: 3,
        fillingModes: ['ORDER_FILLING_IOC', 'ORDER_FILLING_FOK'],
      },
    ],
    [
      'ORDER_TYPE_BUY_LIMIT',
      { openPrice: 1.05, expiration: { type: 'ORDER_TIME_SPECIFIED', time: '2099-01-01T00:00:00.000Z' } },
    ],
    ['ORDER_TYPE_SELL_LIMIT', { openPrice: 1.1, stopLoss: 20, stopLossUnits: 'RELATIVE_PIPS' }],
    ['ORDER_TYPE_BUY_STOP', { openPrice: 1.1, expiration: { type: 'ORDER_TIME_DAY' } }],
    ['ORDER_TYPE_SELL_STOP', { openPrice: 100, openPriceUnits: 'RELATIVE_POINTS' }],
    ['ORDER_TYPE_BUY_STOP_LIMIT', { openPrice: 1.1, stopLimitPrice: 1.09 }],
    ['ORDER_TYPE_SELL_STOP_LIMIT', { openPrice: 1.05, stopLimitPrice: 1.06 }],
  ])('%s reaches the broker as it was given, once, under our ref', async ([actionType, fields]) => {
    const desk = await world.wiredDesk();
    const { trade } = terminal(desk);
    const body = { ...BUY, actionType, ...fields };
    const first = await trade({ ...body, clientId: 'AS_EURUSD_1', comment: 'mine' });
    expect(await trade({ ...body, clientId: 'AS_EURUSD_1', comment: 'mine' })).toEqual(first);
    expect(first).toMatchObject({ outcome: 'applied', orderId: (await desk.ledger()).orders[0].id });
    const stated = Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
    expect(desk.link.writes.map((write) => write.body)).toEqual([
      { ...stated, clientId: expect.stringMatching(/^oo_\w{12}_\w{10}$/) },
    ]);
  });

  test('ORDER_MODIFY and ORDER_CANCEL act by ticket', async () => {
    const desk = await world.wiredDesk();
    const { trade, get } = terminal(desk);
    const { orderId } = await trade({
      ...BUY,
      actionType: 'ORDER_TYPE_BUY_STOP_LIMIT',
      openPrice: 1.1,
      stopLimitPrice: 1.09,
      stopLoss: 1,
      clientId: 'a_b_c',
    });
    const modify = { actionType: 'ORDER_MODIFY', orderId: Number(orderId), openPrice: 1.12 };
    expect(await trade(modify)).toMatchObject({ ...DONE, orderId });
    expect(await trade(modify)).toMatchObject({ numericCode: 10025, outcome: 'no_change' });
    expect(await get(`/orders/${orderId}`)).toMatchObject({
      openPrice: 1.12,
      stopLimitPrice: 1.09,
      stopLoss: 1,
      clientId: 'a_b_c',
    });
    expect(await trade({ actionType: 'ORDER_CANCEL', orderId, clientId: 'a_b_c' })).toMatchObject(DONE);
    expect(await trade({ actionType: 'ORDER_CANCEL', orderId })).toMatchObject({ outcome: 'no_change' });
    expect([await get('/orders'), await get(`/history-orders/ticket/${orderId}`)]).toMatchObject([
      [],
      [{ state: 'ORDER_STATE_CANCELED' }],
    ]);
  });

  test('the five position actions act by ticket or symbol', async () => {
    const desk = await world.wiredDesk();
    const { trade, get } = terminal(desk);
    const ids = [];
    for (const change of [{ volume: 5 }, { actionType: 'ORDER_TYPE_SELL' }, {}, {}, { symbol: 'GBPUSD' }])
      ids.push((await trade({ ...BUY, ...change })).positionId);
    const [positionId, closeByPositionId, third] = ids;
    const volumes = async () => (await get('/positions')).map(({ volume }) => volume);

    expect(await trade({ actionType: 'POSITION_MODIFY', positionId, stopLoss: 1.01, takeProfit: 1.2 })).toMatchObject({
      ...DONE,
      positionId,
    });
    expect(await get(`/positions/${positionId}`)).toMatchObject({ stopLoss: 1.01, takeProfit: 1.2 });
    expect(await trade({ actionType: 'POSITION_PARTIAL', positionId, volume: 2 })).toMatchObject(DONE);
    const by = await trade({ actionType: 'POSITION_CLOSE_BY', positionId, closeByPositionId });
    expect((await world.get(`/v1/operations/${by.operationId}`)).body.close.filledQuantity).toBe('1');
    expect(await trade({ actionType: 'POSITION_CLOSE_ID', positionId: third })).toMatchObject(DONE);
    expect(await volumes()).toEqual([2, 1, 1]);
    expect(await trade({ actionType: 'POSITIONS_CLOSE_SYMBOL', symbol: 'EURUSD' })).toMatchObject(DONE);
    expect(await get('/positions')).toMatchObject([{ symbol: 'GBPUSD' }]);

    const closed = { numericCode: 10036, outcome: 'no_change', is_effective: false };
    expect(
      (await world.post(`/mt5/${desk.id}/trade`, { actionType: 'POSITION_CLOSE_ID', positionId })).body,
    ).toMatchObject(closed);
    expect(
      (await world.post(`/mt4/${desk.id}/trade`, { actionType: 'POSITIONS_CLOSE_SYMBOL', symbol: 'EURUSD' })).body,
    ).toMatchObject(closed);
  });

  test("reads show the caller's clientId and comment, and never our ref", async () => {
    const desk = await world.wiredDesk();
    const { trade, get } = terminal(desk);
    const labels = { clientId: 'AS_EURUSD_9', comment: 'a comment longer than MetaTrader could hold' };
    const { positionId } = await trade({ ...BUY, stopLoss: 1.07, ...labels });
    expect(await get('/positions')).toMatchObject([labels]);
    await desk.movePrice('1.06');
    const day = `time/${new Date(Date.now() - 60_000).toISOString()}/${new Date(Date.now() + 60_000).toISOString()}`;
    for (const path of [`/history-deals/${day}`, `/history-orders/${day}`, `/history-deals/position/${positionId}`]) {
      const rows = await get(path);
      expect([rows, JSON.stringify(rows).includes('oo_')]).toMatchObject([[labels, labels], false]);
    }
    expect(await get(`/history-deals/${day}?offset=1&limit=1`)).toMatchObject([{ reason: 'DEAL_REASON_SL' }]);
    expect(await get('/account-information')).toMatchObject({ balance: 97_510 });
    expect(await get('/positions/1')).toMatchObject({ error: 'NotFoundError', code: 'not_found' });
  });

  test("the venue's own account id works, and a retry by it is a replay even if the account is deleted and registered again", async () => {
    const api = await world.newClient();
    const broker = await serve((_request, _body, response) => response.end(JSON.stringify({ ...DONE, orderId: '1' })));
    const login = { type: 'metatrader', baseUrl: broker.url, accountId: newKey(), token: newKey() };
    const register = () => api.post('/v1/accounts', { name: 'own', venue: login });
    const trade = () => api.post(`/users/current/accounts/${login.accountId}/trade`, { ...BUY, clientId: 'a_b_c' });
    expect((await trade()).status).toBe(404);
    await register();
    const first = (await trade()).body;
    await api.call('DELETE', `/users/current/accounts/${login.accountId}`);
    await register();
    expect([first, (await trade()).body]).toMatchObject([DONE, { operationId: first.operationId }]);
    await broker.close();
  });

  test('a rejection and an unknown are 200s whose codes say so, and what could not be sent is never sent', async () => {
    const desk = await world.wiredDesk();
    const { trade } = terminal(desk);
    expect(await trade({ ...BUY, symbol: 'NOSUCH' })).toMatchObject({ numericCode: 10013, outcome: 'rejected' });

    await desk.link.down();
    const unsent = await trade(BUY);
    expect(unsent).toMatchObject({ numericCode: 10006, outcome: 'rejected' });
    await desk.link.up();
    await world.invoke('Worker', { task: 'route', operationId: unsent.operationId, generation: 0 });

    const restore = goDark(desk);
    expect(await trade({ ...BUY, clientId: 'a_b_dark' })).toMatchObject({ numericCode: 10012, outcome: 'unknown' });
    expect(await trade(BUY)).toMatchObject({ error: 'ConflictError', code: 'unresolved_duplicate' });
    restore();
    expect(await trade({ ...BUY, clientId: 'a_b_dark' })).toMatchObject({ ...DONE, positionId: expect.any(String) });
    expect((await desk.book()).held).toBe(1);
  });

  test("errors have MetaApi's form, and a key from /v1 is a conflict here", async () => {
    const desk = await world.wiredDesk();
    const { trade } = terminal(desk);
    const invalid = {
      id: 400,
      error: 'ValidationError',
      code: 'validation_failed',
      details: [{ parameter: 'volume' }],
    };
    expect(await trade({ actionType: 'POSITION_CLOSE_ID', positionId: '1', volume: 0.1 })).toMatchObject(invalid);
    expect(await trade({ ...BUY, volume: null })).toMatchObject(invalid);

    const key = newKey();
    await desk.place({ symbol: 'EURUSD', side: 'buy', quantity: '1' }, { key });
    const twin = await world.post(`/mt5/${desk.id}/trade`, { ...BUY, stopLoss: 0, comment: '' }, { key });
    expect(twin.body).toMatchObject({ error: 'ConflictError', fields: ['route'] });
    expect((await trade({ ...BUY, slippage: 1e17 })).details).toMatchObject([{ parameter: 'slippage' }]);
    expect(await trade({ ...BUY, clientId: '😀'.repeat(255) })).toMatchObject(DONE);
  });
}
