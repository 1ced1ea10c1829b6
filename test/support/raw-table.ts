import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocument, paginateScan } from '@aws-sdk/lib-dynamodb';
import { localAwsConfig } from '../../lib/local/local-aws-config.ts';

/** The table as it is stored, read without any of the product's code. */
export function rawTable(url, TableName) {
  const client = DynamoDBDocument.from(new DynamoDBClient({ ...localAwsConfig(url), cacheMiddleware: false }));
  const get = async (Key) => (await client.get({ TableName, Key, ConsistentRead: true })).Item;
  const table = {
    put: (Item) => client.put({ TableName, Item }),
    remove: ({ pk, sk }) => client.delete({ TableName, Key: { pk, sk } }),
    order(publicId) {
      const id = publicId.split('_')[1];
      return get({ pk: `A#acc_${id.slice(0, 12)}`, sk: `O#${id.slice(12)}` });
    },
    keyRecordOf: async (publicId) => get({ pk: (await table.order(publicId)).keyHash, sk: 'KEY' }),
    async partition(pk) {
      const query = { KeyConditionExpression: 'pk = :pk', ExpressionAttributeValues: { ':pk': pk } };
      return (await client.query({ TableName, ConsistentRead: true, ...query })).Items;
    },
    async dump() {
      const items = [];
      for await (const page of paginateScan({ client }, { TableName })) items.push(...page.Items);
      return items;
    },
  };
  return table;
}
