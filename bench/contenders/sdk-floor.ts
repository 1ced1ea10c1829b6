import {
  BatchGetItemCommand,
  PutItemCommand,
  TransactWriteItemsCommand,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import { dynamoClient } from '../../lambdas/platform/aws/dynamo-client.ts';
import { keyringFrom } from '../../lambdas/platform/aws/secrets.ts';
import { exchange, type HttpRequest } from '../../lambdas/platform/http-exchange.ts';

const client = dynamoClient();
const loadKeyring = keyringFrom(String(process.env.ROOT_SECRET_ARN));

const CALLS: Record<string, (body: string) => Promise<unknown>> = {
  BatchGetItem: (body) => client.send(new BatchGetItemCommand(JSON.parse(body))),
  TransactWriteItems: (body) => client.send(new TransactWriteItemsCommand(JSON.parse(body))),
  PutItem: (body) => client.send(new PutItemCommand(JSON.parse(body))),
  UpdateItem: (body) => client.send(new UpdateItemCommand(JSON.parse(body))),
};

/** Fetches the secret once, and passes requests that were made beforehand through the AWS SDK. Nothing else. */
export async function handler(requests: HttpRequest[]): Promise<{ statusCode: number }> {
  await loadKeyring();
  for (const request of requests) {
    const call = CALLS[request.headers['x-amz-target']?.split('.')[1] ?? ''];
    await (call ? call(request.body ?? '') : exchange(request));
  }
  return { statusCode: 201 };
}
