import type { DynamoDBBatchResponse, DynamoDBStreamEvent } from 'aws-lambda';
import type { Log } from '../domain/context.ts';
import type { Operation } from '../domain/operation.ts';
import { logFields } from '../orders/store/log-fields.ts';
import { type Attributes, fromAttributes } from '../platform/aws/dynamo-items.ts';

/** Does `work` for the item of each record, all at once, and names those that Lambda must deliver again. */
export async function eachItem<Item extends object>(
  log: Log,
  { Records }: DynamoDBStreamEvent,
  work: (item: Item) => Promise<void>,
): Promise<DynamoDBBatchResponse> {
  const failures = await Promise.all(
    Records.map(async ({ dynamodb }) => {
      const item = fromAttributes<Item>((dynamodb?.NewImage ?? {}) as Attributes);
      try {
        await work(item);
        return [];
      } catch (error) {
        log.error('stream record failed', { ...('progress' in item && logFields(item as object as Operation)), error });
        return [{ itemIdentifier: dynamodb?.SequenceNumber ?? '' }];
      }
    }),
  );
  return { batchItemFailures: failures.flat() };
}
