import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';

const file = () => join(inject('scratch'), 'aws-calls');

/** Tables have a new name in each stack, and a restored one stands in for the original. */
export const resourceName = (name) =>
  name
    .replace(/^.*:table\//, '')
    .replace(/^[^/]*-[^/]*/, (table) => (table.includes('Paper') ? 'paper table' : 'table'));

const INNER = { Put: 'PutItem', Update: 'UpdateItem', Delete: 'DeleteItem', ConditionCheck: 'ConditionCheckItem' };

/** What IAM would be asked. It judges a transaction by the actions inside it. */
function actionsOf({ operation, body }) {
  const { TransactItems, RequestItems, TableName, IndexName } = JSON.parse(body);
  if (TransactItems)
    return TransactItems.flatMap(Object.entries).map(([kind, inner]) => [INNER[kind], inner.TableName]);
  if (RequestItems) return Object.keys(RequestItems).map((table) => [operation, table]);
  return [[operation, IndexName ? `${TableName}/index/${IndexName}` : TableName]];
}

/** Adds to the record of what each function has done in this run of the suite. */
export function recordAwsCalls(others, dynamoDbCalls = []) {
  const lines = dynamoDbCalls
    .filter(({ caller }) => caller)
    .flatMap((call) =>
      actionsOf(call).map(([action, table]) => `${call.caller} dynamodb:${action} ${resourceName(table)}`),
    );
  appendFileSync(file(), [...new Set([...others, ...lines]), ''].join('\n'));
}

export const recordedAwsCalls = () => new Set(readFileSync(file(), 'utf8').match(/^\w.*/gm));
