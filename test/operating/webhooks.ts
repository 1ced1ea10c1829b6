import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { WebhookEvent } from '../../lambdas/api/responses.ts';
import { layout } from '../../lambdas/platform/layout.ts';
import { FEED_RETENTION_MS } from '../../lambdas/platform/timing.ts';
import { OrderonceClient } from '../../lib/client/index.ts';
import { BUY, newKey, RESTING_BUY } from '../support/desk.ts';
import { eventually, serve } from '../support/helpers.ts';
import { goUnknown } from './scenes.ts';

export function webhooks(world) {
  /** A receiver that answers 503 to the first `failures` attempts at each event, and verifies every one. */
  async function listen(api, onTestFinished, { failures = 0, accountIds = undefined } = {}) {
    const [attempts, events] = [new Map(), []];
    const server = await serve(({ headers }, body, response) => {
      const event = WebhookEvent.parse(new Webhook(hook.secret).verify(body, headers));
      expect(headers['webhook-id']).toBe(event.id);
      attempts.set(event.id, (attempts.get(event.id) ?? 0) + 1);
      // Delivery is at least once, so a receiver drops an id that it has had.
      if (attempts.get(event.id) === failures + 1) events.push(event);
      response.writeHead(attempts.get(event.id) > failures ? 204 : 503).end();
    });
    onTestFinished(server.close);
    const hook = await new OrderonceClient(api).webhooks.create({ url: server.url, accountIds });
    const of = (type) => events.filter((event) => event.type === type);
    return {
      attempts,
      events,
      hook,
      heard: (type, count = 1) => eventually(() => of(type).length >= count && of(type)),
      deliveries: async () => (await api.get(`/v1/webhooks/${hook.id}/deliveries`)).body.items,
    };
  }

  test('a receiver that is down for the first attempts still gets every fill, with its price and version', async ({
    onTestFinished,
  }) => {
    const api = await world.newClient();
    const desk = await api.desk();
    const receiver = await listen(api, onTestFinished, { failures: 2 });
    await desk.place(BUY);
    await api.post(
      '/v1/batches',
      { orders: [1, 2].map((quantity) => ({ ...BUY, quantity, accountId: desk.id })) },
      { key: newKey() },
    );
    await desk.place(RESTING_BUY);
    await desk.movePrice('1.04');
    await world.invoke('Sweep');

    const fills = (await receiver.heard('order.filled', 4)).map(({ data }) => data.order);
    const told = fills.map(({ ref, filledQuantity, averagePrice }) => [
      ref,
      Number(filledQuantity),
      Number(averagePrice),
    ]);
    expect(told.sort()).toEqual(
      (await desk.ledger()).deals.map(({ clientId, volume, price }) => [clientId, volume, price]).sort(),
    );
    for (const order of fills) expect(order.version).toBe((await world.table.order(order.id)).version);
    await receiver.heard('operation.settled', 4);
    await eventually(async () => (await receiver.deliveries()).length === 0);
    await receiver.heard('execution.recorded', 4);
    expect(receiver.attempts.size).toBe(12);
  });

  test('it hears of an unknown, its outcome, a cancel, a leg and a stop-out, and of no other account', async ({
    onTestFinished,
  }) => {
    const api = await world.newClient();
    const [desk, other] = [await api.desk(), await api.desk()];
    const earlier = (await desk.place(RESTING_BUY)).body.order;
    await eventually(async () => (await api.get('/v1/events')).body.items.length > 0);
    const receiver = await listen(api, onTestFinished, { accountIds: [desk.id] });
    await other.place(BUY);
    const { operationId } = await goUnknown(desk, { body: { ...BUY, stopLoss: '1.07' } });
    expect(await receiver.heard('operation.unknown')).toMatchObject([{ data: { operationId } }]);
    await desk.clearFaults();
    expect(await receiver.heard('operation.settled')).toMatchObject([{ data: { operationId, outcome: 'applied' } }]);

    const { positionId } = (await desk.place({ ...BUY, quantity: 3 })).body.order;
    await desk.stopOut(positionId);
    await desk.movePrice('1.06');
    for (let sweeps = 0; sweeps < 2; sweeps++) await world.invoke('Sweep');
    await desk.cancel(earlier);

    const closes = (await receiver.heard('position.closed', 2)).map(({ data }) => data);
    expect(closes.map(({ cause, quantity }) => [cause, quantity]).sort()).toEqual([
      ['stop_loss', '0.5'],
      ['stop_out', '3'],
    ]);
    expect(await receiver.heard('order.leg_filled')).toMatchObject([{ data: { operationId } }]);
    expect(await receiver.heard('order.ended')).toMatchObject([
      { data: { order: { id: earlier.id, status: 'canceled' } } },
    ]);
    expect(new Set(receiver.events.map(({ data }) => data.accountId))).toEqual(new Set([desk.id]));
    expect(await receiver.heard('position.closed')).toHaveLength(2);
  });

  test('a feed that has been quiet for longer than events are kept goes on from its last entry', async () => {
    const api = await world.newClient();
    const desk = await api.desk();
    const { orgId } = await world.table.order((await desk.place(RESTING_BUY)).body.operationId);
    const entries = async () =>
      (await world.table.partition(layout.feedEntry(orgId, '').pk)).filter(({ number }) => number);
    const first = await eventually(async () => (await entries()).find(({ number }) => number === 1));
    await world.table.put({ ...first, atMs: first.atMs - 2 * FEED_RETENTION_MS });

    const { operationId } = (await desk.place({ ...RESTING_BUY, quantity: 2 })).body;
    const { items } = await eventually(async () => {
      const { body } = await api.get('/v1/events');
      return body.items.length > 0 && body;
    });
    expect([items, (await entries()).map(({ number }) => number)]).toMatchObject([[{ data: { operationId } }], [1, 2]]);
  });

  test('neither the feed nor a webhook adds a call to a request', async ({ onTestFinished }) => {
    const callsOf = async (api) => {
      const desk = await api.desk();
      await desk.place(BUY);
      const own = world.dynamo.calls.filter(
        ({ caller, body }) => caller?.includes('ApiFunction') && body.includes(`A#${desk.id}`),
      );
      return own.map(({ operation }) => operation);
    };
    const [deaf, listening] = [await world.newClient(), await world.newClient()];
    await listen(listening, onTestFinished);
    const calls = ['BatchGetItem', 'TransactWriteItems', 'PutItem'];
    expect([await callsOf(deaf), await callsOf(listening)]).toEqual([calls, calls]);
  });

  test('a fill that turns out to be only partial is announced, and keeps the key alive', async ({ onTestFinished }) => {
    const api = await world.newClient();
    const desk = await api.desk();
    const receiver = await listen(api, onTestFinished);
    await desk.fault(
      { kind: 'partial_fill', volume: '0.2' },
      { kind: 'return_code', numericCode: 10009, execute: true },
    );
    const { operationId } = (await desk.place(BUY)).body;
    expect(await receiver.heard('order.corrected')).toMatchObject([{ data: { order: { filledQuantity: '0.2' } } }]);
    expect((await world.table.keyRecordOf(operationId)).ttl).toBeUndefined();
  });
}
