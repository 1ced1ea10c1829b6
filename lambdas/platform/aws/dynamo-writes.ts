import {
  ConditionalCheckFailedException,
  DeleteItemCommand,
  type DynamoDBClient,
  PutItemCommand,
  TransactionCanceledException,
  TransactionConflictException,
  type TransactWriteItem,
  TransactWriteItemsCommand,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import type { Clock } from '../clock.ts';
import type { Table, Write, WriteResult } from '../table.ts';
import { tries } from './backoff.ts';
import { type Attributes, fromAttributes, keyAttributes, toAttribute, toAttributes } from './dynamo-items.ts';

/** Cancellations that say nothing about the conditions. The SDK retries none of them. */
const PASSING_REASONS = new Set(['TransactionConflict', 'ThrottlingError', 'ProvisionedThroughputExceeded']);

export function conditionalWrite(client: DynamoDBClient, tableName: string, clock: Clock): Table['write'] {
  function send(actions: TransactWriteItem[]): Promise<unknown> {
    // A lone write goes outside a transaction, at half the price.
    const lone = actions.length === 1 ? actions[0] : undefined;
    if (lone?.Put) return client.send(new PutItemCommand(lone.Put));
    if (lone?.Update) return client.send(new UpdateItemCommand(lone.Update));
    if (lone?.Delete) return client.send(new DeleteItemCommand(lone.Delete));
    return client.send(new TransactWriteItemsCommand({ TransactItems: actions }));
  }

  return async <T>(...writes: Write[]): Promise<WriteResult<T>> => {
    const actions = writes.map((write) => toAction(write.tableName ?? tableName, write));
    let lastError: unknown;
    for await (const _ of tries(clock)) {
      try {
        await send(actions);
        return { written: true };
      } catch (error) {
        lastError = error;
        if (isPassing(error)) continue;
        const failed = failedCondition(error);
        if (!failed) throw error;
        return { written: false, index: failed.index, current: failed.item && fromAttributes<T>(failed.item) };
      }
    }
    throw lastError;
  };
}

/** One passing reason is enough: the condition that it hid may be the one that shows the write was our own. */
function isPassing(error: unknown): boolean {
  if (error instanceof TransactionConflictException) return true;
  if (!(error instanceof TransactionCanceledException)) return false;
  return (error.CancellationReasons ?? []).some(({ Code }) => PASSING_REASONS.has(Code ?? ''));
}

function failedCondition(error: unknown): { index: number; item: Attributes | undefined } | undefined {
  if (error instanceof ConditionalCheckFailedException) return { index: 0, item: error.Item };
  if (!(error instanceof TransactionCanceledException)) return undefined;
  const reasons = error.CancellationReasons ?? [];
  const index = reasons.findIndex(({ Code }) => Code === 'ConditionalCheckFailed');
  return index < 0 ? undefined : { index, item: reasons[index]?.Item };
}

function toAction(TableName: string, write: Write): TransactWriteItem {
  const names: Record<string, string> = {};
  const values: Attributes = {};
  const name = (attribute: string): string => enter(names, '#n', attribute);
  const equations = (attributes: Record<string, unknown>): string[] =>
    Object.entries(attributes).map(([key, value]) => `${name(key)} = ${enter(values, ':v', toAttribute(value))}`);
  const condition = write.if === 'absent' ? 'attribute_not_exists(pk)' : write.if && equations(write.if).join(' AND ');
  // Call this last: it closes the lists of names and values, which DynamoDB refuses when they are empty.
  const common = (ConditionExpression = condition) => ({
    TableName,
    ConditionExpression,
    ReturnValuesOnConditionCheckFailure: 'ALL_OLD' as const,
    ExpressionAttributeNames: unlessEmpty(names),
    ExpressionAttributeValues: unlessEmpty(values),
  });

  switch (write.action) {
    case 'put':
      return { Put: { Item: toAttributes(write.key, write.item), ...common() } };
    case 'delete':
      return { Delete: { Key: keyAttributes(write.key), ...common() } };
    case 'check':
      return { ConditionCheck: { Key: keyAttributes(write.key), ...common() } };
    case 'add': {
      const [total, amount] = [name('total'), enter(values, ':v', toAttribute(write.amount))];
      const most = write.ifAtMost === undefined ? undefined : enter(values, ':v', toAttribute(write.ifAtMost));
      const bounded = common(most && `attribute_not_exists(pk) OR ${total} <= ${most}`);
      return { Update: { Key: keyAttributes(write.key), UpdateExpression: `ADD ${total} ${amount}`, ...bounded } };
    }
    case 'update': {
      const set = write.set ? `SET ${equations(write.set).join(', ')}` : '';
      const remove = write.remove ? `REMOVE ${write.remove.map(name).join(', ')}` : '';
      return { Update: { Key: keyAttributes(write.key), UpdateExpression: `${set} ${remove}`.trim(), ...common() } };
    }
  }
}

function enter<T>(placeholders: Record<string, T>, prefix: string, value: T): string {
  const placeholder = prefix + Object.keys(placeholders).length;
  placeholders[placeholder] = value;
  return placeholder;
}

const unlessEmpty = <T extends object>(record: T): T | undefined => (Object.keys(record).length ? record : undefined);
