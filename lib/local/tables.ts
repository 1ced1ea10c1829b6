import {
  CreateTableCommand,
  type CreateTableInput,
  DescribeTimeToLiveCommand,
  DynamoDBClient,
  ResourceInUseException,
  type StreamViewType,
  type TimeToLiveSpecification,
  UpdateTimeToLiveCommand,
  waitUntilTableExists,
} from '@aws-sdk/client-dynamodb';
import { UserError } from '../user-error.ts';
import { localAwsConfig } from './local-aws-config.ts';
import type { Template } from './template.ts';

interface TableProperties extends Omit<CreateTableInput, 'TableName' | 'StreamSpecification'> {
  StreamSpecification?: { StreamViewType: StreamViewType };
  TimeToLiveSpecification?: TimeToLiveSpecification;
}

/** Makes whichever of the template's tables are missing. Returns each table's stream ARN, by its name. */
export async function createTables(template: Template, dynamodbUrl: string): Promise<Map<string, string | undefined>> {
  const client = new DynamoDBClient(localAwsConfig(dynamodbUrl));
  const streams = new Map<string, string | undefined>();
  try {
    for (const { id, properties } of template.resources<TableProperties>('AWS::DynamoDB::Table')) {
      streams.set(id, await createTable(client, id, properties));
    }
    return streams;
  } catch (error) {
    throw new UserError(
      `No tables could be made at ${dynamodbUrl} (${(error as Error).message}). Is DynamoDB running there?`,
    );
  } finally {
    client.destroy();
  }
}

async function createTable(
  client: DynamoDBClient,
  TableName: string,
  properties: TableProperties,
): Promise<string | undefined> {
  const { AttributeDefinitions, KeySchema, GlobalSecondaryIndexes, BillingMode, TimeToLiveSpecification } = properties;
  const StreamSpecification = properties.StreamSpecification && {
    ...properties.StreamSpecification,
    StreamEnabled: true,
  };
  const definition = { AttributeDefinitions, KeySchema, GlobalSecondaryIndexes, BillingMode, StreamSpecification };
  try {
    await client.send(new CreateTableCommand({ TableName, ...definition }));
  } catch (error) {
    if (!(error instanceof ResourceInUseException)) throw error;
  }
  const { reason } = await waitUntilTableExists({ client, minDelay: 1, maxWaitTime: 30 }, { TableName });

  if (TimeToLiveSpecification) {
    const { TimeToLiveDescription: ttl } = await client.send(new DescribeTimeToLiveCommand({ TableName }));
    if (ttl?.TimeToLiveStatus === 'DISABLED')
      await client.send(new UpdateTimeToLiveCommand({ TableName, TimeToLiveSpecification }));
  }
  return reason?.Table?.LatestStreamArn;
}
