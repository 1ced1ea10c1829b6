import { setTimeout } from 'node:timers/promises';
import {
  DescribeStreamCommand,
  DynamoDBStreamsClient,
  GetRecordsCommand,
  GetShardIteratorCommand,
} from '@aws-sdk/client-dynamodb-streams';
import type { DynamoDBBatchResponse } from 'aws-lambda';
import { localAwsConfig } from './local-aws-config.ts';
import type { Invoke } from './local-function.ts';

export interface MappingProperties {
  EventSourceArn: string;
  FunctionName: string;
  BatchSize: number;
  MaximumRetryAttempts: number;
  FilterCriteria: { Filters: { Pattern: string }[] };
}

export interface PollerOptions {
  dynamodbUrl: string;
  streamArn: string | undefined;
  mapping: MappingProperties;
  invoke: Invoke;
  signal: AbortSignal;
}

/** Lambda polls each shard four times a second. */
const POLL_EVERY_MS = 250;

/** Event filtering, as far as `exists` goes. */
function matchesPattern(pattern: unknown, value: unknown): boolean {
  if (Array.isArray(pattern)) return pattern.some(({ exists }) => exists === (value !== undefined));
  return Object.entries(pattern as object).every(([name, inner]) =>
    matchesPattern(inner, (value as Record<string, unknown>)?.[name]),
  );
}

/**
 * Stands in for Lambda's stream poller, and returns once it is listening. It keeps no checkpoint: it starts at the
 * stream's end, also after any error, and the sweep finds what that passes over.
 */
export async function pollStream({
  dynamodbUrl,
  streamArn: StreamArn,
  mapping,
  invoke,
  signal,
}: PollerOptions): Promise<void> {
  const client = new DynamoDBStreamsClient(localAwsConfig(dynamodbUrl));
  const patterns = mapping.FilterCriteria.Filters.map(({ Pattern }) => JSON.parse(Pattern));
  const iterators = new Map<string, string | undefined>();

  async function findShards(ShardIteratorType: 'LATEST' | 'TRIM_HORIZON'): Promise<void> {
    const { StreamDescription } = await client.send(new DescribeStreamCommand({ StreamArn }));
    for (const { ShardId = '' } of StreamDescription?.Shards ?? []) {
      if (iterators.has(ShardId)) continue;
      const { ShardIterator } = await client.send(
        new GetShardIteratorCommand({ StreamArn, ShardId, ShardIteratorType }),
      );
      iterators.set(ShardId, ShardIterator);
    }
  }

  async function deliver(Records: object[]): Promise<void> {
    for (let retries = 0; retries <= mapping.MaximumRetryAttempts && !signal.aborted; retries++) {
      const answer = await invoke(mapping.FunctionName, { Records }).catch(() => undefined);
      if ((answer as DynamoDBBatchResponse | undefined)?.batchItemFailures.length === 0) return;
    }
  }

  async function poll(): Promise<void> {
    if (iterators.size === 0) await findShards('LATEST');
    for (const [shardId, ShardIterator] of iterators) {
      if (!ShardIterator) continue;
      const { Records = [], NextShardIterator } = await client.send(new GetRecordsCommand({ ShardIterator }));
      iterators.set(shardId, NextShardIterator);
      const wanted = Records.filter((record) => patterns.some((pattern) => matchesPattern(pattern, record)));
      while (wanted.length > 0) await deliver(wanted.splice(0, mapping.BatchSize));
      if (!NextShardIterator) await findShards('TRIM_HORIZON');
    }
  }

  await findShards('LATEST');
  void (async () => {
    while (await setTimeout(POLL_EVERY_MS, true, { signal }).catch(() => false)) {
      await poll().catch(() => iterators.clear());
    }
    client.destroy();
  })();
}
