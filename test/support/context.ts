import { randomUUID } from 'node:crypto';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { inject } from 'vitest';
import { dynamoTable } from '../../lambdas/platform/aws/dynamo-table.ts';
import { exchange } from '../../lambdas/platform/http-exchange.ts';
import { systemRandom } from '../../lambdas/platform/ids.ts';
import { createKeyring } from '../../lambdas/platform/keyring.ts';
import { ADAPTERS } from '../../lambdas/venues/adapters.ts';
import { localAwsConfig } from '../../lib/local/local-aws-config.ts';

/** A clock that moves only when it is told to, or slept on. */
function handClock(nowMs = Date.UTC(2027, 0, 4)) {
  const clock = {
    ms: nowMs,
    nowMs: () => clock.ms,
    async sleep(ms) {
      clock.ms += ms;
    },
  };
  return clock;
}

/** An empty table in the real DynamoDB Local. As after a restore, it has no stream and no TTL. */
export async function newTable() {
  const client = new DynamoDBClient(localAwsConfig(inject('dynamodbUrl')));
  const TableName = randomUUID();
  await client.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: ['pk', 'sk', 'openShard'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      GlobalSecondaryIndexes: [
        {
          IndexName: 'open',
          KeySchema: [
            { AttributeName: 'openShard', KeyType: 'HASH' },
            { AttributeName: 'pk', KeyType: 'RANGE' },
          ],
          Projection: { ProjectionType: 'KEYS_ONLY' },
        },
      ],
      KeySchema: [
        { AttributeName: 'pk', KeyType: 'HASH' },
        { AttributeName: 'sk', KeyType: 'RANGE' },
      ],
    }),
  );
  return { client, TableName };
}

/** What a command needs, over a new table. */
export async function newContext(make = newTable) {
  const { client, TableName } = await make();
  const clock = handClock();
  return {
    clock,
    random: systemRandom,
    table: dynamoTable(client, TableName, clock),
    tableName: TableName,
    adapters: ADAPTERS,
    transport: exchange,
    keyring: createKeyring('test'),
    settings: {
      routing: 'inline',
      keyRetentionMs: 86_400_000,
      expiredKeyGuardMs: 30 * 86_400_000,
      allowedHosts: ['127.0.0.1'],
    },
    log: { info() {}, warn() {}, error() {} },
    measure() {},
    deadlineMs: clock.nowMs() + 28_000,
  };
}
