import {
  DescribeTableCommand,
  DescribeTimeToLiveCommand,
  type DynamoDBClient,
  ResourceNotFoundException,
  type TableDescription,
  UpdateContinuousBackupsCommand,
  UpdateTableCommand,
  UpdateTimeToLiveCommand,
  waitUntilTableExists,
} from '@aws-sdk/client-dynamodb';
import { OPEN_INDEX, TTL_ATTRIBUTE } from '../../lambdas/platform/layout.ts';
import { UserError } from '../user-error.ts';
import type { Deployment } from './deployment.ts';

export async function describeTable(client: DynamoDBClient, TableName: string): Promise<TableDescription> {
  const { Table = {} } = await client.send(new DescribeTableCommand({ TableName })).catch((error: unknown) => {
    throw error instanceof ResourceNotFoundException ? new UserError(`There is no table ${TableName}.`) : error;
  });
  if (Table.TableStatus === 'CREATING')
    throw new UserError(`${TableName} is still being restored. Wait until it is active.`);
  if (!Table.GlobalSecondaryIndexes?.some(({ IndexName }) => IndexName === OPEN_INDEX.name))
    throw new UserError(`${TableName} has no index "${OPEN_INDEX.name}". Restore Orderonce's table, with its indexes.`);
  if (Table.Replicas?.length) throw new UserError(`${TableName} is a global table. Remove its other replicas first.`);
  return Table;
}

/** Turns on the settings that a restore leaves off. Returns the stream's ARN. */
export async function prepareTable({ dynamodb: client, hasBackups }: Deployment, TableName: string): Promise<string> {
  async function update(change: object): Promise<void> {
    await client.send(new UpdateTableCommand({ TableName, ...change }));
    await waitUntilTableExists({ client, minDelay: 1, maxDelay: 5, maxWaitTime: 600 }, { TableName });
  }
  const { StreamSpecification, DeletionProtectionEnabled } = await describeTable(client, TableName);
  if (!StreamSpecification?.StreamEnabled)
    await update({ StreamSpecification: { StreamEnabled: true, StreamViewType: 'NEW_IMAGE' } });

  const { TimeToLiveDescription } = await client.send(new DescribeTimeToLiveCommand({ TableName }));
  if (TimeToLiveDescription?.TimeToLiveStatus === 'DISABLED') {
    const TimeToLiveSpecification = { Enabled: true, AttributeName: TTL_ATTRIBUTE };
    await client.send(new UpdateTimeToLiveCommand({ TableName, TimeToLiveSpecification }));
  }

  if (hasBackups) {
    const PointInTimeRecoverySpecification = { PointInTimeRecoveryEnabled: true };
    await client.send(new UpdateContinuousBackupsCommand({ TableName, PointInTimeRecoverySpecification }));
    if (!DeletionProtectionEnabled) await update({ DeletionProtectionEnabled: true });
  }
  return (await describeTable(client, TableName)).LatestStreamArn ?? '';
}
