import { expect, onTestFinished, test } from 'vitest';
import { requireAccount } from '../../lambdas/accounts/account.ts';
import { endpointsOf } from '../../lambdas/accounts/connection.ts';
import { claimedCaller } from '../../lambdas/accounts/credentials/api-key.ts';
import { exchange } from '../../lambdas/platform/http-exchange.ts';
import { alpaca } from '../../lambdas/venues/alpaca/alpaca.ts';
import { alpacaBroker } from '../../verify/brokers/alpaca.ts';
import { MINUTE, trader } from '../promises/exits.ts';
import { openLink } from '../support/link.ts';

const SHARES = { symbol: 'AAPL', side: 'buy', type: 'market', quantity: '10', timeInForce: 'day' };
const RESTING = { ...SHARES, type: 'limit', limitPrice: '1' };
const BRACKET = { ...SHARES, stopLoss: '0.5', takeProfit: '2' };
const REF = 'oo_the_order';

/** The adapter alone, with one order placed. Each request takes ten seconds of the broker's time. */
async function withOrder(terms, habits = {}) {
  const clock = { ms: Date.UTC(2026, 0, 5, 15), nowMs: () => clock.ms };
  const broker = alpacaBroker({ nowMs: clock.nowMs, ...habits });
  const link = await openLink((request) => {
    clock.ms += 10_000;
    return broker.answer(request);
  });
  onTestFinished(link.down);
  const venue = alpaca.connect(
    { baseUrl: link.url, secrets: broker.login, timeoutMs: 4_000 },
    { transport: exchange, clock },
  );
  let refs = 0;
  const send = (command, ref = `oo_${++refs}`) => venue.send(ref, command, Infinity);
  const look = async (wanted = { ref: REF, terms }) =>
    (await venue.lookUp([{ sinceMs: 0, ...wanted }], Infinity))[0].report;
  const { report } = await send({ kind: 'place', terms }, REF);
  /** Amends an order behind the adapter's back, and gives its new id. */
  function patch(id, changes) {
    clock.ms += 10_000;
    const question = {
      method: 'PATCH',
      path: `/v2/orders/${id}`,
      headers: broker.headers(),
      body: JSON.stringify(changes),
    };
    return JSON.parse(broker.answer(question).body).id;
  }
  async function counted(read) {
    link.reads.length = 0;
    return [await read(), link.reads.length];
  }
  const stopId = report.legs?.find(({ role }) => role === 'stop_loss').venueOrderId;
  return { broker, link, venue, clock, send, look, patch, counted, id: report.venueOrderId, stopId };
}

test.for(['first', 'latest', 'all'])(
  'a stop that was moved 100 times elsewhere is found in a few reads, where a parent lists %s of its legs',
  async (legsListed) => {
    const { patch, look, counted, venue, stopId } = await withOrder(BRACKET, { legsListed });
    let latest = stopId;
    for (let step = 1; step <= 100; step++) latest = patch(latest, { stop_price: String((500 + step) / 1_000) });

    const [report, cost] = await counted(look);
    const [byOldTicket, ticketCost] = await counted(() => look({ venueOrderId: stopId }));
    const [refs, refsCost] = await counted(() => venue.refsOf(latest, Infinity));
    expect([report.terms.stopLoss, report.changing, refs.value]).toEqual(['0.6', undefined, [REF]]);
    expect(byOldTicket).toMatchObject({ status: 'acknowledged', venueOrderId: latest });
    expect(Math.max(cost, ticketCost, refsCost)).toBeLessThan(7);
  },
);

test('an order is changing only while an amendment is under way, by either of its tickets', async () => {
  const { broker, patch, look, venue, id } = await withOrder(RESTING, { manual: true });
  broker.nextPatch('rejected');
  const made = patch(id, { limit_price: '0.9', client_order_id: 'oo_amendment' });
  const state = async () => (await venue.amendment('oo_amendment', Infinity)).value.state;
  expect(await look({ venueOrderId: made })).toMatchObject({ venueOrderId: id, changing: true });
  expect([await state(), (await venue.openOrders(Infinity)).value]).toMatchObject(['pending', [{ venueOrderId: id }]]);
  broker.confirm();
  expect(await look({ venueOrderId: made })).toMatchObject({
    status: 'acknowledged',
    venueOrderId: id,
    changing: undefined,
  });
  expect(await state()).toBe('rejected');
});

test('an amendment has failed once its order has filled, though its new order is still pending', async () => {
  const { broker, patch, venue, id } = await withOrder(RESTING, { manual: true });
  patch(id, { limit_price: '0.9', client_order_id: 'oo_amendment' });
  broker.movePrice('1');
  expect((await venue.amendment('oo_amendment', Infinity)).value.state).toBe('rejected');
});

