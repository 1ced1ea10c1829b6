import { describe, expect, onTestFinished, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { followers, verdicts } from '../support/followers.ts';
import { BUY, MINUTE, verdictOf } from '../support/guarded-desk.ts';
import { serve } from '../support/helpers.ts';

const SKIP = { onRefusal: 'skip' };
const STOP = { stopOnRejection: true };

const buys = (desks) => desks.map(({ id }) => ({ accountId: id, ...BUY }));

async function hookOn(stack, desk, verdict) {
  const server = await serve((_request, _body, response) =>
    response.writeHead(verdict ? 200 : 503).end(JSON.stringify(verdict)),
  );
  onTestFinished(server.close);
  await stack.post('/v1/pretrade-hooks', { url: server.url, accountIds: [desk.id] });
}

describe('onRefusal: skip', () => {
  test('a follower that is halted, limited or vetoed is rejected, and the rest trade', async () => {
    const { stack, desks, send, settled, halt, arrivals } = await followers(5);
    await halt(desks[0]);
    await stack.call('PATCH', `/v1/accounts/${desks[1].id}`, { body: { limits: { maxQuantity: 5 } } });
    await hookOn(stack, desks[2], { allow: false, reason: 'Not today. '.repeat(500) });
    await hookOn(stack, desks[3], undefined);
    const orders = buys(desks);

    const refused = await send({ orders }, { key: 'signal' });
    expect(refused.body).toMatchObject({ code: 'account_undeployed', field: 'orders.0' });
    const { legs } = (await send({ orders, ...SKIP, dryRun: true })).body;
    expect(legs.map(({ skipped }) => skipped?.reason ?? '').join()).toBe('account_undeployed,limit_exceeded,,,');

    const batch = await settled(await send({ orders, ...SKIP }, { key: 'signal' }));
    expect([batch.outcome, ...verdicts(batch)]).toEqual([
      'partial',
      'account_undeployed',
      'limit_exceeded',
      'pretrade_hook_refused',
      'pretrade_hook_failed',
      'applied',
    ]);
    expect(batch.legs[2].message).toMatch(/^The pre-trade hook refused the order. Not today.{100,250}$/);
    expect(arrivals()).toEqual([0, 0, 0, 0, 1]);
    const told = (await stack.events()).filter(({ type }) => type === 'operation.settled');
    expect(told.map(({ data }) => data.accountId).sort()).toEqual(desks.map(({ id }) => id).sort());
  });

  test('a follower that has been deleted does not keep the rest from closing', async () => {
    const { stack, desks, send, settled } = await followers(2);
    const { legs } = await settled(await send({ orders: buys(desks) }));
    await stack.call('DELETE', `/users/current/accounts/${desks[0].id}`);
    const orders = legs.map(({ accountId, order }) => ({ action: 'close', accountId, positionId: order.positionId }));
    expect(verdicts(await settled(await send({ orders, ...SKIP })))).toEqual(['account_undeployed', 'applied']);
    expect(desks.map(({ broker }) => broker.ledger().positions.length)).toEqual([1, 0]);
  });

  test('a skipped leg stays rejected once its account is back, and leaves its clientOrderId free', async () => {
    const { stack, desks, send, settled, halt, arrivals } = await followers(1);
    await halt(desks[0]);
    const request = { orders: [{ ...buys(desks)[0], clientOrderId: 'mine' }], ...SKIP };
    expect((await send(request, { key: 'signal' })).status).toBe(424);
    await stack.post(`/users/current/accounts/${desks[0].id}/deploy`);
    const again = await settled(await send(request, { key: 'signal' }));
    expect([verdicts(again), arrivals()]).toEqual([['account_undeployed'], [0]]);
    expect(again.keyExpiresAt).not.toBeNull();
    expect(verdicts(await settled(await send(request)))).toEqual(['applied']);
  });

  test('a follower whose last order is still unknown is skipped, and the rest trade', async () => {
    const { stack, desks, send, arrivals } = await followers(2);
    desks[0].link.intercept = async ({ response }) => response.writeHead(504).end();
    expect(verdictOf(await desks[0].place(BUY))).toBe('unknown');
    expect(verdictOf(await send({ orders: buys(desks) }))).toBe('unresolved_duplicate');
    const { body } = await send({ orders: buys(desks), ...SKIP });
    await stack.run(1_000);
    expect(verdicts((await stack.get(`/v1/batches/${body.id}`)).body)).toEqual(['unresolved_duplicate', 'applied']);
    expect(arrivals()).toEqual([0, 1]);
  });

  test('an allocation skips a halted account, and gives its share to no other', async () => {
    const { stack, desks, settled, halt } = await followers(2);
    await halt(desks[0]);
    const accounts = desks.map(({ id }) => ({ accountId: id, weight: 1 }));
    const sent = await stack.post('/v1/allocations', { ...BUY, lotStep: 1, accounts, ...SKIP }, { key: newKey() });
    expect(verdicts(await settled(sent))).toEqual(['account_undeployed', 'applied']);
    expect(desks.map(({ broker }) => broker.ledger().positions)).toMatchObject([[], [{ quantity: 5 }]]);
  });

  test('a fault in the request itself still refuses the whole batch', async () => {
    const { stack, desks, send, arrivals } = await followers(1);
    const [good] = buys(desks);
    const bad = [{ accountId: 'acc_000000000000' }, { extendedHours: true }, { sendBy: '2020-01-01T00:00:00Z' }];
    const answers = [];
    for (const fault of bad) answers.push(await send({ orders: [good, { ...good, ...fault }], ...SKIP }));
    answers.push(await send({ orders: [good], onRefusal: 'ignore' }));
    expect(answers.map(verdictOf)).toEqual(['not_found', 'validation_failed', 'request_expired', 'validation_failed']);
    await stack.run(MINUTE);
    expect(arrivals()).toEqual([0]);
  });
});

describe('stopOnRejection', () => {
  async function rebalance(options, { isRefused }) {
    const { desks, send, settled, arrivals } = await followers(3);
    const [a, b, c] = buys(desks);
    if (isRefused) desks[0].broker.refuseNext();
    const orders = [a, b, { ...c, stage: 1 }, { ...c, stage: 2 }];
    return { verdicts: verdicts(await settled(await send({ orders, ...options }))), later: arrivals()[2] };
  }

  test("the venue's refusal of a leg stops every later stage, and not its own", async () => {
    expect(await rebalance(STOP, { isRefused: true })).toEqual({
      verdicts: ['venue_refused', 'applied', 'earlier_stage_rejected', 'earlier_stage_rejected'],
      later: 0,
    });
  });

  test('later stages go if nothing is rejected, or if it is not asked for', async () => {
    expect((await rebalance(STOP, { isRefused: false })).later).toBe(2);
    expect((await rebalance({}, { isRefused: true })).later).toBe(2);
  });

  test('a skipped leg stops the stages after its own, and none before', async () => {
    const { desks, send, settled, halt, arrivals } = await followers(3);
    await halt(desks[1]);
    const orders = buys(desks).map((order, stage) => ({ ...order, stage }));
    const batch = await settled(await send({ orders, ...SKIP, ...STOP }));
    expect(verdicts(batch)).toEqual(['applied', 'account_undeployed', 'earlier_stage_rejected']);
    expect(arrivals()).toEqual([1, 0, 0]);
  });
});

test('each option is part of what a key stands for, unless it has its default', async () => {
  const { desks, send } = await followers(1);
  const again = (options) => send({ orders: buys(desks), ...options }, { key: 'signal' });
  const first = await again({});
  expect((await again({ onRefusal: 'refuse', stopOnRejection: false })).body.id).toBe(first.body.id);
  expect((await again({ ...SKIP, ...STOP })).body.fields).toEqual(['onRefusal', 'stopOnRejection']);
});
