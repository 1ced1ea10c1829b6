import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../build/bundle.ts';
import { OrderonceClient } from '../lib/client/index.ts';
import { newAccount, type Rig, request } from './rig.ts';
import { type Timings, timer } from './timer.ts';

const ORDER = { symbol: 'EURUSD', side: 'buy', quantity: '2' } as const;

/** The client and the command line, beside the bare HTTP that they wrap. The command is the one that `npm ci` built. */
export async function timeInterfaces({ stack, scratch }: Rig): Promise<Timings> {
  const { timings, time, timeAtSizes } = timer(() => newAccount(stack));
  const client = new OrderonceClient(stack);
  const orderonce = (accountId: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(process.execPath, [join(ROOT, 'dist/orderonce.js'), ...args, '--account', accountId], {
      env: { ORDERONCE_URL: stack.url, ORDERONCE_API_KEY: stack.apiKey },
    });

  await time('order, by fetch', async (id) => () => request(stack, 'POST', `/v1/accounts/${id}/orders`, ORDER));
  await time('order, by the client', async (id) => () => client.placeOrder(id, ORDER, { key: randomUUID() }));
  await time(
    'orderonce order',
    async (id) => () => orderonce(id, 'order', 'buy', '2', 'EURUSD', '--key', randomUUID()),
  );
  for (const flag of ['--dry-run', '--yes']) {
    await timeAtSizes(`orderonce submit ${flag}, rows`, 50, async (id, rows) => {
      const file = join(scratch, 'basket.csv');
      writeFileSync(
        file,
        `symbol,side,quantity\n${Array.from({ length: rows }, (_, row) => `EURUSD,buy,${row + 1}\n`).join('')}`,
      );
      return () => orderonce(id, 'submit', file, '--id', randomUUID(), flag);
    });
  }
  return timings;
}
