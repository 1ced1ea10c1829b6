import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Routing } from '../lambdas/platform/settings.ts';
import type { FunctionProperties } from '../lib/local/local-function.ts';
import { type LocalStack, startLocalStack } from '../lib/local/local-stack.ts';
import { type Capacity, capacityOf } from './capacity.ts';
import { rounded, startContender } from './contender.ts';
import { startCountingProxy } from './counting-proxy.ts';
import { built, functionOf, newAccount, orderEvent, type Rig, request } from './rig.ts';

/** US dollars for a million, in us-east-1. */
const PRICES = {
  gatewayRequests: 1,
  invocations: 0.2,
  gbSeconds: 13.3334,
  writeUnits: 0.625,
  readUnits: 0.125,
  transitions: 25,
  logKb: 0.5 / 1.048576,
};

/** What cannot be counted here. */
const ASSUMED = {
  dynamodbCallMs: 8,
  venueMs: 100,
  /** Lambda's own three lines for each invocation. */
  platformLogKb: 0.3,
  accessLogKb: 0.2,
};

/** The shortest way through the state machine: Route, the choice, and success. */
const TRANSITIONS_PER_EXECUTION = 3;
const ORDERS = 20;

export type Bill = Record<'gateway' | 'lambda' | 'dynamodb' | 'stepFunctions' | 'logs' | 'total', number>;

export interface Costs {
  counted: Record<Routing | 'stock', Capacity & { dynamodbCalls: number }>;
  usdPerMillion: Record<Routing, Bill>;
}

export async function costs(rig: Rig): Promise<Costs> {
  const [inline, workflow] = [await costOf(rig, 'inline'), await costOf(rig, 'workflow')];
  return {
    counted: { inline: inline.counted, workflow: workflow.counted, stock: await stockCapacity(rig) },
    usdPerMillion: { inline: inline.bill, workflow: workflow.bill },
  };
}

/** Counts what filled market orders use on a whole stack, and prices it. */
async function costOf(
  { stack: { dynamodbUrl }, venue, scratch }: Rig,
  routing: Routing,
): Promise<{ counted: Costs['counted']['inline']; bill: Bill }> {
  const proxy = await startCountingProxy(dynamodbUrl);
  const stack = await startLocalStack({
    port: 0,
    dataDirectory: join(scratch, routing),
    dynamodbUrl: proxy.url,
    settings: { routing },
  });
  const accountId = await newAccount(stack, { baseUrl: venue.url });
  const place = (): Promise<unknown> =>
    request(stack, 'POST', `/v1/accounts/${accountId}/orders`, { symbol: 'EURUSD', side: 'buy', quantity: '0.25' });
  // This one starts the functions.
  await place();
  await setTimeout(500);
  const executionsBefore = stack.stateMachines.executions.size;
  const [callsBefore, logBefore] = [proxy.calls.length, readFileSync(stack.logFile).length];
  for (let index = 0; index < ORDERS; index++) await place();
  await setTimeout(500);
  const executions = (stack.stateMachines.executions.size - executionsBefore) / ORDERS;
  await stack.stop();
  await proxy.stop();

  const calls = proxy.calls.slice(callsBefore).filter(({ operation }) => /Items?$/.test(operation));
  const { writeUnits, readUnits, largestItemBytes } = capacityOf(calls);
  const counted = {
    dynamodbCalls: calls.length / ORDERS,
    writeUnits: writeUnits / ORDERS,
    readUnits: readUnits / ORDERS,
    largestItemBytes,
  };
  // Each execution is started by a dispatcher, and runs the worker once.
  const invocations = 1 + 2 * executions;
  const seconds = (counted.dynamodbCalls * ASSUMED.dynamodbCallMs + ASSUMED.venueMs) / 1000;
  const logKb =
    (readFileSync(stack.logFile).length - logBefore) / 1024 / ORDERS +
    invocations * ASSUMED.platformLogKb +
    ASSUMED.accessLogKb;
  const parts = {
    gateway: PRICES.gatewayRequests,
    lambda: invocations * PRICES.invocations + seconds * memoryGb(stack) * PRICES.gbSeconds,
    dynamodb: counted.writeUnits * PRICES.writeUnits + counted.readUnits * PRICES.readUnits,
    stepFunctions: executions * TRANSITIONS_PER_EXECUTION * PRICES.transitions,
    logs: logKb * PRICES.logKb,
  };
  const total = Object.values(parts).reduce((all, part) => all + part);
  return {
    counted,
    bill: Object.fromEntries(Object.entries({ ...parts, total }).map(([name, usd]) => [name, rounded(usd)])) as Bill,
  };
}

function memoryGb({ template }: LocalStack): number {
  const api = template
    .resources<FunctionProperties & { MemorySize: number }>('AWS::Lambda::Function')
    .find(({ id }) => id.includes('ApiFunction'));
  return (api?.properties.MemorySize ?? Number.NaN) / 1024;
}

async function stockCapacity(rig: Rig): Promise<Costs['counted']['stock']> {
  const { stack, venue } = rig;
  const accountId = await newAccount(stack, { baseUrl: venue.url });
  const proxy = await startCountingProxy(stack.dynamodbUrl);
  const stock = await startContender(built(rig, 'stock-recipe'), {
    ...functionOf(stack, 'Api').env,
    AWS_ENDPOINT_URL_DYNAMODB: proxy.url,
  });
  await stock.run([orderEvent(stack, accountId, 0)]);
  const callsBefore = proxy.calls.length;
  assert.deepEqual((await stock.run([orderEvent(stack, accountId, 1)])).statuses, [201]);
  stock.stop();
  await proxy.stop();
  const calls = proxy.calls.slice(callsBefore);
  return { dynamodbCalls: calls.length, ...capacityOf(calls) };
}
