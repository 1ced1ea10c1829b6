import type { Context } from '../../domain/context.ts';
import { serialOf } from '../../domain/id.ts';
import { isOpen, type Operation } from '../../domain/operation.ts';
import { layout, OPEN_INDEX } from '../../platform/layout.ts';
import { type Page, type Paging, pageOf, rangeOf } from '../../platform/paging.ts';
import { collect } from '../../platform/table.ts';
import { INDEX_LAG_MS } from '../../platform/timing.ts';

export interface Selection extends Paging {
  where(operation: Operation): boolean;
  /** `where` holds only for open operations, so finished ones need not be read. */
  onlyOpen: boolean;
}

export const operationsOf = (
  { table }: Context,
  accountId: string,
  paging: Partial<Paging>,
): AsyncIterable<Operation> => table.query(rangeOf((serial) => layout.operation(accountId, serial), paging));

/** Newest first. The index lags, so the account's latest operations are read from the table as well. */
export async function openOperations(context: Context, accountId: string): Promise<Operation[]> {
  const { table, clock } = context;
  const { pk } = layout.operation(accountId, '');
  const [latest, ...shards] = await Promise.all([
    collect(operationsOf(context, accountId, { fromMs: clock.nowMs() - INDEX_LAG_MS })),
    ...OPEN_INDEX.shards.map((shard) => collect(table.openKeys(shard, pk))),
  ]);
  const indexed = await Promise.all(shards.flat().map((key) => table.get<Operation>(key)));
  const byId = new Map([...latest, ...indexed].flatMap((operation) => (operation ? [[operation.id, operation]] : [])));
  return [...byId.values()].filter(isOpen).sort((left, right) => (left.id < right.id ? 1 : -1));
}

export function listOperations(context: Context, accountIds: string[], selection: Selection): Promise<Page<Operation>> {
  async function* source(accountId: string): AsyncGenerator<Operation> {
    yield* selection.onlyOpen ? await openOperations(context, accountId) : operationsOf(context, accountId, selection);
  }
  return pageOf(accountIds.map(source), ({ id }) => serialOf(id), selection, selection.where);
}
