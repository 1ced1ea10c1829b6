import { GENERATION_MS, GENERATION_OVERLAP_MS } from '../core/timing.ts';
import { acceptedAtMs, type OrderId, publicId } from '../orders/order-id.ts';

/** An execution's input. It holds no terms and no secret: each task reads the order afresh. */
export interface Run {
  operationId: string;
  generation: number;
}

export interface Workflows {
  /** Does nothing if an execution has ever had this name. */
  start(name: string, run: Run): Promise<void>;
}

/**
 * Makes sure that the operation has an execution. The generation follows from the operation's age, so the stream and
 * the sweep agree on the name with no lease to write and no `DescribeExecution` to call, and a dead execution is
 * replaced when its generation ends.
 */
export function ensureWorkflow(workflows: Workflows, id: OrderId, nowMs: number): Promise<void> {
  const generation = Math.max(0, Math.floor((nowMs - acceptedAtMs(id)) / GENERATION_MS));
  const operationId = publicId('op', id);
  return workflows.start(`${operationId}-${generation}`, { operationId, generation });
}

export const generationEndsAtMs = (id: OrderId, generation: number): number =>
  acceptedAtMs(id) + (generation + 1) * GENERATION_MS + GENERATION_OVERLAP_MS;
