import type { LocalStack } from '../lib/local/local-stack.ts';
import { rounded } from './contender.ts';
import { type Answer, newAccount, request } from './rig.ts';

const REPEATS = 15;
const MARKET = { symbol: 'EURUSD', side: 'buy', quantity: 2 };
const RESTING = { ...MARKET, type: 'limit', limitPrice: 1.05 };

/** Each trading route over HTTP, from request to settled answer, with the paper venue's own work included. */
export async function timeRoutes(stack: LocalStack): Promise<Record<string, { medianMs: number }>> {
  const timings: Record<string, { medianMs: number }> = {};
  const post = (path: string, body: object): Promise<Answer> => request(stack, 'POST', path, body);

  /** `prepare` sets the scene on a new account, untimed, and gives what is to be timed. */
  async function time(
    name: string,
    repeats: number,
    prepare: (account: string, accountId: string) => Promise<() => Promise<unknown>>,
  ): Promise<void> {
    const timesMs: number[] = [];
    for (let repeat = 0; repeat < repeats; repeat++) {
      const accountId = await newAccount(stack);
      const action = await prepare(`/v1/accounts/${accountId}`, accountId);
      const startMs = performance.now();
      await action();
      timesMs.push(performance.now() - startMs);
    }
    timings[name] = { medianMs: rounded(timesMs.sort((left, right) => left - right)[repeats >> 1] ?? Number.NaN) };
  }
  const onOrder = (
    name: string,
    terms: object,
    act: (order: Answer['order'], account: string) => Promise<unknown>,
  ): Promise<void> =>
    time(name, REPEATS, async (account) => {
      const { order } = await post(`${account}/orders`, terms);
      return () => act(order, account);
    });
  const basket = (accountId: string, size: number, terms: object): Promise<Answer> =>
    post('/v1/batches', { orders: Array(size).fill({ accountId, ...terms }) });

  await onOrder('place', MARKET, (_order, account) => post(`${account}/orders`, MARKET));
  await time(
    'place, MetaTrader-style',
    REPEATS,
    async (_account, id) => () =>
      post(`/mt5/${id}/trade`, { actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 2 }),
  );
  await onOrder('cancel', RESTING, ({ id }) => post(`/v1/orders/${id}/cancel`, {}));
  await onOrder('amend', RESTING, ({ id }) => request(stack, 'PATCH', `/v1/orders/${id}`, { limitPrice: 1.04 }));
  await onOrder('replace', RESTING, ({ id }) => post(`/v1/orders/${id}/replace`, { limitPrice: 1.04 }));
  await onOrder('close', MARKET, ({ positionId }, account) => post(`${account}/positions/${positionId}/close`, {}));
  for (const [size, repeats] of [
    [20, 3],
    [200, 1],
  ] as const) {
    await time(`batch of ${size}`, repeats, async (_account, id) => () => basket(id, size, MARKET));
    for (const [route, terms] of [
      ['cancel-all', RESTING],
      ['liquidate', MARKET],
    ] as const) {
      await time(`${route} of ${size}`, repeats, async (account, id) => {
        await basket(id, size, terms);
        return () => post(`${account}/${route}`, {});
      });
    }
  }
  return timings;
}
