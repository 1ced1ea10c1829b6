import type { Context } from '../../domain/context.ts';
import type { Id } from '../../domain/id.ts';
import type { Target } from '../../domain/instruction.ts';
import { layout } from '../../platform/layout.ts';
import type { Write } from '../../platform/table.ts';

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
