import { expect, test } from 'vitest';
import { concurrently } from '../../lambdas/platform/concurrently.ts';
import { newContext } from '../support/context.ts';
import { inProcess } from '../support/in-process.ts';

test('after 10,001 keys on one credential, the first still replays', { timeout: 240_000 }, async () => {
  const { call } = await inProcess(await newContext());
  const mint = (index) => call('POST /v1/readonly-keys', { body: {}, key: `key-${index}` });
  const first = await mint(0);
  const rest = await concurrently(Array(10_000).keys(), 25, async (index) => (await mint(index + 1)).status);
  expect(new Set(rest)).toEqual(new Set([201]));
  expect(await mint(0)).toMatchObject({ replayed: true, body: { id: first.body.id, key: null } });
});
