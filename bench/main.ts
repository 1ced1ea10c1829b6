import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startDynamoDbLocal } from '../lib/local/dynamodb-local.ts';
import { type LocalStack, startLocalStack } from '../lib/local/local-stack.ts';
import { rounded } from './contender.ts';
import { versusHistory } from './history.ts';
import { type InstantVenue, startInstantVenue } from './instant-venue.ts';
import { timeRoutes } from './routes.ts';
import { versusStock } from './versus-stock.ts';

type Part = (stack: LocalStack, venue: InstantVenue, scratch: string) => Promise<Record<string, object>>;

const PARTS: Record<string, Part> = {
  async stock(...rig) {
    const { newOrder, replay } = await versusStock(...rig);
    const headline = {
      newOrderLatencyRatio: rounded(newOrder.orderonce.medianMs / newOrder.stock.medianMs),
      newOrderCpuRatio: rounded(newOrder.orderonce.cpuMs / newOrder.stock.cpuMs),
      replayLatencyRatio: rounded(replay.orderonce.medianMs / replay.stock.medianMs),
    };
    return { newOrder, replay, headline };
  },
  routes: async (stack) => ({ routes: await timeRoutes(stack) }),
  history: async (stack, venue) => ({ history: await versusHistory(stack, venue) }),
};

/** Each part gets a new stack, on a DynamoDB Local that is in memory so that the figures are not this disk's. */
async function run(part: Part): ReturnType<Part> {
  const scratch = mkdtempSync(join(tmpdir(), 'orderonce-bench-'));
  const database = await startDynamoDbLocal(scratch, { inMemory: true });
  await database.ready();
  const stack = await startLocalStack({ port: 0, dataDirectory: scratch, dynamodbUrl: database.url });
  const venue = await startInstantVenue();
  try {
    return await part(stack, venue, scratch);
  } finally {
    await Promise.all([venue.stop(), stack.stop()]);
    await database.stop();
    rmSync(scratch, { recursive: true, force: true });
  }
}

const { values: flags, positionals } = parseArgs({ options: { json: { type: 'boolean' } }, allowPositionals: true });
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`;
if (!flags.json) console.log(`${machine}, DynamoDB Local in memory. These are not AWS's latencies.`);

const results = { machine };
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const part = PARTS[name];
  if (!part) throw new Error(`There is no part "${name}". The parts are ${Object.keys(PARTS).join(', ')}.`);
  const tables = await run(part);
  Object.assign(results, tables);
  for (const [title, table] of flags.json ? [] : Object.entries(tables)) {
    console.log(`\n${title}`);
    console.table(table);
  }
}
if (flags.json) console.log(JSON.stringify(results));
