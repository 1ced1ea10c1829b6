import type { DynamoDBBatchResponse, DynamoDBStreamEvent } from 'aws-lambda';
import type { Log } from '../domain/context.ts';
import { ensureWorkflow } from '../domain/workflows.ts';
import type { Workflows } from '../platform/aws/step-functions.ts';
import type { Clock } from '../platform/clock.ts';
import { DISPATCH } from '../platform/layout.ts';
import { eachItem } from './stream.ts';

/** Starts a workflow for each item that is marked as needing one. A record may come twice, or never. */
export const dispatch = (
  { clock, log, workflows }: { clock: Clock; log: Log; workflows: Workflows },
  event: DynamoDBStreamEvent,
): Promise<DynamoDBBatchResponse> =>
  eachItem<{ [DISPATCH.attribute]?: string }>(log, event, async ({ [DISPATCH.attribute]: subject }) => {
    if (subject) await ensureWorkflow(workflows, subject, clock.nowMs());
  });
