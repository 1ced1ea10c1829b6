import type { Context } from '../../domain/context.ts';
import { accountIdOf, type Id } from '../../domain/id.ts';
import { type Target, targetOrderId } from '../../domain/instruction.ts';
import { isOrder, type Operation, type Order } from '../../domain/operation.ts';
import { layout } from '../../platform/layout.ts';
import type { Write } from '../../platform/table.ts';
import { readOperation } from './operation-store.ts';

export interface LastChange {
  id: Id | undefined;
  /** Makes `id` the last, on condition that nothing else has become it meanwhile. */
  succeed(id: Id): Write;
}

/** The latest amendment, or the latest replacement, of one order or position. It puts them in a line. */
export async function readLastChange(
  { table }: Context,
  accountId: string,
  kind: 'amend' | 'replace' | 'turn',
  target: Target,
): Promise<LastChange> {
  const key = layout.lastChange(accountId, `${kind} ${Object.entries(target).flat().join(' ')}`);
  const last = await table.get<{ id: Id }>(key);
  return {
    id: last?.id,
    succeed: (id) => ({ action: 'put', key, item: { id }, if: last ? { id: last.id } : 'absent' }),
  };
}

/** The new order that waits for this cancel, unless another replacement has taken its place. */
export async function readReplacement(context: Context, { id, instruction }: Operation): Promise<Order | undefined> {
  const last = await readLastChange(context, accountIdOf(id), 'replace', { orderId: targetOrderId(instruction) as Id });
  const order = last.id === undefined ? undefined : await readOperation(context, last.id);
  return isOrder(order) && order.instruction.replaces?.cancelId === id ? order : undefined;
}
