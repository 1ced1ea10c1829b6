import { describe, expect, test } from 'vitest';
import { BUY, MINUTE, SECOND, trader, VENUES } from './exits.ts';

const RESEND = { ...BUY, ifLost: 'resend' };

describe.each(VENUES)('at %s', (venue) => {
  test('a lost close is sent again under its ref, once its absence is proven and not before', async () => {
    const { stack, desk, broker, placed, lose, held, settled } = await trader(venue);
    const { positionId } = await placed(BUY);
    lose();
    const answer = await desk.close(positionId);
    expect(Date.parse(answer.body.sendBy) - Date.parse(answer.body.createdAt)).toBe(15 * MINUTE);
    await stack.run(140 * SECOND);
    expect(held()).toEqual({ EURUSD: 10 });
    expect(await settled(answer, 15 * SECOND)).toMatchObject({ outcome: 'applied', attempts: 2 });
    expect([held(), broker.ledger().arrivals.at(-1).ref]).toEqual([{}, answer.body.close.ref]);
  });

  test('an order is sent again only if it asked to be, and ifLost is no part of its fingerprint', async () => {
    const { desk, lose, held, settled } = await trader(venue);
    lose(2);
    const [plain, resent] = [await desk.place(BUY), await desk.place({ ...RESEND, quantity: '3' }, { key: 'k' })];
    expect(await settled(plain)).toMatchObject({ outcome: 'rejected', reason: 'not_found_at_venue', attempts: 1 });
    expect(await settled(resent)).toMatchObject({ outcome: 'applied', attempts: 2 });
    expect([(await desk.place({ ...BUY, quantity: '3' }, { key: 'k' })).status, held()]).toEqual([201, { EURUSD: 3 }]);
  });
});

describe.each(['netting', 'alpaca'])('where %s keeps one position for a symbol, a lost close', (venue) => {
  async function lostClose(...meanwhile) {
    const scene = await trader(venue);
    const { positionId } = await scene.placed(BUY);
    scene.lose();
    const answer = await scene.desk.close(positionId);
    for (const [side, quantity] of meanwhile) await scene.desk.place({ ...BUY, side, quantity });
    const { outcome, reason } = await scene.settled(answer);
    return [reason ?? outcome, scene.held().EURUSD];
  }

  test('closes no more than its first attempt would have', async () => {
    expect(await lostClose(['buy', '5'])).toEqual(['applied', 5]);
  });
  test('closes what is left of a position that has shrunk', async () => {
    expect(await lostClose(['sell', '4'])).toEqual(['applied', undefined]);
  });
  test('changes nothing once the position has gone', async () => {
    expect(await lostClose(['sell', '10'])).toEqual(['no_change', undefined]);
  });
  test('spares a position that has been reopened', async () => {
    const [result, left] = await lostClose(['sell', '10'], ['buy', '10']);
    expect([result, left]).toEqual([venue === 'alpaca' ? 'position_changed' : 'no_change', 10]);
  });
  test('spares a position that has changed side', async () => {
    const turn =
      venue === 'alpaca'
        ? [
            ['sell', '10'],
            ['sell', '3'],
          ]
        : [['sell', '13']];
    expect(await lostClose(...turn)).toEqual(['position_changed', -3]);
  });
});

test('a close that says reject, and a MetaTrader-style close, are not sent again', async () => {
  const { desk, placed, lose, held, settled, stack } = await trader('hedging');
  const { positionId } = await placed(BUY);
  lose(2);
  const answer = await desk.close(positionId, { ifLost: 'reject' });
  await desk.trade({ actionType: 'POSITION_CLOSE_ID', positionId }, { key: 'mt' });
  expect((await settled(answer)).reason).toBe('not_found_at_venue');
  await stack.run(MINUTE);
  expect([(await stack.stored('mt')).reason, held()]).toEqual(['not_found_at_venue', { EURUSD: 10 }]);
});

