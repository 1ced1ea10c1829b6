import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { expect, onTestFinished, test } from 'vitest';
import { startDynamoDbLocal } from '../../lib/local/dynamodb-local.ts';
import { localAwsConfig } from '../../lib/local/local-aws-config.ts';
import { scratchFolder } from '../support/helpers.ts';

test('DynamoDB Local answers a transaction only once a kill could not take it back', async () => {
  const folder = scratchFolder();
  const database = await startDynamoDbLocal(folder);
  onTestFinished(database.stop);
  await database.ready();
  const [client, TableName] = [new DynamoDB(localAwsConfig(database.url)), 'durable'];
  await client.createTable({
    TableName,
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: [{ AttributeName: 'pk', KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName: 'pk', AttributeType: 'N' }],
  });

  // SQLite undoes a transaction whose journal it finds when it starts.
  const undoable = [];
  for (let index = 0; index < 100; index++) {
    await client.transactWriteItems({ TransactItems: [{ Put: { TableName, Item: { pk: { N: `${index}` } } } }] });
    if (existsSync(join(folder, 'shared-local-instance.db-journal'))) undoable.push(index);
  }
  expect(undoable).toEqual([]);
  expect(existsSync(join(folder, 'shared-local-instance.db'))).toBe(true);
});
