import { expect, test } from 'vitest';
import { scripted } from '../client/network.ts';
import { envOf, run, saved } from './run.ts';

const REFUSED = [403, { code: 'forbidden', detail: 'No.' }];

test.for([
  ['order', () => ['order', 'buy', '1', 'EURUSD', '--key', 'k'], []],
  [
    'submit',
    () => ['submit', saved('symbol,side,quantity\nEURUSD,buy,1\n'), '--id', 'b', '--yes'],
    [
      [200, { items: [] }],
      [200, { dryRun: true, legs: [] }],
    ],
  ],
])('%s passes --if-lost on, and refuses a value that it does not know', async ([, line, earlier]) => {
  const { url, seen } = await scripted(...earlier, REFUSED);
  const env = envOf({ url, apiKey: 'secret' }, 'acc_000000000000');
  expect([(await run([...line(), '--if-lost', 'retry'], env)).code, seen]).toEqual([2, []]);
  await run([...line(), '--if-lost', 'resend'], env);
  expect(JSON.parse(seen[earlier.length].body)).toMatchObject({ ifLost: 'resend' });
});
