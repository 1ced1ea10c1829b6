import { setTimeout } from 'node:timers/promises';
import { expect, inject, onTestFinished, test } from 'vitest';
import { isListening } from '../../lib/local/loopback.ts';
import { alpacaBroker } from '../../verify/brokers/alpaca.ts';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { Chance } from '../../verify/chance.ts';
import { dev, portOf } from '../support/command-line.ts';
import { BUY, client, deskOf, newKey } from '../support/desk.ts';
import { eventually, gate, scratchFolder } from '../support/helpers.ts';
import { openLink } from '../support/link.ts';

test('after kill -9 with orders in flight, a restart settles them all, truly, with no retry', async () => {
  const data = scratchFolder();
  const flags = ['--json', '-c', 'functionTimeoutSeconds=8'];
  const before = dev(data, ...flags);
  const first = JSON.parse(await before.printed(/\n/));
  const api = client(first.url, first.apiKey);

  const kinds = {
    filled: { kind: 'hang', ms: 20_000 },
    lost: { kind: 'hang', ms: 20_000, execute: false },
    throttled: { kind: 'return_status', status: 429 },
  };
  const ids = {};
  const keys = [];
  for (const name of Object.keys(kinds)) ids[name] = await api.desk();
  for (const [name, fault] of Object.entries(kinds)) {
    await ids[name].fault({ ...fault, times: 4 });
    for (let index = 0; index < 4; index++) {
      keys.push(newKey());
      const sendBy = new Date(Date.now() + 300_000).toISOString();
      ids[name].place({ ...BUY, quantity: index + 1, sendBy }, { key: keys.at(-1) }).catch(() => {});
    }
  }
  await Promise.all(Object.values(ids).map((desk) => desk.arrived(4)));
  await before.kill('SIGKILL');
  await eventually(async () => !(await isListening(portOf(first.dynamodbUrl))));

  const second = JSON.parse(await dev(data, ...flags).printed(/\n/));
  expect([second.apiKey, second.accountId]).toEqual([first.apiKey, first.accountId]);
  const after = client(second.url, second.apiKey);
  // This list reads the table and does nothing else.
  const operations = await eventually(async () => {
    const { items } = (await after.get('/v1/operations')).body;
    return items.every(({ is_effective }) => is_effective !== null) && items;
  });
  expect(operations.map(({ idempotencyKey }) => idempotencyKey).sort()).toEqual(keys.sort());

  for (const [name, { id }] of Object.entries(ids)) {
    const atVenue = (await (await deskOf(after, id)).ledger()).orders.map(({ clientId }) => clientId);
    const applied = operations.filter(({ order, outcome }) => order.accountId === id && outcome === 'applied');
    expect(applied.map(({ order }) => order.ref).sort()).toEqual(atVenue.sort());
    if (name !== 'throttled') expect(atVenue).toHaveLength(name === 'filled' ? 4 : 0);
  }
  const replay = await after.post(
    `/v1/accounts/${ids.filled.id}/orders`,
    '{"quantity":1.0,"side":"buy","symbol":"EURUSD"}',
    {
      key: operations.find(({ order }) => order.accountId === ids.filled.id && order.quantity === '1').idempotencyKey,
    },
  );
  expect(replay.headers['idempotent-replayed']).toBe('true');
});

test('a 500-leg batch, killed halfway and retried, puts exactly 500 orders at the venue', async () => {
  const broker = alpacaBroker();
  const link = await openLink(broker.answer);
  onTestFinished(link.down);
  const data = scratchFolder();
  const flags = ['--json', '--dynamodb-endpoint', inject('dynamodbUrl'), '-c', 'functionTimeoutSeconds=15'];
  const before = dev(data, ...flags);
  const first = JSON.parse(await before.printed(/\n/));
  const venue = { ...broker.login, baseUrl: link.url, requestsPerMinute: 10_000 };
  const accountId = (await client(first.url, first.apiKey).post('/v1/accounts', { name: 'basket', venue })).body.id;

  // From the 251st on, the broker takes each order and says nothing, so the kill finds four in flight.
  link.intercept = async ({ write, forward }) => write && link.writes.length >= 250 && forward();
  const orders = Array.from({ length: 500 }, (_, index) => ({ accountId, ...BUY, quantity: index + 1 }));
  const submit = ({ url, apiKey }, prefer) =>
    client(url, apiKey).post('/v1/batches', { orders }, { key: 'basket', headers: { prefer } });
  await submit(first);
  await eventually(() => link.writes.length >= 254);
  await before.kill('SIGKILL');
  link.intercept = async () => false;

  const second = JSON.parse(await dev(data, ...flags).printed(/\n/));
  const { legs } = await eventually(() => submit(second, 'wait=10').then(({ status, body }) => status === 201 && body));
  expect(legs.map(({ outcome }) => outcome)).toEqual(Array(500).fill('applied'));
  expect(link.writes.map(({ body }) => Number(body.qty)).sort((a, b) => a - b)).toEqual(
    orders.map(({ quantity }) => quantity),
  );
});

test('a 500-leg batch with ifLost: resend, killed at random moments, ends with exactly 500 orders at the venue', async () => {
  // This broker deduplicates nothing.
  const broker = metaTraderBroker();
  const link = await openLink(broker.answer);
  onTestFinished(link.down);
  const data = scratchFolder();
  async function start() {
    const run = dev(data, '--json', '-c', 'functionTimeoutSeconds=8');
    const access = JSON.parse(await run.printed(/\n/));
    return { run, api: client(access.url, access.apiKey), databasePort: portOf(access.dynamodbUrl) };
  }
  let stack = await start();
  const venue = { ...broker.login, baseUrl: link.url, requestsPerMinute: 10_000, settleAfterMs: 1_000 };
  const accountId = (await stack.api.post('/v1/accounts', { name: 'basket', venue })).body.id;
  const orders = Array.from({ length: 500 }, (_, index) => ({ accountId, ...BUY, quantity: index + 1 }));
  const submit = () => stack.api.post('/v1/batches', { orders, ifLost: 'resend' }, { key: 'basket' });
  // On a slow disk this request is still writing legs at its timeout, or at the first kill.
  submit().catch(() => {});

  const chance = new Chance(1);
  for (let kills = 1; kills <= 4; kills++) {
    // What is on the wire at the kill is lost with it, or arrives after all.
    const [count, dying] = [100 * kills + chance.between(-50, 50), gate()];
    link.intercept = async ({ write }) => {
      if (!write || link.writes.length < count) return false;
      dying.open();
      return kills % 2 === 1 || chance.odds(0.5);
    };
    await dying.opened;
    await setTimeout(chance.between(0, 30));
    await stack.run.kill('SIGKILL');
    link.intercept = async () => false;
    await eventually(async () => !(await isListening(stack.databasePort)));
    stack = await start();
  }

  const { legs } = await eventually(() => submit().then(({ body }) => typeof body.is_effective === 'boolean' && body));
  expect(legs.map(({ outcome }) => outcome)).toEqual(Array(500).fill('applied'));
  expect(legs.filter(({ attempts }) => attempts > 1).length).toBeGreaterThan(0);
  const quantities = broker.ledger().orders.map(({ quantity }) => quantity);
  expect(quantities.sort((a, b) => a - b)).toEqual(orders.map(({ quantity }) => quantity));
}, 600_000);
