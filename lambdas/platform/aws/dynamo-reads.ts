import { BatchGetItemCommand, type DynamoDBClient, type KeysAndAttributes } from '@aws-sdk/client-dynamodb';
import type { Clock } from '../clock.ts';
import type { Key, Table } from '../table.ts';
import { tries } from './backoff.ts';
import { fromAttributes, keyAttributes, keyOf } from './dynamo-items.ts';

const MAX_BATCH_KEYS = 100;

interface Batch {
  keys: Map<string, Key>;
  items: Promise<Map<string, unknown>>;
}

const nameOf = ({ pk, sk }: Key): string => `${pk}\n${sk}`;

/** A tick that is queued from a microtask runs when all other microtasks have. */
const endOfTurn = (): Promise<void> => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/** Joins the gets of one turn of the event loop into one consistent `BatchGetItem`. */
export function batchedGet(
  client: DynamoDBClient,
  tableName: string,
  clock: Clock,
  fail: (error: unknown) => never,
): Table['get'] {
  let filling: Batch | undefined;

  async function fetch(keys: Key[]): Promise<Map<string, unknown>> {
    const items = new Map<string, unknown>();
    let wanted: KeysAndAttributes['Keys'] = keys.map(keyAttributes);
    for await (const _ of tries(clock)) {
      const command: BatchGetItemCommand = new BatchGetItemCommand({
        RequestItems: { [tableName]: { Keys: wanted, ConsistentRead: true } },
      });
      const reply = await client.send(command);
      for (const item of reply.Responses?.[tableName] ?? []) items.set(nameOf(keyOf(item)), fromAttributes(item));
      // An unprocessed key is not an absent item.
      wanted = reply.UnprocessedKeys?.[tableName]?.Keys;
      if (!wanted?.length) return items;
    }
    throw new Error('DynamoDB kept leaving keys unprocessed');
  }

  function open(): Batch {
    const keys = new Map<string, Key>();
    const items = endOfTurn().then(() => {
      if (filling?.keys === keys) filling = undefined;
      return fetch([...keys.values()]).catch(fail);
    });
    return { keys, items };
  }

  return async <T>(key: Key): Promise<T | undefined> => {
    if (!filling || filling.keys.size === MAX_BATCH_KEYS) filling = open();
    filling.keys.set(nameOf(key), key);
    return (await filling.items).get(nameOf(key)) as T | undefined;
  };
}
