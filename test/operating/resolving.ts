import { expect, test } from 'vitest';
import { OrderonceClient } from '../../lib/client/index.ts';
import { BUY, client, newKey, RESTING_BUY } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';
import { goUnknown } from './scenes.ts';

export function resolving(world) {
  const resolve = ({ operationId }, outcome, more = {}, api = world) =>
    api.post(
      `/v1/operations/${operationId}/resolve`,
      { outcome, evidence: 'Broker ticket 4411', ...more },
      { headers: { 'x-actor': 'on-call' } },
    );

  test('rejected is refused until the quiet period is over; it is audited, sends nothing, and is still watched', async () => {
    const desk = await world.desk();
    const key = newKey();
    const unknown = await goUnknown(desk, { key });
    expect((await resolve(unknown, 'rejected')).body.code).toBe('quiet_period');

    const { progress } = await world.table.order(unknown.operationId);
    await eventually(() => Date.now() > progress.attempt.quietUntilMs);
    const resolved = { outcome: 'rejected', reason: 'resolved', message: 'Resolved by on-call: Broker ticket 4411' };
    expect((await resolve(unknown, 'rejected')).body).toMatchObject(resolved);
    expect((await desk.place(BUY, { key })).body).toMatchObject(resolved);
    expect((await world.table.keyRecordOf(unknown.operationId)).ttl).toBeDefined();
    expect((await world.get(`/users/current/accounts/${desk.id}/audit`)).body.items[0]).toMatchObject({
      type: 'operation.resolved',
      actor: 'on-call',
      resolvedAs: 'rejected',
      evidence: 'Broker ticket 4411',
    });

    // The admin was wrong.
    await desk.clearFaults();
    await world.invoke('Sweep');
    const { steps } = await world.table.order(unknown.operationId);
    expect(steps.map(({ type }) => type)).toEqual(['sent', 'unknown', 'resolved', 'corrected']);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test("an order resolved as applied has no fill until the venue's own ticket shows one", async () => {
    const desk = await world.wiredDesk();
    const unknown = await goUnknown(desk);
    const venueOrderId = (await desk.ledger()).orders[0].id;
    const { order } = await new OrderonceClient(world).resolve(unknown.operationId, {
      outcome: 'applied',
      evidence: 'Seen',
      venueOrderId,
    });
    expect(order).toMatchObject({ status: 'acknowledged', filledQuantity: null });

    desk.link.intercept = async ({ response, forward }) =>
      response.end((await forward()).text.replaceAll(order.ref, ''));
    await desk.clearFaults();
    expect(await desk.read(order)).toMatchObject({ status: 'filled', filledQuantity: '0.5' });
  });

  test('an amendment that nothing can prove is settled by it, and its workflow ends', async () => {
    const desk = await world.desk();
    const { order } = (await desk.place(RESTING_BUY)).body;
    await desk.fault({ kind: 'drop_reply' });
    const trade = {
      actionType: 'ORDER_MODIFY',
      orderId: order.venueOrderId,
      openPrice: 1.04,
      stopLoss: 9,
      stopLossUnits: 'RELATIVE_PIPS',
    };
    const unknown = (await world.post(`/mt5/${desk.id}/trade`, trade, { key: newKey() })).body;
    await eventually(() => world.executions(unknown.operationId).length > 0);
    expect((await resolve(unknown, 'applied', { venueOrderId: '1' })).body.errors[0].field).toBe('venueOrderId');
    expect((await resolve(unknown, 'applied')).body.outcome).toBe('applied');
    await eventually(() => world.executions(unknown.operationId)[0].status === 'SUCCEEDED');
  });

  test("the venue's word comes first, and another organisation's is a 404", async () => {
    const desk = await world.desk();
    const unknown = await goUnknown(desk);
    expect((await resolve(unknown, 'applied', {}, await world.newClient())).status).toBe(404);
    const trader = client(world.url, (await world.post('/v1/agent-keys', {})).body.key);
    expect((await resolve(unknown, 'applied', {}, trader)).status).toBe(403);
    await desk.clearFaults();
    expect((await resolve(unknown, 'rejected')).body).toMatchObject({
      code: 'not_unknown',
      detail: expect.stringMatching(/applied/),
    });
  });
}
