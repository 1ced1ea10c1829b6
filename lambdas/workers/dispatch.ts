import type { DynamoDBBatchResponse, DynamoDBStreamEvent } from 'aws-lambda';
import type { Log } from '../domain/context.ts';
import { ensureWorkflow } from '../domain/workflows.ts';
import type { Workflows } from '../platform/aws/step-functions.ts';
import type { Clock } from '../platform/clock.ts';
import { DISPATCH } from '../platform/layout.ts';
import { eachGroup } from './stream.ts';

/** Starts a workflow for each item that is marked as needing one. A record may come twice, or never. */
export const dispatch = (
  { clock, log, workflows }: { clock: Clock; log: Log; workflows: Workflows },
  event: DynamoDBStreamEvent,
): Promise<DynamoDBBatchResponse> =>
  eachGroup<{ [DISPATCH.attribute]?: string }>(
    log,
    event,
    (item) => item[DISPATCH.attribute],
    (subject) => ensureWorkflow(workflows, subject, clock.nowMs()),
  );
