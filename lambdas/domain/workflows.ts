import type { Workflows } from '../platform/aws/step-functions.ts';
import { GENERATION_MS, GENERATION_OVERLAP_MS, SWEEP_EVERY_MS } from '../platform/timing.ts';
import { acceptedAtMs } from './id.ts';

/** An execution's input. It holds no terms and no secret: each task reads the table afresh. */
export interface Run {
  /** `op_...`, `bat_...` for a batch, or `acc_...` for all of an account's unknowns. */
  operationId: string;
  generation: number;
}

const startMsOf = (operationId: string): number => acceptedAtMs(operationId.replace(/^\w+_/, ''));

const generationAt = (operationId: string, nowMs: number): number =>
  Math.floor(Math.max(0, nowMs - startMsOf(operationId)) / GENERATION_MS);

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

/** An account has no age, so its generation is the number of the sweep that starts it. */
export function startAccountWorkflow(workflows: Workflows, accountId: string, nowMs: number): Promise<void> {
  const generation = Math.floor(nowMs / SWEEP_EVERY_MS);
  return workflows.start(`${accountId}-${generation}`, { operationId: accountId, generation });
}

export const isOfAccount = ({ operationId }: Run): boolean => operationId.startsWith('acc_');

export function endsAtMs(run: Run): number {
  const { operationId, generation } = run;
  const startMs = isOfAccount(run) ? generation * SWEEP_EVERY_MS : startMsOf(operationId) + generation * GENERATION_MS;
  return startMs + GENERATION_MS + GENERATION_OVERLAP_MS;
}

export const isOver = (run: Run, nowMs: number): boolean => nowMs >= endsAtMs(run);
