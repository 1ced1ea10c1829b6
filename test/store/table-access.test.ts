import { beforeAll, expect, inject, test } from 'vitest';
import { isListening } from '../../lib/local/loopback.ts';
import { alpacaBroker } from '../../verify/brokers/alpaca.ts';
import { newContext } from '../support/context.ts';
import { inProcess } from '../support/in-process.ts';
import { openLink } from '../support/link.ts';
import { rawTable } from '../support/raw-table.ts';

// What someone can do who can read and write the table, and has nothing else.

let api, table, broker, link, accountId;
beforeAll(async () => {
  const context = await newContext();
  [api, table, broker] = [await inProcess(context), rawTable(inject('dynamodbUrl'), context.tableName), alpacaBroker()];
  link = await openLink(broker.answer);
  const body = { name: 'desk', venue: { ...broker.login, baseUrl: link.url } };
  accountId = (await api.call('POST /v1/accounts', { body, key: 'account' })).body.id;
  return link.down;
});

const itemOf = async (id) =>
  (await table.dump()).find((item) => item.id === id && item.pk.startsWith('ORG') && !item.sk.startsWith('VEN'));
const statusWith = async (credential) =>
  (await api.call('GET /v1/accounts/{accountId}', { path: { accountId }, credential })).status;

test('DynamoDB Local listens on one loopback address, and not on all', async () => {
  const port = Number(new URL(inject('dynamodbUrl')).port);
  expect([await isListening(port), await isListening(port, '127.0.0.2')]).toEqual([true, false]);
});

test('no secret is in it', async () => {
  const { key } = (await api.call('POST /v1/agent-keys', { body: {}, key: 'mint' })).body;
  const everything = JSON.stringify(await table.dump());
  for (const secret of [broker.login.secretKey, broker.login.keyId, api.apiKey.slice(-40), key.slice(-40)])
    expect(everything).not.toContain(secret);
});

test('a key can be neither copied to another id nor widened', async () => {
  const { key, id } = (await api.call('POST /v1/sandbox/keys', { body: {} })).body;
  const item = await itemOf(id);
  expect(await statusWith(key)).toBe(404);

  const otherId = 'key_000000000000';
  await table.put({ ...item, id: otherId, sk: `CRED#${otherId}` });
  expect(await statusWith(key.replace(id.slice(4), otherId.slice(4)))).toBe(401);
  for (const wider of [{ environment: 'live' }, { access: 'own' }]) {
    await table.put({ ...item, grant: { ...item.grant, ...wider } });
    expect([await statusWith(key), await statusWith(key.replace('sandbox', 'live'))]).toEqual([401, 401]);
  }
});

test("an account's secrets cannot be steered to another address", async () => {
  const elsewhere = await openLink(broker.answer);
  const item = await itemOf(accountId);
  for (const moved of [{ baseUrl: elsewhere.url }, { secondUrl: elsewhere.url }]) {
    await table.put({ ...item, venue: { ...item.venue, ...moved } });
    expect((await api.call('GET /v1/accounts/{accountId}/balance', { path: { accountId } })).status).toBe(500);
  }
  expect(elsewhere.reads).toEqual([]);
  await elsewhere.down();
});
