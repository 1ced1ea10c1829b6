import { expect, test } from 'vitest';
import { alpacaBroker } from '../../verify/brokers/alpaca.ts';
import { inProcessStack } from '../support/in-process-stack.ts';

async function holding(order) {
  const stack = await inProcessStack();
  const desk = await stack.open(alpacaBroker({ nowMs: stack.clock.nowMs }));
  const placed = await desk.place({ side: 'buy', quantity: '2', ...order });
  return { ...desk, order: await desk.read(placed.body.order), held: () => desk.broker.ledger().positions };
}
const ETH = { symbol: 'ETH/BTC', timeInForce: 'gtc' };

test("a coin that was bought with another coin is closed by its order's positionId, less its fee", async () => {
  const { order, close, held, broker } = await holding(ETH);
  expect((await close(order.positionId)).body.outcome).toBe('applied');
  expect([order.positionId, held()]).toEqual(['ETHUSD', []]);
  expect(broker.orders[1]).toMatchObject({ symbol: 'ETH/USD', qty: '1.995', time_in_force: 'gtc' });
});

test.for(['ETHBTC', 'ethusd', 'EthUsdt'])('a coin is closed by the name %s', async (name) => {
  const { close, held } = await holding(ETH);
  expect([(await close(name)).body.outcome, held()]).toEqual(['applied', []]);
});

test('every name for a coin finds its position and its fills, and no other', async () => {
  const { place, list } = await holding(ETH);
  await place({ symbol: 'BTC/USD', side: 'buy', quantity: '1', timeInForce: 'gtc' });
  for (const name of ['ETH/BTC', 'ETHBTC', 'ETH/USD', 'ETHUSD', 'eth/btc']) {
    const query = `?symbol=${encodeURIComponent(name)}`;
    expect((await list(`positions${query}`)).items).toMatchObject([{ id: 'ETHUSD' }]);
    expect((await list(`executions${query}`)).items).toMatchObject([{ symbol: 'ETH/BTC', positionId: 'ETHUSD' }]);
  }
});

test('a share whose ticker ends in BTC is not taken for a coin, in any letter case', async () => {
  const { order, close, held, broker } = await holding({ symbol: 'GBTC' });
  expect([order.positionId, (await close('gbtc')).body.outcome, held()]).toEqual(['GBTC', 'applied', []]);
  expect(broker.orders[1]).toMatchObject({ time_in_force: 'day', position_intent: 'sell_to_close' });
});
