import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { main } from '../../lib/cli/main.ts';
import { OrderonceClient } from '../../lib/client/index.ts';
import { BUY, client, newKey, RESTING_BUY } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';
import { bustDeals, goUnknown } from './scenes.ts';

export function tracing(world) {
  const trace = async (id, accountId, api = world) =>
    (await api.get(`/v1/trace?${new URLSearchParams({ id, ...(accountId && { accountId }) })}`)).body;

  test('an order that went unknown, was reconciled and then corrected has one story from each kind of id', async () => {
    const desk = await world.wiredDesk();
    const [key, clientOrderId] = [`a key/with+odd&signs ${newKey()}`, newKey()];
    const headers = { 'x-actor': 'momentum', 'x-reason': 'breakout' };
    const { operationId, order } = await goUnknown(desk, { body: { ...BUY, clientOrderId }, key, headers });
    const [execution] = await eventually(
      () => world.executions(operationId).length > 0 && world.executions(operationId),
    );
    await desk.clearFaults();
    await world.settledUnaided(operationId);
    // The lookup that found it may have begun while history could not be read.
    await eventually(async () => (await desk.read(order)).averagePrice);
    const { orders, deals } = await desk.ledger();
    bustDeals(desk, '777');
    await world.dueForRead(order);

    const story = await trace(order.id);
    const { timeline, operation } = story.items[0];
    const steps = timeline.filter(({ type }) => type !== 'execution' && type !== 'updated');
    expect(steps.map(({ type, id }) => [type, id])).toEqual([
      ['accepted', key],
      ['sent', orders[0].clientId],
      ['unknown', execution.name],
      ['reconciled', orders[0].id],
      ['corrected', expect.stringMatching(/^cor_/)],
    ]);
    expect(steps[0].message).toBe('momentum asked to buy 0.5 EURUSD (market). Reason: breakout');
    expect(steps[3].message).toMatch(/^The outcome is applied: filled\./);
    expect(operation.order).toMatchObject({ status: 'canceled', filledQuantity: '0' });

    const arn = `arn:aws:states:us-east-1:000000000000:execution:Machine:${execution.name}`;
    for (const id of [key, clientOrderId, operationId, execution.name, arn, order.ref, steps[4].id]) {
      expect(await trace(id), id).toEqual(story);
      expect(await trace(id, desk.id), id).toEqual(story);
    }
    for (const id of [orders[0].id, deals[0].id, '777']) expect(await trace(id, desk.id), id).toEqual(story);
    expect(await new OrderonceClient(world).trace({ id: key })).toEqual({ items: story.items, truncated: false });
  });

  test.for(['wiredDesk', 'alpacaDesk'])("at %s, an order's story has its amendment and its replace", async (venue) => {
    const desk = await world[venue]();
    const { order } = (await desk.place({ ...RESTING_BUY, quantity: 10 })).body;
    const amendment = (await desk.amend(order, { limitPrice: '1.04' })).body;
    await world.settledUnaided((await desk.replace(order, { limitPrice: '1.03' })).body.operationId);

    const story = await trace(amendment.idempotencyKey);
    expect(story.items.map(({ operation }) => operation.order)).toMatchObject([{ id: order.id, status: 'replaced' }]);
    expect(story.items[0].related.map(({ kind }) => kind).sort()).toEqual(['amend', 'cancel', 'place']);
    // At Alpaca that id is the one from before the amendment, which only the venue remembers.
    expect((await trace(order.venueOrderId, desk.id)).items[0].timeline).toEqual(story.items[0].timeline);
  });

  test("an Alpaca fill that was never read is found by the venue's id for it", async () => {
    const desk = await world.alpacaDesk();
    const { order } = (await desk.place(BUY)).body;
    expect((await trace(desk.fills[0].id, desk.id)).items[0].operation.order.id).toBe(order.id);
  });

  test('a close is in the story of the order that opened its position, and a batch has a story of its own', async () => {
    const desk = await world.desk();
    const { order } = (await desk.place(BUY)).body;
    const { id, legs } = (await desk.liquidate()).body;
    expect((await trace(order.id)).items[0].related).toMatchObject([{ operationId: legs[0].operationId }]);
    // The watcher adds the close's fill in its own time.
    const steps = (await trace(id)).items[0].timeline.filter(({ type }) => type !== 'execution' && type !== 'updated');
    expect(steps.map(({ type }) => type)).toEqual(['accepted', 'sent', 'settled']);
  });

  test("at Alpaca, the close of a later position in the symbol is not in an order's story", async () => {
    const desk = await world.alpacaDesk();
    const rounds = [];
    for (const quantity of ['1', '2']) {
      const { order } = (await desk.place({ ...BUY, quantity })).body;
      rounds.push({ order, legs: (await desk.liquidate()).body.legs });
    }
    for (const { order, legs } of rounds)
      expect((await trace(order.id)).items[0].related).toMatchObject([{ operationId: legs[0].operationId }]);
  });

  test("nothing is found of another's accounts, and a venue that cannot be asked is no empty list", async () => {
    const [desk, other] = [await world.wiredDesk(), await world.desk()];
    const key = newKey();
    const { order } = (await desk.place(BUY, { key })).body;
    const restricted = client(world.url, (await world.post('/v1/readonly-keys', { accountIds: [other.id] })).body.key);
    for (const stranger of [await world.newClient(), restricted]) {
      for (const id of [key, order.id, order.ref]) expect((await trace(id, undefined, stranger)).items).toEqual([]);
      expect((await trace(order.venueOrderId, desk.id, stranger)).code).toBe('not_found');
    }
    expect((await trace('12345', desk.id)).items).toEqual([]);
    await desk.link.down();
    expect((await trace('12345', desk.id)).code).toBe('venue_unreachable');
    expect((await trace(order.venueOrderId, desk.id)).items).toHaveLength(1);
  });

  test('the command line prints the timeline', async () => {
    const { order } = (await (await world.desk()).place(BUY)).body;
    const stream = new PassThrough();
    const env = { ORDERONCE_URL: world.url, ORDERONCE_API_KEY: world.apiKey };
    expect(await main(['trace', order.ref], { stdout: stream, stderr: stream, env })).toBe(0);
    expect(String(stream.read())).toMatch(/accepted[\s\S]*sent[\s\S]*settled/);
  });
}