const MID_CHANGE = {
  'a cancel under way': ({ send, id }) => send({ kind: 'cancel', venueOrderId: id }),
  'an amendment under way': ({ patch, id }) => patch(id, { limit_price: '0.9' }),
  'an amendment just made': ({ patch, id, broker }) => patch(id, { limit_price: '0.9' }) && broker.confirm(),
};
const saysLittle = async ({ write, response }) =>
  write && response.writeHead(422).end('{"code":42210000,"message":"order is not cancelable"}');

test.for(Object.keys(MID_CHANGE))('a cancel that meets %s is worth repeating, however it is refused', async (cause) => {
  const desk = await withOrder(RESTING, { manual: true });
  await MID_CHANGE[cause](desk);
  const cancel = () => desk.send({ kind: 'cancel', venueOrderId: desk.id });
  expect(await cancel()).toMatchObject({ kind: 'refused', temporary: true });
  desk.link.intercept = saysLittle;
  expect(await cancel()).toMatchObject({ kind: 'refused', temporary: true });
});

test('a cancel of a filled order is refused for good', async () => {
  const { send, id } = await withOrder(SHARES);
  const { kind, temporary } = await send({ kind: 'cancel', venueOrderId: id });
  expect([kind, temporary]).toEqual(['refused', undefined]);
});

test.for([
  ['0.9', 'accepted'],
  ['0.8', 'refused'],
])('after a 422 for a move to 0.9, a successor at %s without our ref means %s', async ([limit_price, kind]) => {
  const { send, look, patch, id } = await withOrder(RESTING);
  const current = await look();
  patch(id, { limit_price });
  expect((await send({ kind: 'amend', current, changes: { limitPrice: '0.9' } })).kind).toBe(kind);
});

test('a 422 for an amendment proves nothing while the order cannot be read', async () => {
  const { send, look, link } = await withOrder(RESTING);
  const current = await look();
  link.intercept = async (request) => (await saysLittle(request)) || request.response.writeHead(503).end();
  expect((await send({ kind: 'amend', current, changes: { limitPrice: '0.9' } })).kind).toBe('unclear');
});

test.for(['replaced', 'replaced_by_winner'])(
  'by its own ticket, a leg that ended %s is canceled',
  async (losingLeg) => {
    const { broker, look } = await withOrder(BRACKET, { losingLeg });
    broker.movePrice('0.4');
    expect(await look({ venueOrderId: broker.orders[1].id })).toMatchObject({
      status: 'canceled',
      filledQuantity: '0',
    });
  },
);

test.for(['canceled', 'rejected', 'expired'])(
  'an order that waits for the market and ends %s is reported so',
  async (status) => {
    const { broker, look } = await withOrder(SHARES, { marketOpen: false });
    broker.endOrder(REF, status);
    expect(await look()).toMatchObject({ status, filledQuantity: '0' });
  },
);

test("a filled bracket's held stop is an open order, and a resting bracket's legs are not", async () => {
  const { send, venue, broker, stopId } = await withOrder(BRACKET);
  const resting = await send({ kind: 'place', terms: { ...BRACKET, ...RESTING } });
  expect((await venue.openOrders(Infinity)).value).toMatchObject([
    { venueOrderId: broker.orders[1].id, side: 'sell' },
    { venueOrderId: resting.report.venueOrderId, side: 'buy' },
    { venueOrderId: stopId, side: 'sell' },
  ]);
});

test.for([
  ['AAPL', SHARES],
  ['ETHUSD', { ...SHARES, symbol: 'ETH/USD', timeInForce: 'gtc' }],
])(
  'a close of %s does not read a position that it is given, and opens none if that has gone',
  async ([positionId, terms]) => {
    const { venue, send, counted, broker } = await withOrder(terms);
    const close = { kind: 'close', positionId, position: (await venue.position(positionId, Infinity)).value };
    expect(await counted(() => send(close))).toMatchObject([{ kind: 'accepted' }, 0]);
    expect([await send(close), broker.ledger().positions]).toMatchObject([{ kind: 'refused', missing: true }, []]);
  },
);

test.for([
  { kind: 'place', terms: SHARES },
  { kind: 'close', positionId: 'AAPL' },
])('after a 429, a $kind waits for X-RateLimit-Reset', async (command) => {
  const { stack, broker, desk } = await trader('alpaca', { broker: { requestsPerMinute: 10 } });
  stack.skip(2 * MINUTE - (stack.clock.ms % MINUTE));
  while (broker.state.throttled === 0) broker.answer({ method: 'GET', path: '/v2/account', headers: broker.headers() });
  stack.skip(10_000);

  const context = stack.invocation();
  const [venue] = endpointsOf(context, await requireAccount(context, claimedCaller(stack.apiKey).orgId, desk.id));
  expect(await venue.send(REF, command, Infinity)).toMatchObject({ kind: 'not_sent', retryAfterMs: 50_000 });
});
