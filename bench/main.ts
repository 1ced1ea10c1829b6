import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startDynamoDbLocal } from '../lib/local/dynamodb-local.ts';
import { startLocalStack } from '../lib/local/local-stack.ts';
import { rounded } from './contender.ts';
import { startInstantVenue } from './instant-venue.ts';
import { versusStock } from './versus-stock.ts';

const { values: flags } = parseArgs({ options: { json: { type: 'boolean' } } });

const scratch = mkdtempSync(join(tmpdir(), 'orderonce-bench-'));
// In memory, so that the figures are not this disk's.
const database = await startDynamoDbLocal(scratch, { inMemory: true });
await database.ready();
const stack = await startLocalStack({ port: 0, dataDirectory: scratch, dynamodbUrl: database.url });
const venue = await startInstantVenue();

try {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`;
  const { newOrder, replay } = await versusStock(stack, venue, scratch);
  const headline = {
    newOrderLatencyRatio: rounded(newOrder.orderonce.medianMs / newOrder.stock.medianMs),
    newOrderCpuRatio: rounded(newOrder.orderonce.cpuMs / newOrder.stock.cpuMs),
    replayLatencyRatio: rounded(replay.orderonce.medianMs / replay.stock.medianMs),
  };
  if (flags.json) {
    console.log(JSON.stringify({ machine, headline, newOrder, replay }));
  } else {
    console.log(`${machine}, DynamoDB Local in memory. These are not AWS's latencies.`);
    console.table({
      'new order, Orderonce': newOrder.orderonce,
      'new order, stock recipe': newOrder.stock,
      'replay, Orderonce': replay.orderonce,
      'replay, stock recipe': replay.stock,
    });
    console.table(headline);
  }
} finally {
  await Promise.all([venue.stop(), stack.stop()]);
  await database.stop();
  rmSync(scratch, { recursive: true, force: true });
}
