import type { DynamoDBBatchResponse, DynamoDBStreamEvent } from 'aws-lambda';
import type { Log } from '../domain/context.ts';
import type { Operation } from '../domain/operation.ts';
import { logFields } from '../orders/store/log-fields.ts';
import { type Attributes, fromAttributes } from '../platform/aws/dynamo-items.ts';

/**
 * Groups the records' items by `nameOf`, in their order, and does `work` for all groups at once. An item with no name is
 * passed over. Names the records that Lambda must deliver again.
 */
export async function eachGroup<Item extends object>(
  log: Log,
  { Records }: DynamoDBStreamEvent,
  nameOf: (item: Item) => string | undefined,
  work: (name: string, items: Item[]) => Promise<void>,
): Promise<DynamoDBBatchResponse> {
  const groups = new Map<string, { items: Item[]; itemIdentifier: string }>();
  for (const { dynamodb } of Records) {
    const item = fromAttributes<Item>((dynamodb?.NewImage ?? {}) as Attributes);
    const name = nameOf(item);
    if (name)
      groups.get(name)?.items.push(item) ??
        groups.set(name, { items: [item], itemIdentifier: dynamodb?.SequenceNumber ?? '' });
  }
  const failures = await Promise.all(
    [...groups].map(async ([name, { items, itemIdentifier }]) => {
      try {
        await work(name, items);
        return [];
      } catch (error) {
        const operation = items.find((item) => 'progress' in item) as Operation | undefined;
        log.error('stream record failed', { ...(operation && logFields(operation)), error });
        return [{ itemIdentifier }];
      }
    }),
  );
  return { batchItemFailures: failures.flat() };
}