test('nothing is sent a fourth time, after its sendBy, or past the kill switch', async () => {
  const { stack, desk, broker, lose, settled } = await trader('hedging');
  lose(5);
  const lost = { outcome: 'rejected', reason: 'not_found_at_venue' };
  expect(await settled(await desk.place(RESEND))).toMatchObject({ ...lost, attempts: 3 });
  const sendBy = new Date(stack.clock.ms + MINUTE).toISOString();
  expect(await settled(await desk.place({ ...RESEND, sendBy }))).toMatchObject({ ...lost, attempts: 1 });
  const halted = await desk.place(RESEND);
  await stack.post('/v1/organisation/undeploy');
  expect(await settled(halted)).toMatchObject({ reason: 'account_undeployed', attempts: 1 });
  expect(broker.ledger().arrivals).toEqual([]);
});

test('an order whose reply alone was lost is never sent again, however long the venue cannot be read', async () => {
  const { stack, desk, broker, settled } = await trader('hedging');
  desk.link.intercept = async ({ write, forward, response }) => (!write || (await forward())) && response.destroy();
  const answer = await desk.place(RESEND);
  await stack.run(10 * MINUTE);
  desk.link.intercept = async () => false;
  expect(await settled(answer)).toMatchObject({ outcome: 'applied', attempts: 1 });
  expect(broker.ledger().arrivals).toHaveLength(1);
});

test('two attempts that both show are a break', async () => {
  const { stack, desk, settled } = await trader('hedging');
  let deliver;
  desk.link.intercept = async ({ write, forward, response }) => {
    if (!write || deliver) return false;
    deliver = forward;
    return response.destroy();
  };
  const answer = await desk.place(RESEND, { key: 'k' });
  await settled(answer);
  await deliver();
  await stack.run(2 * MINUTE);
  expect((await stack.stored('k')).order).toMatchObject({ duplicates: [expect.any(String)], breaks: [{}] });
  expect(stack.metrics.filter(({ name }) => name === 'ReconciliationBreaks')).toHaveLength(1);
});

test("a batch's ifLost holds for the legs that do not say, and a replacement refuses it", async () => {
  const { stack, desk, lose, held, settled } = await trader('hedging');
  lose(2);
  const orders = [{ quantity: '1' }, { quantity: '2', ifLost: 'reject' }, { quantity: '4', stage: 1 }];
  const body = { ifLost: 'resend', orders: orders.map((order) => ({ ...BUY, accountId: desk.id, ...order })) };
  const { legs } = await settled(await stack.post('/v1/batches', body, { key: 'k' }));
  expect([legs.map(({ attempts }) => attempts), held()]).toEqual([[2, 1, 1], { EURUSD: 5 }]);
  expect((await desk.replace(legs[0].order, { ifLost: 'resend' })).body.code).toBe('validation_failed');
});

test('a close that waits for the market, and is canceled unfilled, was not effective', async () => {
  const { stack, desk, broker, placed } = await trader('alpaca');
  const { positionId } = await placed(BUY);
  broker.closeMarket();
  const { close } = (await desk.close(positionId, {}, { key: 'k' })).body;
  broker.endOrder(close.ref, 'canceled');
  await stack.run(MINUTE);
  expect(await stack.stored('k')).toMatchObject({ outcome: 'rejected', reason: 'ended_unfilled', is_effective: false });
});

test('a close that waited out an outage spares a position that has since changed side', async () => {
  const { stack, desk, broker, placed, outage, held, settled } = await trader('alpaca');
  const { positionId } = await placed({ ...BUY, stopLoss: '1', takeProfit: '1.2' });
  outage(MINUTE, 'refused');
  const answer = await desk.close(positionId);
  await stack.run(MINUTE - 1);
  broker.movePrice('0.99');
  await desk.place({ ...BUY, side: 'sell', quantity: '7' });
  expect([(await settled(answer)).reason, held()]).toEqual(['position_changed', { EURUSD: -7 }]);
});

test('a close that is given up raises an alarm', async () => {
  const { stack, desk, placed, lose, settled } = await trader('hedging');
  const { positionId } = await placed(BUY);
  lose(3);
  expect(await settled(await desk.close(positionId))).toMatchObject({ outcome: 'rejected', attempts: 3 });
  expect(stack.metrics.filter(({ name }) => name === 'ExitsFailed')).toHaveLength(1);
});
