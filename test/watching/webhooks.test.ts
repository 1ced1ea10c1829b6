import { expect, inject, onTestFinished, test } from 'vitest';
import { WEBHOOK_PAUSES_MS } from '../../lambdas/platform/timing.ts';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { BUY, MINUTE, RESTING, trader } from '../promises/exits.ts';
import { serve } from '../support/helpers.ts';
import { inProcessStack } from '../support/in-process-stack.ts';
import { rawTable } from '../support/raw-table.ts';

async function receiverOn(stack, fields = {}) {
  const receiver = { takes: () => true, attempts: 0, events: [] };
  const server = await serve((_, body, response) => {
    const event = JSON.parse(body);
    receiver.attempts++;
    if (receiver.takes(event)) receiver.events.push(event);
    response.writeHead(receiver.takes(event) ? 204 : 503).end();
  });
  onTestFinished(server.close);
  const { id } = (await stack.post('/v1/webhooks', { url: server.url, ...fields })).body;
  const deliveries = async () => (await stack.get(`/v1/webhooks/${id}/deliveries`)).body.items;
  return Object.assign(receiver, { id, deliveries });
}
const idsOf = (events) => events.map(({ id }) => id).sort();

test("a stop-loss is announced once though the broker's clock is two hours behind, and an older one is not", async () => {
  const stack = await inProcessStack({ watcher: true });
  const broker = metaTraderBroker({ nowMs: () => stack.clock.ms - 120 * MINUTE });
  await stack.open(broker);
  const stopOut = (volume) => {
    broker.movePrice('1.08');
    broker.actOutside({ actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume, stopLoss: 1.07 });
    broker.movePrice('1.06');
  };
  stopOut(1);
  await stack.run(2 * MINUTE);
  const { events } = await receiverOn(stack, { types: ['position.closed'] });
  await stack.run(2 * MINUTE);
  stopOut(2);
  await stack.run(35 * MINUTE);
  expect(events.map(({ data }) => data.quantity)).toEqual(['2']);
});

test('a delivery that release 0.1.0 left pending arrives once after an upgrade', async () => {
  const other = await trader('hedging');
  const { body: data } = await other.stack.get(`/v1/operations/${(await other.desk.place(BUY)).body.operationId}`);
  // As after an upgrade, no watcher has ever run on this table.
  const stack = await inProcessStack({ watcher: true });
  const receiver = await receiverOn(stack);
  const table = rawTable(inject('dynamodbUrl'), stack.context.tableName);
  const { id: orgId } = (await table.dump()).find(({ sk }) => sk === 'ORG');
  const event = { id: `evt_${'a'.repeat(26)}`, type: 'order.filled', timestamp: '2027-01-03T23:00:00.000Z', data };
  const serial = `1mbew5t30${'a'.repeat(13)}`;
  await table.put({
    pk: `W#${receiver.id}`,
    sk: `D#${serial}`,
    id: receiver.id.slice(-12) + serial,
    orgId,
    hookId: receiver.id,
    message: { id: event.id, body: JSON.stringify(event) },
    attempts: 3,
    nextAttemptAtMs: stack.clock.ms + 2 * MINUTE,
    lastError: 'HTTP 503',
    openShard: 'w0',
  });
  expect(await receiver.deliveries()).toMatchObject([{ status: 'retrying', attempts: 3 }]);
  await stack.run(4 * MINUTE);
  expect([receiver.events, await receiver.deliveries()]).toEqual([[event], []]);
});

test('a dead receiver is tried about once a minute however many events wait, and later gets them all', async () => {
  const { stack, desk } = await trader('hedging', { watcher: true });
  const [dead, healthy] = [await receiverOn(stack), await receiverOn(stack)];
  dead.takes = () => false;
  for (let count = 0; count < 15; count++) await desk.cancel((await desk.place(RESTING)).body.order);
  await stack.run(10 * MINUTE);
  const all = idsOf(await stack.events());
  expect(idsOf(healthy.events)).toEqual(all);
  expect(dead.attempts).toBeLessThanOrEqual(25);
  expect(idsOf((await dead.deliveries()).map(({ event }) => event))).toEqual(all);

  dead.takes = () => true;
  await stack.run(3 * MINUTE);
  expect([idsOf(dead.events), await dead.deliveries()]).toEqual([all, []]);
});

test('one event that is never taken holds up no other, and in the end is given up, listed and measured', async () => {
  const { stack, desk } = await trader('hedging', { watcher: true });
  const receiver = await receiverOn(stack);
  const refused = (await desk.place(RESTING)).body;
  receiver.takes = ({ type, data }) => type !== 'operation.settled' || data.operationId !== refused.operationId;
  await stack.run(MINUTE / 6);
  await desk.cancel(refused.order);
  await stack.run(MINUTE / 6);
  expect(receiver.events).toHaveLength((await stack.events()).length - 1);

  for (const pauseMs of WEBHOOK_PAUSES_MS) {
    await stack.run(MINUTE, () => stack.watchers.length === 0);
    stack.skip(pauseMs);
    await stack.run(1.2 * MINUTE);
  }
  expect(await receiver.deliveries()).toMatchObject([{ status: 'failed', attempts: 11, nextAttemptAt: null }]);
  expect(stack.metrics.filter(({ name }) => name === 'WebhookFailures')).toHaveLength(1);
});
