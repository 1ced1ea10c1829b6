import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { BatchWriteItemCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { newId, serialOf } from '../lambdas/domain/id.ts';
import type { Operation } from '../lambdas/domain/operation.ts';
import { toAttributes } from '../lambdas/platform/aws/dynamo-items.ts';
import { dynamoTable } from '../lambdas/platform/aws/dynamo-table.ts';
import { systemClock } from '../lambdas/platform/clock.ts';
import { concurrently } from '../lambdas/platform/concurrently.ts';
import { layout } from '../lambdas/platform/layout.ts';
import { DAY_MS, HOUR_MS, INDEX_LAG_MS } from '../lambdas/platform/timing.ts';
import { localAwsConfig } from '../lib/local/local-aws-config.ts';
import type { LocalStack } from '../lib/local/local-stack.ts';
import { figuresOf, startContender } from './contender.ts';
import { startCountingProxy } from './counting-proxy.ts';
import { rounded } from './figures.ts';
import { apiEvent, functionOf, newAccount, type Rig, request } from './rig.ts';

export interface Cost {
  medianMs: number;
  dynamodbCalls: number;
  dynamodbKb: number;
  venueCalls: number;
  venueRows: number;
}

const SIZES = [1_000, 100_000];
const WORKING_ORDERS = 20;
const FILLED_ORDERS = 20;
const WARM_UPS = 200;
const REPEATS = 30;

/** What reads and the sweep cost on one account, as its finished orders grow in the table and at the venue alike. */
export async function versusHistory({ stack, venue }: Rig): Promise<Record<string, Cost>> {
  const accountId = await newAccount(stack, { baseUrl: venue.url });
  const place = async (terms: object): Promise<string> =>
    (
      await request(stack, 'POST', `/v1/accounts/${accountId}/orders`, {
        symbol: 'KEPT',
        side: 'buy',
        quantity: 1,
        ...terms,
      })
    ).order.id;
  const [filledId = ''] = await concurrently(Array(FILLED_ORDERS).keys(), 1, () => place({}));
  const [workingId] = await concurrently(Array(WORKING_ORDERS).keys(), 1, () =>
    place({ type: 'limit', limitPrice: 1 }),
  );
  // Until then, the list of open orders reads these from the table as well as through the index.
  await setTimeout(INDEX_LAG_MS);

  const proxy = await startCountingProxy(stack.dynamodbUrl);
  const start = (name: string) => {
    const { bundleFolder, env } = functionOf(stack, name);
    return startContender(bundleFolder, { ...env, AWS_ENDPOINT_URL_DYNAMODB: proxy.url });
  };
  const [api, sweep] = [await start('Api'), await start('Sweep')];
  const get = (path: string, pathParameters: object, rawQueryString = ''): object =>
    apiEvent(stack, `GET /v1/${path}`, { pathParameters, rawQueryString });
  const cases = [
    ['read a filled order', api, get('orders/{id}', { id: filledId })],
    ['read a working order', api, get('orders/{id}', { id: workingId })],
    ['list 50 orders', api, get('accounts/{accountId}/orders', { accountId })],
    ['list open orders', api, get('accounts/{accountId}/orders', { accountId }, 'status=open')],
    ['list 20 recorded fills', api, get('executions', {}, `accountId=${accountId}&limit=20`)],
    ['list 20 fills older than the books', api, get('accounts/{accountId}/executions', { accountId }, 'limit=20')],
    ['sweep', sweep, {}],
  ] as const;

  // Warms the functions up, and lets the orders take on what the venue says of them before they are copied.
  for (const [, contender, event] of cases) await contender.run(Array(WARM_UPS).fill(event));

  const costs: [string, Cost][] = [];
  const times: number[] = [];
  for (const size of SIZES) {
    // Spread over a month that ended some hours ago.
    const added = Array.from(
      { length: size - times.length },
      (_, index) => Date.now() - 4 * HOUR_MS - Math.floor((index / size) * 30 * DAY_MS),
    );
    await copyOrder(stack, accountId, filledId, added);
    for (const atMs of added) times.push(atMs);
    venue.setPast(times.toSorted((left, right) => left - right));

    for (const [name, contender, event] of cases) {
      proxy.calls.length = 0;
      Object.assign(venue.counts, { reads: 0, rows: 0 });
      const sample = await contender.run(Array(REPEATS).fill(event));
      assert.ok(contender === sweep || sample.statuses.every((status) => status === 200));
      const each = (total: number): number => rounded(total / REPEATS);
      const cost = {
        dynamodbCalls: each(proxy.calls.length),
        dynamodbKb: each(proxy.calls.reduce((bytes, { answer }) => bytes + answer.length, 0) / 1024),
        venueCalls: each(venue.counts.reads),
        venueRows: each(venue.counts.rows),
      };
      costs.push([
        `${name}, ${size.toLocaleString('en')} finished`,
        { medianMs: figuresOf([sample]).medianMs, ...cost },
      ]);
    }
  }
  api.stop();
  sweep.stop();
  await proxy.stop();
  return Object.fromEntries(cases.flatMap(([name]) => costs.filter(([label]) => label.startsWith(name))));
}

/** Writes finished orders straight into the table, as copies of a real one. */
async function copyOrder(stack: LocalStack, accountId: string, orderId: string, timesMs: number[]): Promise<void> {
  const client = new DynamoDBClient(localAwsConfig(stack.dynamodbUrl));
  const tableName = functionOf(stack, 'Api').env.TABLE_NAME ?? '';
  const original = await dynamoTable(client, tableName, systemClock).get<Operation>(
    layout.operation(accountId, serialOf(orderId.slice(4))),
  );
  const starts = Array.from({ length: Math.ceil(timesMs.length / 25) }, (_, index) => index * 25);
  await concurrently(starts, 4, (start) => {
    const puts = timesMs.slice(start, start + 25).map((atMs) => {
      const id = newId(accountId, original?.keyHash ?? '', atMs);
      return {
        PutRequest: {
          Item: toAttributes(layout.operation(accountId, serialOf(id)), { ...original, id, closedAtMs: atMs }),
        },
      };
    });
    return client.send(new BatchWriteItemCommand({ RequestItems: { [tableName]: puts } }));
  });
  client.destroy();
}
