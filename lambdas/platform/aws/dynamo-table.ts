import { type DynamoDBClient, QueryCommand, type QueryCommandInput } from '@aws-sdk/client-dynamodb';
import type { Clock } from '../clock.ts';
import { OPEN_INDEX } from '../layout.ts';
import type { Range, Table, Write } from '../table.ts';
import { type Attributes, fromAttributes, keyOf } from './dynamo-items.ts';
import { batchedGet } from './dynamo-reads.ts';
import { conditionalWrite } from './dynamo-writes.ts';

/** `onFailure` hears of each call that fails for good, after every retry. */
export function dynamoTable(
  client: DynamoDBClient,
  tableName: string,
  clock: Clock,
  onFailure = (): void => {},
): Table {
  const fail = (error: unknown): never => {
    onFailure();
    throw error;
  };
  const write = conditionalWrite(client, tableName, clock);

  async function* items(query: Omit<QueryCommandInput, 'TableName'>): AsyncGenerator<Attributes> {
    let ExclusiveStartKey: Attributes | undefined;
    do {
      const page = await client
        .send(new QueryCommand({ ...query, TableName: tableName, ExclusiveStartKey }))
        .catch(fail);
      yield* page.Items ?? [];
      ExclusiveStartKey = page.LastEvaluatedKey;
    } while (ExclusiveStartKey);
  }

  return {
    get: batchedGet(client, tableName, clock, fail),
    write: <T>(...writes: Write[]) => write<T>(...writes).catch(fail),

    async *query<T>({ pk, from, to, descending, pageSize }: Range) {
      // DynamoDB calls an empty range an error.
      if (from > to) return;
      const found = items({
        KeyConditionExpression: 'pk = :pk AND sk BETWEEN :from AND :to',
        ExpressionAttributeValues: { ':pk': { S: pk }, ':from': { S: from }, ':to': { S: to } },
        ScanIndexForward: !descending,
        ConsistentRead: true,
        Limit: pageSize,
      });
      for await (const item of found) yield fromAttributes<T>(item);
    },

    async *openKeys(shard, pk) {
      const found = items({
        IndexName: OPEN_INDEX.name,
        KeyConditionExpression: `${OPEN_INDEX.attribute} = :shard${pk ? ' AND pk = :pk' : ''}`,
        ExpressionAttributeValues: { ':shard': { S: shard }, ...(pk && { ':pk': { S: pk } }) },
      });
      for await (const item of found) yield keyOf(item);
    },
  };
}
