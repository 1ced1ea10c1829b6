import type { DynamoDBBatchResponse, DynamoDBStreamEvent } from 'aws-lambda';
import type { Clock } from '../core/clock.ts';
import type { Log } from '../core/context.ts';
import type { Progress } from '../orders/order.ts';
import { publicId } from '../orders/order-id.ts';
import { ensureWorkflow, type Workflows } from './workflows.ts';

/** The states that only a workflow moves on. The stack filters the stream on them. */
export const DISPATCHED_STATES: readonly Progress['state'][] = ['queued', 'unknown'];

/** Starts a workflow for each operation that has entered one of those states. A record may come twice, or never. */
export async function dispatch(
  { clock, log, workflows }: { clock: Clock; log: Log; workflows: Workflows },
  { Records }: DynamoDBStreamEvent,
): Promise<DynamoDBBatchResponse> {
  const failures = await Promise.all(
    Records.map(async ({ dynamodb }) => {
      const id = dynamodb?.NewImage?.id?.S;
      const state = dynamodb?.NewImage?.progress?.M?.state?.S;
      if (!id || !DISPATCHED_STATES.some((dispatched) => dispatched === state)) return [];
      try {
        await ensureWorkflow(workflows, id, clock.nowMs());
        return [];
      } catch (error) {
        log.error('workflow not started', { operationId: publicId('op', id), error });
        return [{ itemIdentifier: dynamodb?.SequenceNumber ?? '' }];
      }
    }),
  );
  return { batchItemFailures: failures.flat() };
}
