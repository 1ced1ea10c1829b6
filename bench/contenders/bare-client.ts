import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';

/** The least that a function which uses DynamoDB can be: the client, and one call. */

const client = new DynamoDBClient({});

export async function handler(): Promise<{ statusCode: number }> {
  await client.send(new GetItemCommand({ TableName: process.env.TABLE_NAME, Key: { pk: { S: '-' }, sk: { S: '-' } } }));
  return { statusCode: 201 };
}
