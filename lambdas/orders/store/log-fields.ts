import type { Context } from '../../domain/context.ts';
import { accountIdOf, publicId, refOf } from '../../domain/id.ts';
import { targetOrderId } from '../../domain/instruction.ts';
import { isOrder, type Operation, outcomeOf, statusOf } from '../../domain/operation.ts';

/** What every log line about an operation carries. */
export function logFields(operation: Operation): Record<string, unknown> {
  const { id, by, instruction } = operation;
  const orderId = isOrder(operation) ? id : targetOrderId(instruction);
  return {
    idempotencyKey: by.idempotencyKey,
    accountId: accountIdOf(id),
    operationId: publicId('op', id),
    orderId: orderId && publicId('ord', orderId),
    ref: refOf(id),
    outcome: outcomeOf(operation),
    status: isOrder(operation) ? statusOf(operation) : undefined,
  };
}

/** For a `catch`. Whoever finally handles the error no longer knows which operation it interrupted. */
export const interrupted =
  ({ log }: Context, operation: Operation) =>
  (error: unknown): never => {
    log.error('operation interrupted', { ...logFields(operation), error });
    throw error;
  };
