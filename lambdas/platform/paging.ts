import { encodeTime } from './ids.ts';
import type { Key, Range } from './table.ts';

/** Lists go by a serial that starts with the time, and most are newest first. The cursor is the last serial looked at. */
export interface Paging {
  limit: number;
  cursor?: string;
  /** Inclusive and exclusive. */
  fromMs?: number;
  toMs?: number;
  oldestFirst?: boolean;
}

export interface Page<T> {
  items: T[];
  nextCursor: string | null;
}

/** How many items one page looks through, which bounds the cost of a filter that finds little. */
const MAX_EXAMINED = 1_000;

/** A page has the serials from `start` up to, not including, `end`. */
function boundsOf({ cursor, fromMs = 0, toMs, oldestFirst }: Partial<Paging>): { start: string; end: string } {
  const [start, end] = [encodeTime(fromMs), toMs === undefined ? '~' : encodeTime(toMs)];
  if (cursor === undefined) return { start, end };
  return oldestFirst ? { start: `${cursor}0`, end } : { start, end: cursor };
}

export function rangeOf(keyAt: (serial: string) => Key, paging: Partial<Paging>): Range {
  const { start, end } = boundsOf(paging);
  // One more than the page, to see whether more follow, and one for the cursor's own, which the range includes.
  const pageSize = paging.limit && Math.max(paging.limit, 50) + 2;
  return { pk: keyAt('').pk, from: keyAt(start).sk, to: keyAt(end).sk, descending: !paging.oldestFirst, pageSize };
}

/** Merges sources that are each in the page's order. A page may be short, or empty, and still have a cursor. */
export async function pageOf<T>(
  sources: AsyncIterable<T>[],
  serialOf: (item: T) => string,
  paging: Paging,
  where: (item: T) => boolean = () => true,
): Promise<Page<T>> {
  const { start, end } = boundsOf(paging);
  const { oldestFirst = false } = paging;
  const headOf = async (rest: AsyncIterator<T>): Promise<{ item: T; rest: AsyncIterator<T> }[]> => {
    for (let next = await rest.next(); !next.done; next = await rest.next()) {
      const [isBefore, isAfter] = [serialOf(next.value) < start, serialOf(next.value) >= end];
      if (!isBefore && !isAfter) return [{ item: next.value, rest }];
      if (oldestFirst ? isAfter : isBefore) break;
    }
    return [];
  };

  const heads = (await Promise.all(sources.map((source) => headOf(source[Symbol.asyncIterator]())))).flat();
  const items: T[] = [];
  let last = '';
  for (let examined = 0; examined < MAX_EXAMINED && items.length < paging.limit; examined++) {
    const head = heads
      .sort((left, right) => (serialOf(left.item) < serialOf(right.item) === oldestFirst ? -1 : 1))
      .shift();
    if (!head) break;
    if (where(head.item)) items.push(head.item);
    last = serialOf(head.item);
    heads.push(...(await headOf(head.rest)));
  }
  return { items, nextCursor: heads.length > 0 ? last : null };
}
