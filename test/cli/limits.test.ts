import { expect, test } from 'vitest';
import { scripted } from '../client/network.ts';
import { envOf, run } from './run.ts';

const ACCOUNT = 'acc_000000000000';

async function against(reply) {
  const { url, seen } = await scripted(reply);
  return { seen, cli: (line) => run(line, envOf({ url, apiKey: 'secret' }, ACCOUNT)) };
}

test('an order beyond maxOrdersPerMinute is refused at once, and is not sent again when there is room', async () => {
  const limit = { name: 'maxOrdersPerMinute', scope: 'key', value: '5', used: '5' };
  const { cli, seen } = await against([429, { code: 'rate_limited', detail: 'No.', limit }, { 'retry-after': '1' }]);
  expect([(await cli('order buy 1 EURUSD --key k')).code, seen.length]).toEqual([3, 1]);
});

test.for([
  '',
  '--max-position 5 --max-position EURUSD=1',
  '--max-position EURUSD=1 --max-position EURUSD=2',
  '--max-orders-per-minute ten',
  '--max-daily-loss 5 --remove maxDailyLoss',
])('set-limits sends nothing for "%s"', async (options) => {
  const { cli, seen } = await against([500, {}]);
  expect([(await cli(`accounts set-limits ${ACCOUNT} ${options}`.trim())).code, seen]).toEqual([2, []]);
});
