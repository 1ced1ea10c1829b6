import { expect, test } from 'vitest';
import { DataDirectory } from '../../lib/local/data-directory.ts';
import { awsAccount } from '../support/aws-account.ts';
import { BUY, client, newKey } from '../support/desk.ts';
import { useWorld } from '../support/world.ts';

const world = useWorld();

const init = async (...args) => (await awsAccount(world)).orderonce('init', ...args).ended;

test('init makes a key that trades, and a second run adds a key to the same organisation', async () => {
  const first = JSON.parse((await init('--organisation', 'Acme', '--json')).stdout);
  const desk = await client(first.url, first.apiKey).desk();
  const key = newKey();
  expect((await desk.place(BUY, { key })).status).toBe(201);

  const [, url, apiKey] = /URL=(\S+) ORDERONCE_API_KEY=(\S+)/.exec((await init('--organisation', 'Acme')).stdout);
  expect(apiKey).not.toBe(first.apiKey);
  const retry = await client(url, apiKey).post(`/v1/accounts/${desk.id}/orders`, BUY, { key });
  expect(retry.headers['idempotent-replayed']).toBe('true');
});

test('a stack that is pointed at an unfinished recovery makes no key, and takes no order', async () => {
  const desk = await world.desk();
  const data = new DataDirectory(world.dataDirectory);
  await world.restart(() => data.save({ ...data.load(), parameters: { RecoveryId: 'under way' } }));
  await expect(world.invoke('Init', { organisation: 'x' })).rejects.toThrow('being recovered');
  expect(await desk.place()).toMatchObject({ status: 503, body: { code: 'recovering', outcome: 'unknown' } });
  expect(await desk.tally()).toEqual({ sends: 0, orders: 0 });
});

test('init names a stack that it cannot read', async () => {
  expect(await init('--stack', 'Typo')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/stack Typo \(No such stack\).*--region/),
  });
});
