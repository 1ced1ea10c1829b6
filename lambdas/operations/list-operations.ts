import type { Context } from '../core/context.ts';
import { encodeTime } from '../core/ids.ts';
import { INDEX_LAG_MS } from '../core/timing.ts';
import { layout, OPEN_INDEX } from '../store/layout.ts';
import { collect, type Range, withPrefix } from '../store/table.ts';
import { acceptedAtMs, serialOf } from './id.ts';
import { isOpen, type Operation } from './operation.ts';

export interface Selection {
  /** Acceptance time: `fromMs` inclusive, `toMs` exclusive. */
  fromMs?: number;
  toMs?: number;
  where(operation: Operation): boolean;
  /** `where` holds only for open operations, so finished ones need not be read. */
  onlyOpen: boolean;
  limit: number;
  cursor?: string;
}

export interface Page {
  operations: Operation[];
  nextCursor: string | undefined;
}

/** How many operations one page looks through, which bounds the cost of a filter that finds little. */
const MAX_EXAMINED = 1_000;

export const isSelected = (operation: Operation, { fromMs = 0, toMs = Infinity, where }: Selection): boolean =>
  acceptedAtMs(operation.id) >= fromMs && acceptedAtMs(operation.id) < toMs && where(operation);

function rangeOf(accountId: string, fromMs: number, before?: string): Range {
  const all = withPrefix(layout.operation(accountId, ''));
  const to = before === undefined ? all.to : layout.operation(accountId, before).sk;
  return { ...all, from: layout.operation(accountId, encodeTime(fromMs)).sk, to, descending: true };
}

const newestFirst = (left: Operation, right: Operation): number => (serialOf(left.id) < serialOf(right.id) ? 1 : -1);

/** Newest first. The index lags, so the account's latest operations are read from the table as well. */
export async function openOperations({ table, clock }: Context, accountId: string): Promise<Operation[]> {
  const { pk } = layout.operation(accountId, '');
  const [latest, ...shards] = await Promise.all([
    collect(table.query<Operation>(rangeOf(accountId, clock.nowMs() - INDEX_LAG_MS))),
    ...OPEN_INDEX.shards.map((shard) => collect(table.openKeys(shard, pk))),
  ]);
  const indexed = await Promise.all(shards.flat().map((key) => table.get<Operation>(key)));
  const byId = new Map([...latest, ...indexed].flatMap((operation) => (operation ? [[operation.id, operation]] : [])));
  return [...byId.values()].filter(isOpen).sort(newestFirst);
}

/** Newest first across the accounts. A page may be short, or empty, and still have a cursor. */
export async function listOperations(context: Context, accountIds: string[], selection: Selection): Promise<Page> {
  const { fromMs = 0, toMs, onlyOpen, limit, cursor } = selection;
  const before = cursor ?? (toMs === undefined ? undefined : encodeTime(toMs));
  async function* source(accountId: string): AsyncGenerator<Operation> {
    // One more than the page, to see whether more follow, and one for the cursor's own, which the range includes.
    const range = { ...rangeOf(accountId, fromMs, before), pageSize: Math.max(limit, 50) + 2 };
    for await (const operation of onlyOpen
      ? await openOperations(context, accountId)
      : context.table.query<Operation>(range)) {
      if (before === undefined || serialOf(operation.id) < before) yield operation;
    }
  }

  const operations: Operation[] = [];
  let examined = 0;
  let last = '';
  for await (const operation of merged(accountIds.map(source))) {
    if (operations.length === limit || examined++ === MAX_EXAMINED) return { operations, nextCursor: last };
    if (isSelected(operation, selection)) operations.push(operation);
    last = serialOf(operation.id);
  }
  return { operations, nextCursor: undefined };
}

async function* merged(sources: AsyncGenerator<Operation>[]): AsyncGenerator<Operation> {
  const headOf = async (rest: AsyncGenerator<Operation>) => {
    const { done, value } = await rest.next();
    return done ? [] : [{ operation: value, rest }];
  };
  const heads = (await Promise.all(sources.map(headOf))).flat();
  for (;;) {
    const head = heads.sort((left, right) => newestFirst(left.operation, right.operation)).shift();
    if (!head) return;
    yield head.operation;
    heads.push(...(await headOf(head.rest)));
  }
}
