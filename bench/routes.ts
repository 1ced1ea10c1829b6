import { concurrently } from '../lambdas/platform/concurrently.ts';
import { type Answer, newAccount, type Rig, request } from './rig.ts';
import { type Timings, timer } from './timer.ts';

const MARKET = { symbol: 'EURUSD', side: 'buy', quantity: 2 };
const RESTING = { ...MARKET, type: 'limit', limitPrice: 1.05 };
const USUAL = 20;

/** Each family of routes over HTTP, from request to settled answer, with the paper venue's own work included. */
export async function timeRoutes({ stack }: Rig): Promise<Timings> {
  const { timings, time, timeAtSizes } = timer(() => newAccount(stack));
  const post = (path: string, body: object = {}): Promise<Answer> => request(stack, 'POST', path, body);
  const get = (path: string): Promise<Answer> => request(stack, 'GET', path);
  const basket = (accountId: string, size: number, terms: object): Promise<Answer> =>
    post('/v1/batches', { orders: Array(size).fill({ accountId, ...terms }) });
  const onOrder = (
    name: string,
    terms: object,
    act: (order: Answer['order'], accountId: string) => Promise<unknown>,
  ): Promise<void> =>
    time(name, async (id) => {
      const { order } = await post(`/v1/accounts/${id}/orders`, terms);
      return () => act(order, id);
    });

  await onOrder('place', MARKET, (_order, id) => post(`/v1/accounts/${id}/orders`, MARKET));
  await time(
    'place, MetaTrader-style',
    async (id) => () => post(`/mt5/${id}/trade`, { actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 2 }),
  );
  await onOrder('cancel', RESTING, ({ id }) => post(`/v1/orders/${id}/cancel`));
  await onOrder('amend', RESTING, ({ id }) => request(stack, 'PATCH', `/v1/orders/${id}`, { limitPrice: 1.04 }));
  await onOrder('replace', RESTING, ({ id }) => post(`/v1/orders/${id}/replace`, { limitPrice: 1.04 }));
  await onOrder('close', MARKET, ({ positionId }, id) => post(`/v1/accounts/${id}/positions/${positionId}/close`));
  await onOrder('read an order', MARKET, ({ id }) => get(`/v1/orders/${id}`));
  await onOrder('trace, on one account', MARKET, ({ id }, accountId) =>
    get(`/v1/trace?id=${id}&accountId=${accountId}`),
  );
  await time('void', async (id) => () => post('/v1/idempotency-keys/void', { key: id }));
  await time('register an account', async () => () => newAccount(stack));
  await time('undeploy', async (id) => () => post(`/users/current/accounts/${id}/undeploy`));
  await time('mint a key', async () => () => post('/v1/agent-keys'));

  await timeAtSizes('batch, orders', USUAL, async (id, size) => () => basket(id, size, MARKET));
  const afterBasket = (
    name: string,
    terms: object,
    act: (accountId: string, batch: Answer, size: number) => Promise<unknown>,
  ): Promise<void> =>
    timeAtSizes(name, USUAL, async (id, size) => {
      const batch = await basket(id, size, terms);
      return () => act(id, batch, size);
    });
  await afterBasket('cancel-all, orders', RESTING, (id) => post(`/v1/accounts/${id}/cancel-all`));
  await afterBasket('liquidate, positions', MARKET, (id) => post(`/v1/accounts/${id}/liquidate`));
  await afterBasket('read a batch, legs', MARKET, (_id, batch) => get(`/v1/batches/${batch.id}`));
  for (const list of ['orders', 'positions', 'executions'])
    await afterBasket(`list ${list}`, MARKET, (id, _batch, size) => get(`/v1/accounts/${id}/${list}?limit=${size}`));
  await afterBasket("an account's audit, legs", MARKET, (id) => get(`/users/current/accounts/${id}/audit`));

  // These look at every account that the key can reach.
  for (const [name, path] of [
    ['list operations, accounts', '/v1/operations'],
    ['list unknowns, accounts', '/v1/operations?outcome=unknown'],
    ['trace by key, accounts', '/v1/trace?id=signal'],
  ] as const) {
    await timeAtSizes(name, 10, async (_id, size) => {
      const accountIds = await concurrently(Array(size).keys(), 4, () => newAccount(stack));
      const { key: apiKey } = await post('/v1/readonly-keys', { accountIds });
      return () => request({ ...stack, apiKey }, 'GET', path);
    });
  }
  return timings;
}
