import { expect, test } from 'vitest';
import { alpacaBroker } from '../../verify/brokers/alpaca.ts';
import { inProcessStack } from '../support/in-process-stack.ts';

const RESTING = { symbol: 'AAPL', side: 'buy', quantity: '10', type: 'limit', limitPrice: '1', timeInForce: 'gtc' };
const BRACKET = { symbol: 'AAPL', side: 'buy', quantity: '10', stopLoss: '0.5', takeProfit: '2', timeInForce: 'gtc' };

async function placed(terms, habits = {}) {
  const stack = await inProcessStack();
  const desk = await stack.open(alpacaBroker({ nowMs: stack.clock.nowMs, ...habits }));
  const { order } = (await desk.place(terms)).body;
  const move = async (changes) => (await desk.amend(order, changes)).body;
  return { ...desk, stack, order, move, atBroker: () => desk.broker.ledger().orders[0] };
}

test.for([
  ['stopLoss', 'first', BRACKET],
  ['stopLoss', 'latest', BRACKET],
  ['stopLoss', 'all', BRACKET],
  ['limitPrice', 'first', { ...BRACKET, ...RESTING, limitPrice: '0.55' }],
])(
  'the 45th move of %s costs what the 2nd did, where a parent lists %s of its legs',
  async ([level, legsListed, terms]) => {
    const { move, link, atBroker, read, order } = await placed(terms, { legsListed });
    const costs = [];
    for (let step = 1; step <= 45; step++) {
      link.reads.length = 0;
      expect((await move({ [level]: String((600 + step) / 1_000) })).outcome, `move ${step}`).toBe('applied');
      costs.push(link.reads.length);
    }
    expect([atBroker()[level], (await read(order))[level]]).toEqual([0.645, '0.645']);
    expect(costs.at(-1)).toBe(costs[1]);
  },
);

test.for([
  ['limitPrice', RESTING],
  ['stopLoss', BRACKET],
])('a move of %s whose new order is rejected is rejected at once, and the next goes', async ([level, terms]) => {
  const { move, broker, atBroker, read, order } = await placed(terms);
  broker.nextPatch('rejected');
  expect(await move({ [level]: '0.8' })).toMatchObject({ outcome: 'rejected', reason: 'venue_refused' });
  expect((await read(order))[level]).toBe(terms[level]);
  expect([(await move({ [level]: '0.9' })).outcome, atBroker()[level]]).toEqual(['applied', 0.9]);
});

test.for([0, 5_000])('a 422 for an amendment that is carried out %i ms later ends applied', async (confirmAfterMs) => {
  const { move, broker, stack, atBroker } = await placed(BRACKET, { confirmAfterMs });
  broker.nextPatch('refused_yet_replaced');
  const { operationId, outcome } = await move({ stopLoss: '0.8' });
  expect(outcome).toBe(confirmAfterMs ? 'unknown' : 'applied');
  await stack.run(20_000);
  expect([(await stack.get(`/v1/operations/${operationId}`)).body.outcome, atBroker().stopLoss]).toEqual([
    'applied',
    0.8,
  ]);
});

test('a 422 for an amendment that changes nothing at the broker is rejected at once', async () => {
  const { move, link } = await placed(BRACKET);
  link.intercept = async ({ write, response }) =>
    write && response.writeHead(422).end('{"code":42210000,"message":"stop price must be below the market"}');
  expect(await move({ stopLoss: '1.5' })).toMatchObject({ outcome: 'rejected', reason: 'venue_refused' });
});

test.for(['replaced', 'replaced_by_winner'])(
  'a take-profit that loses, and ends %s, is canceled',
  async (losingLeg) => {
    const { broker, read, order } = await placed(BRACKET, { losingLeg });
    broker.movePrice('0.4');
    expect((await read(order)).legs).toMatchObject([
      { role: 'take_profit', status: 'canceled', price: '2' },
      { role: 'stop_loss', status: 'filled', price: '0.5' },
    ]);
  },
);

test('an ORDER_MODIFY that restates the other levels moves the stop, and one that moves two orders moves none', async () => {
  const { trade, order, atBroker } = await placed({ ...BRACKET, ...RESTING });
  const modify = { actionType: 'ORDER_MODIFY', orderId: order.venueOrderId, openPrice: 1, takeProfit: 2 };
  expect((await trade({ ...modify, stopLoss: 0.8 })).body.outcome).toBe('applied');
  expect((await trade({ ...modify, stopLoss: 0.85, openPrice: 0.9 })).body.outcome).toBe('rejected');
  expect(atBroker()).toMatchObject({ limitPrice: 1, stopLoss: 0.8, takeProfit: 2 });
});
