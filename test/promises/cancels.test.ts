import { describe, expect, test } from 'vitest';
import { BUY, MINUTE, RESTING, SECOND, trader } from './exits.ts';

describe.each(['hedging', 'alpaca'])('at %s', (venue) => {
  test.each([1, 2])('a cancel takes effect within 5 s of its request being lost, %i times over', async (times) => {
    const { stack, desk, broker, placed, lose, settled } = await trader(venue);
    const order = await placed(RESTING);
    await stack.post(`/users/current/accounts/${desk.id}/undeploy`);
    lose(times);
    const startMs = stack.clock.ms;
    expect(await settled(await desk.cancel(order))).toMatchObject({ outcome: 'applied', attempts: times + 1 });
    const [{ state, endedAtMs }] = broker.ledger().orders;
    expect([state, endedAtMs - startMs <= times * 5 * SECOND]).toEqual(['canceled', true]);
  });

  test.each(['503', 'silence', 'refused'])(
    'a cancel takes effect within 15 s of the end of an outage (%s)',
    async (kind) => {
      const { desk, broker, placed, outage, settled } = await trader(venue);
      const order = await placed(RESTING);
      const endMs = outage(200 * SECOND, kind);
      expect((await settled(await desk.cancel(order))).outcome).toBe('applied');
      expect(broker.ledger().orders[0].endedAtMs - endMs).toBeLessThanOrEqual(15 * SECOND);
    },
  );

  test('so does a cancel of an order that went unknown in that outage', async () => {
    const { desk, broker, outage, settled } = await trader(venue);
    let endMs;
    desk.link.intercept = async ({ write, forward, response }) => {
      if (!write || endMs) return false;
      await forward();
      endMs = outage(200 * SECOND);
      return response.destroy();
    };
    const { order } = (await desk.place(RESTING)).body;
    expect((await settled(await desk.cancel(order))).outcome).toBe('applied');
    expect(broker.ledger().orders[0].endedAtMs - endMs).toBeLessThanOrEqual(15 * SECOND);
  });

  test('a cancel goes though the venue answers no read', async () => {
    const { desk, placed, lose, working, stack } = await trader(venue);
    const order = await placed(RESTING);
    desk.link.intercept = async ({ write, response }) => !write && response.destroy();
    lose();
    await desk.cancel(order);
    await stack.run(5 * SECOND);
    expect(working()).toEqual([]);
  });

  test('a MetaTrader-style cancel, and the cancel in a replacement, are repeated too', async () => {
    const { desk, placed, lose, working } = await trader(venue);
    const [first, second] = [await placed(RESTING), await placed(RESTING)];
    lose();
    expect((await desk.trade({ actionType: 'ORDER_CANCEL', orderId: first.venueOrderId })).body.outcome).toBe(
      'applied',
    );
    lose();
    expect((await desk.replace(second, { limitPrice: '1.04' })).body.outcome).toBe('applied');
    expect(working()).toMatchObject([{ limitPrice: 1.04 }]);
  });

  test('a cancel is not repeated past its sendBy, and is rejected only once its attempts are proven lost', async () => {
    const { stack, placed, lose, working, settled } = await trader(venue);
    const order = await placed(RESTING);
    lose(Infinity);
    const sendBy = new Date(stack.clock.ms + 10 * SECOND).toISOString();
    const answer = await stack.post(`/v1/orders/${order.id}/cancel`, { sendBy }, { key: 'cancel' });
    const { outcome, attempts } = await settled(answer, 2 * MINUTE);
    expect(outcome).toBe('unknown');
    expect(await settled(answer)).toMatchObject({ outcome: 'rejected', reason: 'not_found_at_venue', attempts });
    expect(working()).toHaveLength(1);
  });

  test('a cancel that is refused for good is not repeated', async () => {
    const { stack, desk, broker, placed } = await trader(venue);
    const order = await placed(RESTING);
    broker.refuseNext();
    expect((await desk.cancel(order)).body).toMatchObject({
      outcome: 'rejected',
      reason: 'venue_refused',
      attempts: 1,
    });
    await stack.run(MINUTE);
    expect(broker.ledger().arrivals).toHaveLength(2);
  });

  test('a cancel of an unknown order keeps it from being sent again', async () => {
    const { desk, broker, lose, settled } = await trader(venue);
    lose();
    const order = await desk.place({ ...BUY, ifLost: 'resend' });
    expect((await settled(await desk.cancel(order.body.order))).outcome).toBe('no_change');
    expect([(await settled(order)).reason, broker.ledger().arrivals]).toEqual(['not_found_at_venue', []]);
  });
});

