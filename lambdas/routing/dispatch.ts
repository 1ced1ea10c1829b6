import type { DynamoDBBatchResponse, DynamoDBStreamEvent } from 'aws-lambda';
import type { Clock } from '../core/clock.ts';
import type { Log } from '../core/context.ts';
import { DISPATCH } from '../store/layout.ts';
import { ensureWorkflow, type Workflows } from './workflows.ts';

/** Starts a workflow for each item that is marked as needing one. A record may come twice, or never. */
export async function dispatch(
  { clock, log, workflows }: { clock: Clock; log: Log; workflows: Workflows },
  { Records }: DynamoDBStreamEvent,
): Promise<DynamoDBBatchResponse> {
  const failures = await Promise.all(
    Records.map(async ({ dynamodb }) => {
      const operationId = dynamodb?.NewImage?.[DISPATCH.attribute]?.S;
      try {
        if (operationId) await ensureWorkflow(workflows, operationId, clock.nowMs());
        return [];
      } catch (error) {
        log.error('workflow not started', { operationId, error });
        return [{ itemIdentifier: dynamodb?.SequenceNumber ?? '' }];
      }
    }),
  );
  return { batchItemFailures: failures.flat() };
}
