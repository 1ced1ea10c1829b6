import { describe, expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../lambdas/platform/clock.ts';
import { exchange } from '../../lambdas/platform/http-exchange.ts';
import { metatrader } from '../../lambdas/venues/metatrader/metatrader.ts';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { serve } from '../support/helpers.ts';
import { openLink } from '../support/link.ts';

const REF = 'oo_aaaaaaaaaaaa_bbbbbbbbbb';
const terms = { symbol: 'EURUSD', side: 'buy', type: 'market', quantity: '0.3', timeInForce: 'day' };
const HOUR_MS = 3_600_000;

async function venueAnswering(answer) {
  const paths = [];
  const server = await serve(({ url }, body, response) => {
    paths.push(url);
    response.end(JSON.stringify(answer(new URL(url, 'http://127.0.0.1'), body)));
  });
  onTestFinished(server.close);
  const connection = { baseUrl: server.url, accountId: 'a', secrets: { token: 't' }, timeoutMs: 9_000 };
  return { paths, venue: metatrader.connect(connection, { transport: exchange, clock: systemClock }) };
}

describe('return codes', () => {
  const span = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
  const REJECTED = [
    ...[
      10004,
      10006,
      10007,
      ...span(10013, 10022),
      10024,
      10026,
      10027,
      10029,
      10030,
      ...span(10032, 10035),
      10038,
      ...span(10040, 10046),
    ],
    ...[...span(3, 5), ...span(7, 9), 64, 65, ...span(129, 138), 140, 141, 144, 145, ...span(147, 150)],
    ...[-9, -8, -6, -5, -4, 4753, 4754],
  ];
  const ALWAYS = { refused: REJECTED, not_sent: [-10] };

  test.for([
    [{ kind: 'place', terms }, { accepted: [0, 10009, 10010] }],
    [
      { kind: 'close', positionId: '1' },
      { accepted: [0, 10009, 10010], no_change: [10025, 10036] },
    ],
    [
      { kind: 'amend', current: {}, changes: {} },
      { accepted: [0, 10009], no_change: [1, 10025] },
    ],
    [
      { kind: 'cancel', venueOrderId: '1' },
      { accepted: [0, 10009], no_change: [10025] },
    ],
  ])('of %j map as listed, and every other one is unknown', async ([command, particular]) => {
    let numericCode = 0;
    const { venue } = await venueAnswering(() => ({ numericCode, orderId: 1 }));
    const byKind = {};
    for (numericCode of [...span(-20, 160), ...span(4750, 4760), ...span(10000, 10050), 99_999]) {
      const { kind } = await venue.send(REF, command, Date.now() + 9_000);
      if (kind !== 'unclear') byKind[kind] = [...(byKind[kind] ?? []), numericCode];
    }
    const expected = Object.entries({ ...ALWAYS, ...particular }).map(([kind, codes]) => [
      kind,
      codes.toSorted((a, b) => a - b),
    ]);
    expect(byKind).toEqual(Object.fromEntries(expected));
  });

  test.for([
    [10009, { status: 'filled', filledQuantity: '0.3' }],
    [10010, { status: 'partially_filled' }],
  ])('%i on a market order claims no more than it says', async ([numericCode, report]) => {
    const { venue } = await venueAnswering(() => ({ numericCode, orderId: 5 }));
    expect((await venue.send(REF, { kind: 'place', terms }, Date.now() + 9_000)).report).toEqual({
      ...report,
      venueOrderId: '5',
    });
  });
});

describe('a lookup', () => {
  const now = () => new Date().toISOString();
  const order = (fields) => ({
    id: '7',
    type: 'ORDER_TYPE_BUY',
    state: 'ORDER_STATE_FILLED',
    clientId: REF,
    volume: 0.3,
    currentVolume: 0,
    time: now(),
    ...fields,
  });
  const deal = (fields) => ({
    id: '8',
    type: 'DEAL_TYPE_BUY',
    entryType: 'DEAL_ENTRY_IN',
    clientId: REF,
    orderId: '7',
    positionId: '7',
    volume: 0.3,
    price: 1.1,
    time: now(),
    ...fields,
  });
  const others = (count, fields) =>
    Array.from({ length: count }, (_, index) => order({ id: `9${index}`, orderId: 'x', clientId: 'a_b_c', ...fields }));

  async function lookUp(lists, wanted = {}) {
    const { venue, paths } = await venueAnswering(({ pathname, searchParams }) => {
      const [name, by, start = '', end = '9'] = pathname.split('/').slice(5);
      if (by === 'ticket') return (lists[name] ?? []).filter(({ id }) => id === start);
      const offset = Number(searchParams.get('offset'));
      const rows = (lists[name] ?? []).filter(({ time }) => time >= start && time < end);
      return rows.slice(offset, offset + Number(searchParams.get('limit') ?? rows.length));
    });
    const [sighting] = await venue.lookUp([{ ref: REF, terms, sinceMs: Date.now(), ...wanted }], Date.now() + 60_000);
    return { ...sighting, lists: paths.map((path) => path.split('/')[5]) };
  }

  test('reads orders, then positions, then history, to prove absence', async () => {
    expect(await lookUp({})).toEqual({
      kind: 'absent',
      lists: ['orders', 'positions', ...Array(2).fill(['history-orders', 'history-deals']).flat()],
    });
  });

  test("a position whose ref ends in its ticket leaves the order in doubt, unless another order's deal opened it", async () => {
    const positions = [order({ type: 'POSITION_TYPE_BUY', clientId: 'oo_aaaaaaaaaaaa_7' })];
    expect((await lookUp({ positions })).kind).toBe('undecided');
    const sibling = deal({ clientId: 'oo_aaaaaaaaaaaa_cccccccccc' });
    expect((await lookUp({ positions, 'history-deals': [sibling] })).kind).toBe('absent');
  });

  test('for an amendment asks the terminal for its levels afresh', async () => {
    const { venue, paths } = await venueAnswering(() => []);
    await venue.lookUp([{ ref: REF, terms, sinceMs: Date.now(), withLegs: true }], Date.now() + 9_000);
    expect(paths[1]).toMatch(/positions\?refreshTerminalState=true$/);
  });

  test("for a recovery does not take a stop-loss's fill for an order", async () => {
    const exit = order({ id: '5123456789', clientId: 'oo_aaaaaaaaaaaa_5123456789' });
    const { venue } = await venueAnswering(() => [order(), exit]);
    expect((await venue.pastOrders(Date.now(), Date.now() + 9_000)).value.map(({ ref }) => ref)).toEqual([REF]);
  });

  test('pages through history, and stops where it finds the order', async () => {
    const history = (row) => [...others(2_500), row, ...others(2_000)];
    const { report, lists } = await lookUp({ 'history-orders': history(order()), 'history-deals': history(deal()) });
    expect([report, lists.length]).toMatchObject([{ status: 'filled', averagePrice: '1.1' }, 2 + 3 + 3]);
  });

  test('proves nothing when history has no end', async () => {
    const page = Array(1_000).fill({});
    const { venue } = await venueAnswering(() => page);
    expect(await venue.lookUp([{ ref: REF, terms, sinceMs: Date.now() }], Date.now() + 80_000)).toMatchObject([
      { kind: 'failed', message: expect.stringContaining('pages') },
    ]);
  });

  test("finds an order although the broker's clock is two hours slow", async () => {
    const time = new Date(Date.now() - 2 * HOUR_MS).toISOString();
    expect((await lookUp({ 'history-orders': [order({ time })] })).report.status).toBe('filled');
  });

  test('of an old working order that has just filled does not read the history in between', async () => {
    const older = others(5_000, { time: new Date(Date.now() - HOUR_MS).toISOString() });
    const wanted = { sinceMs: Date.now() - 24 * HOUR_MS, venueOrderId: '7', known: { status: 'acknowledged' } };
    const { report, lists } = await lookUp(
      { 'history-orders': [...older, order({ doneTime: now() })], 'history-deals': [...older, deal()] },
      wanted,
    );
    expect([report.status, lists]).toEqual(['filled', ['orders', 'history-orders', 'history-deals']]);
  });

  test('searches by time for an order that its ticket does not find', async () => {
    const wanted = { venueOrderId: '6', known: { status: 'acknowledged' } };
    const { report, lists } = await lookUp({ 'history-orders': [order()], 'history-deals': [deal()] }, wanted);
    expect([report.status, lists]).toEqual(['filled', ['orders', 'history-orders', 'history-orders', 'history-deals']]);
  });

  test.for([
    [
      'only a position, whose size is no fill',
      { positions: [order({ type: 'POSITION_TYPE_BUY', volume: 9 })] },
      { status: 'acknowledged', positionId: '7' },
    ],
    [
      'only deals, as on MT4',
      { 'history-deals': [deal({ volume: 0.1 }), deal({ id: '9', volume: 0.30000000000000004 - 0.1, price: 1.4 })] },
      { status: 'filled', averagePrice: '1.3' },
    ],
    [
      'a canceled record with no volume left, by its deals',
      { 'history-orders': [order({ state: 'ORDER_STATE_CANCELED' })], 'history-deals': [deal({ volume: 0.1 })] },
      { status: 'canceled', filledQuantity: '0.1' },
    ],
    [
      'such a record with a position and no deal yet',
      { 'history-orders': [order({ state: 'ORDER_STATE_CANCELED' })], positions: [order()] },
      { status: 'acknowledged' },
    ],
    [
      'a record that the broker rejected',
      { 'history-orders': [order({ state: 'ORDER_STATE_REJECTED', currentVolume: 0.3 })] },
      { status: 'rejected' },
    ],
    [
      'a market order canceled unfilled',
      { 'history-orders': [order({ state: 'ORDER_STATE_CANCELED', currentVolume: 0.3 })] },
      { status: 'rejected' },
    ],
    [
      'a closing deal with the same clientId',
      { 'history-orders': [order()], 'history-deals': [deal(), deal({ id: '9', type: 'DEAL_TYPE_SELL', price: 2 })] },
      { filledQuantity: '0.3', averagePrice: '1.1' },
    ],
  ])('reads %s', async ([, lists, report]) => {
    expect((await lookUp(lists)).report).toMatchObject(report);
  });

  test.for([
    ['an order that has only started', { orders: [order({ state: 'ORDER_STATE_STARTED' })] }, {}],
    ['a state that is new to us', { 'history-orders': [order({ state: 'ORDER_STATE_NOVEL' })] }, {}],
    [
      'a canceled record that leaves out a known fill',
      { 'history-orders': [order({ state: 'ORDER_STATE_CANCELED' })] },
      { known: { status: 'partially_filled', filledQuantity: '0.1' } },
    ],
    ['a close that has no deal', { 'history-orders': [order()] }, { closes: '7', terms: {} }],
    [
      'an MT4 close that bears no ref',
      { 'history-deals': [deal({ clientId: undefined, platform: 'mt4', entryType: 'DEAL_ENTRY_OUT' })] },
      { closes: '7', terms: {} },
    ],
  ])('leaves %s undecided', async ([, lists, wanted]) => {
    expect((await lookUp(lists, wanted)).kind).toBe('undecided');
  });
});

describe('an execution', () => {
  const DEAL = { id: '8', type: 'DEAL_TYPE_SELL', volume: 1, price: 1.1, time: '2027-01-04T00:00:00.000Z' };
  const executionsAt = async (venue) =>
    (await venue.executions({ fromMs: 0, toMs: Date.now() + HOUR_MS, limit: 10 }, Date.now() + 9_000)).value.items;

  test.for([
    ['hedging', 1.08, { cause: 'stop_loss', profit: '-980' }],
    ['netting', 1.09, { cause: 'take_profit', profit: '1020' }],
    ['mt4', 1.08, { cause: 'stop_loss', profit: '-980' }],
  ])('on a %s account has its fees, and at %f its cause and its profit', async ([platform, price, exit]) => {
    const broker = metaTraderBroker({ platform });
    broker.actOutside({ actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 2, stopLoss: 1.08, takeProfit: 1.09 });
    broker.movePrice(price);
    const link = await openLink(broker.answer);
    onTestFinished(link.down);
    const { accountId, token } = broker.login;
    const connection = { baseUrl: link.url, accountId, secrets: { token }, timeoutMs: 9_000 };
    const venue = metatrader.connect(connection, { transport: exchange, clock: systemClock });
    expect(await executionsAt(venue)).toMatchObject([
      { side: 'buy', commission: '-7', swap: '0', profit: '0', isExit: false, cause: undefined },
      { side: 'sell', commission: '-7', swap: '-1.6', isExit: true, ...exit },
    ]);
  });

  test.for([
    [{ reason: 'DEAL_REASON_SO' }, { cause: 'stop_out' }],
    [{ reason: 'DEAL_REASON_MOBILE' }, { cause: undefined }],
    [{ entryType: 'DEAL_ENTRY_INOUT' }, { isExit: true }],
    [{ type: 'DEAL_TYPE_SELL_CANCELED' }, { side: 'sell', busted: true }],
    [{}, { commission: undefined, isExit: undefined, busted: undefined }],
  ])('from a deal with %j has %j', async ([fields, execution]) => {
    const { venue } = await venueAnswering(() => [{ ...DEAL, ...fields }]);
    expect(await executionsAt(venue)).toMatchObject([execution]);
  });
});

test('a level that a double would round is refused, not sent', () => {
  const venue = metatrader.connect({ secrets: {} }, {});
  expect(venue.unsupported({ kind: 'place', terms: { ...terms, quantity: '0.1234567890123456' } })).toMatchObject([
    { field: 'quantity' },
  ]);
});