test('a cancel that is refused while the market is closed goes again', async () => {
  const { desk, broker, placed, working, settled } = await trader('hedging');
  const order = await placed(RESTING);
  broker.refuseNext(10018);
  expect(await settled(await desk.cancel(order))).toMatchObject({ outcome: 'applied', attempts: 2 });
  expect(working()).toEqual([]);
});

test("a repeat that is refused says nothing of the cancel's first attempt, which may be late", async () => {
  const { stack, desk, broker, placed, settled } = await trader('hedging');
  const order = await placed(RESTING);
  let deliver;
  desk.link.intercept = async ({ write, forward, response }) => {
    if (!write || deliver) return false;
    deliver = forward;
    broker.refuseNext();
    return response.destroy();
  };
  const answer = await desk.cancel(order);
  expect(answer.body).toMatchObject({ outcome: 'unknown', attempts: 2 });
  await stack.run(20 * SECOND);
  await deliver();
  expect((await settled(answer)).outcome).toBe('applied');
});

describe("the venue's answer is stored before any further call", () => {
  /** The function dies at its first read after the trade request. */
  function crashAfterSend({ stack }) {
    const { transport } = stack.context;
    let sent = false;
    stack.context.transport = (request) => {
      if (sent) throw new Error('The function died');
      sent = request.method !== 'GET';
      return transport(request);
    };
  }

  test.each([
    ['a cancel', (desk, order) => desk.cancel(order, { key: 'k' })],
    ['an amendment', (desk, order) => desk.amend(order, { limitPrice: '1.04' }, { key: 'k' })],
  ])('%s that the venue confirmed is applied', async (_, act) => {
    const scene = await trader('hedging');
    const order = await scene.placed(RESTING);
    crashAfterSend(scene);
    await act(scene.desk, order);
    expect(await scene.stack.stored('k')).toMatchObject({ outcome: 'applied', numericCode: 10009 });
  });

  test('a cancel that it refused is rejected, with no lookup', async () => {
    const scene = await trader('hedging');
    const order = await scene.placed(RESTING);
    scene.broker.refuseNext();
    crashAfterSend(scene);
    await scene.desk.cancel(order, { key: 'k' });
    await scene.stack.run(2 * MINUTE);
    expect(await scene.stack.stored('k')).toMatchObject({ outcome: 'rejected', numericCode: 10006 });
  });
});

test('a cancel of a ticket that the venue has never had settles, though its first request was lost', async () => {
  const { desk, lose, settled } = await trader('hedging');
  lose();
  await desk.trade({ actionType: 'ORDER_CANCEL', orderId: 1 }, { key: 'k' });
  expect(await settled({ body: { idempotencyKey: 'k' } })).toMatchObject({ reason: 'venue_refused', attempts: 2 });
});

test.each(['by its id', 'by its ticket'])(
  'an order that is canceled %s while its replacement waits is not replaced',
  async (how) => {
    const { desk, placed, lose, working, settled } = await trader('hedging');
    const order = await placed(RESTING);
    lose(2);
    const replacement = await desk.replace(order, { limitPrice: '1.06' });
    await (how === 'by its id'
      ? desk.cancel(order)
      : desk.trade({ actionType: 'ORDER_CANCEL', orderId: order.venueOrderId }));
    expect([(await settled(replacement)).reason, working()]).toEqual(['cancel_failed', []]);
  },
);

test.each([
  ['hedging', '{"error":"UnauthorizedError"}'],
  ['alpaca', '{"message":"unauthorized."}'],
])('at %s, a cancel outlasts a lapsed login', async (venue, body) => {
  const { stack, desk, placed, working, settled } = await trader(venue);
  const order = await placed(RESTING);
  const endMs = stack.clock.ms + 20 * SECOND;
  desk.link.intercept = async ({ response }) => stack.clock.ms < endMs && response.writeHead(401).end(body);
  expect([(await settled(await desk.cancel(order))).outcome, working()]).toEqual(['applied', []]);
});
