import type { Workflows } from '../platform/aws/step-functions.ts';
import { GENERATION_MS, GENERATION_OVERLAP_MS } from '../platform/timing.ts';
import { acceptedAtMs } from './id.ts';

/** An execution's input. It holds no terms and no secret: each task reads the table afresh. */
export interface Run {
  /** `op_...`, `bat_...` for a batch, or `dlv_...` for a webhook's delivery. */
  operationId: string;
  generation: number;
}

export const ageMs = (operationId: string, nowMs: number): number =>
  Math.max(0, nowMs - acceptedAtMs(operationId.replace(/^\w+_/, '')));

const generationAt = (operationId: string, nowMs: number): number =>
  Math.floor(ageMs(operationId, nowMs) / GENERATION_MS);

export const executionName = (operationId: string, nowMs: number): string =>
  `${operationId}-${generationAt(operationId, nowMs)}`;

/**
 * Makes sure that the operation has an execution. The generation follows from the operation's age, so the stream and
 * the sweep agree on the name with no lease to write and no `DescribeExecution` to call, and a dead execution is
 * replaced when its generation ends.
 */
export function ensureWorkflow(workflows: Workflows, operationId: string, nowMs: number): Promise<void> {
  return workflows.start(executionName(operationId, nowMs), {
    operationId,
    generation: generationAt(operationId, nowMs),
  });
}

export const isOver = ({ operationId, generation }: Run, nowMs: number): boolean =>
  ageMs(operationId, nowMs) >= (generation + 1) * GENERATION_MS + GENERATION_OVERLAP_MS;
