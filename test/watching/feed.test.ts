import { expect, test } from 'vitest';
import { initOrganisation } from '../../lambdas/accounts/credentials/init-organisation.ts';
import { collect } from '../../lambdas/platform/table.ts';
import { append, eventsAfter, START } from '../../lambdas/workers/feed/feed.ts';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { BUY, MINUTE, RESTING, trader } from '../promises/exits.ts';
import { newContext } from '../support/context.ts';

const DAY = 24 * 60 * MINUTE;
const event = (id, padding = '') => ({ id, type: 'order.filled', timestamp: '', data: { accountId: 'a', padding } });
const idsIn = async (context) => (await collect(eventsAfter(context, 'org', START))).map(({ event }) => event.id);

test('writers that race, and repeat each other, leave each event in the feed once and each writer’s in order', async () => {
  const context = await newContext();
  const own = (writer) => [0, 1, 2].map((index) => `${writer}-${index}`);
  const write = async (writer) => {
    for (const id of own(writer)) await append(context, 'org', [event(id)]);
  };
  await Promise.all(['a', 'b', 'c', 'a', 'b'].map(write));
  const ids = await idsIn(context);
  for (const writer of 'abc') expect(ids.filter((id) => id.startsWith(writer))).toEqual(own(writer));
});

test('an event that comes again is dropped, however many events of any time have been appended since', async () => {
  const context = await newContext();
  const at = (second) => ({ ...event(String(second)), timestamp: new Date(second * 1_000).toISOString() });
  for (const second of [5, 1, 2, 3, 9, 4, 5, 9, 1]) await append(context, 'org', [at(second)]);
  expect(await idsIn(context)).toEqual(['5', '1', '2', '3', '9', '4']);
});

test('events that are too many for one item are all kept', async () => {
  const context = await newContext();
  const events = ['1', '2', '3', '4', '5'].map((id) => event(id, 'x'.repeat(120_000)));
  await append(context, 'org', events);
  expect(await idsIn(context)).toEqual(['1', '2', '3', '4', '5']);
});

test('a reader stops at an entry that it cannot see yet, and does not skip it', async () => {
  const context = await newContext();
  for (const id of '123') await append(context, 'org', [event(id)]);
  async function* query(range) {
    for await (const entry of context.table.query(range)) if (entry.number !== 2) yield entry;
  }
  expect(await idsIn({ ...context, table: { ...context.table, query } })).toEqual(['1']);
});

test('any cursor resumes just after its event, whatever the page size', async () => {
  const { stack, desk } = await trader('hedging');
  for (const body of [BUY, RESTING, BUY]) await desk.place(body);
  await stack.run(2 * MINUTE);
  const all = (await stack.events()).map(({ id }) => id);
  expect(all).toHaveLength(7);

  const { cursors, nextCursor } = (await stack.get('/v1/events')).body;
  for (const [index, cursor] of cursors.entries()) {
    const { items, hasMore } = (await stack.get(`/v1/events?limit=2&cursor=${cursor}`)).body;
    expect([items.map(({ id }) => id), hasMore]).toEqual([all.slice(index + 1, index + 3), index + 3 < all.length]);
  }
  expect((await stack.get(`/v1/events?cursor=${nextCursor}`)).body).toMatchObject({ items: [], nextCursor });
});

test('the cursor of an empty feed leads to its first event, and Prefer: wait holds only an empty page', async () => {
  const { stack, desk } = await trader('hedging');
  const waited = async (path) => {
    const startMs = stack.clock.ms;
    const { body } = await stack.call('GET', path, { headers: { prefer: 'wait=10' } });
    return { ...body, seconds: Math.round((stack.clock.ms - startMs) / 1_000) };
  };
  const empty = await waited('/v1/events');
  expect(empty).toMatchObject({ items: [], seconds: 10 });
  await desk.place(RESTING);
  await stack.fillFeed();
  expect(await waited(`/v1/events?cursor=${empty.nextCursor}`)).toMatchObject({
    items: [{ type: 'operation.settled' }],
    seconds: 0,
  });
});

test('a cursor that is cut, changed or another organisation’s is refused, and the error says which', async () => {
  const { stack, desk } = await trader('hedging');
  await desk.place(RESTING);
  await stack.fillFeed();
  const { nextCursor } = (await stack.get('/v1/events')).body;
  const other = stack.client((await initOrganisation(stack.invocation(), { organisation: 'other' })).apiKey);
  for (const [api, cursor, cause] of [
    [stack, 'null', 'must be a whole cursor'],
    [stack, nextCursor.slice(0, -3), 'must be a whole cursor'],
    [stack, nextCursor.replace('cur_1', 'cur_2'), 'has been changed'],
    [other, nextCursor, 'another organisation'],
  ]) {
    const { status, text } = await api.get(`/v1/events?cursor=${cursor}`);
    expect([status, text]).toEqual([400, expect.stringContaining(cause)]);
  }
  expect(await stack.events(other)).toEqual([]);
});

test('a cursor expires after 30 days, but not for a reader that has kept up with a quiet feed', async () => {
  const { stack, desk } = await trader('hedging');
  await desk.place(RESTING);
  await stack.fillFeed();
  const read = (cursor) => stack.get(`/v1/events?cursor=${cursor}`);
  const old = (await stack.get('/v1/events')).body.nextCursor;
  stack.clock.ms += 20 * DAY;
  const kept = (await read(old)).body.nextCursor;
  stack.clock.ms += 20 * DAY;
  const { operationId } = (await desk.place(RESTING)).body;
  await stack.fillFeed();
  expect(await read(old)).toMatchObject({ status: 410, body: { code: 'cursor_expired' } });
  expect((await read(kept)).body.items).toMatchObject([{ data: { operationId } }]);
});

test('a key sees only the events and executions of its own accounts', async () => {
  const { stack, desk } = await trader('hedging');
  const hidden = await stack.open(metaTraderBroker({ nowMs: stack.clock.nowMs }));
  for (const one of [hidden, desk, hidden]) await one.place(BUY);
  await stack.run(2 * MINUTE);
  const key = await stack.post('/v1/readonly-keys', { accountIds: [desk.id] });
  const bot = stack.client(key.body.key);

  const events = await stack.events(bot);
  expect(events.map(({ data }) => data.accountId)).toEqual([desk.id, desk.id, desk.id]);
  expect((await stack.get(`/v1/events?accountId=${desk.id}`)).body.items).toEqual(events);
  expect((await bot.get('/v1/executions')).body.items).toMatchObject([{ accountId: desk.id }]);
  for (const path of ['events?accountId=*', 'executions?accountId=*', 'accounts/*/reconciliation'])
    expect((await bot.get(`/v1/${path.replace('*', hidden.id)}`)).status).toBe(404);
});
