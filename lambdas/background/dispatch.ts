import type { DynamoDBBatchResponse, DynamoDBStreamEvent } from 'aws-lambda';
import type { Clock } from '../core/clock.ts';
import type { Log } from '../core/context.ts';
import { ensureWorkflow, type Workflows } from '../routing/workflows.ts';
import { DISPATCH } from '../store/layout.ts';
import { eachItem } from './stream.ts';

/** Starts a workflow for each item that is marked as needing one. A record may come twice, or never. */
export const dispatch = (
  { clock, log, workflows }: { clock: Clock; log: Log; workflows: Workflows },
  event: DynamoDBStreamEvent,
): Promise<DynamoDBBatchResponse> =>
  eachItem<{ [DISPATCH.attribute]?: string }>(log, event, async ({ [DISPATCH.attribute]: subject }) => {
    if (subject) await ensureWorkflow(workflows, subject, clock.nowMs());
  });
