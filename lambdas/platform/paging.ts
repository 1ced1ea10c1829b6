import { encodeTime } from './ids.ts';
import { type Key, type Range, withPrefix } from './table.ts';

/** Lists are newest first, by a serial that starts with the time. The cursor is the last serial looked at. */
export interface Paging {
  limit: number;
  cursor?: string;
  /** Inclusive and exclusive. */
  fromMs?: number;
  toMs?: number;
}

export interface Page<T> {
  items: T[];
  nextCursor: string | null;
}

/** How many items one page looks through, which bounds the cost of a filter that finds little. */
const MAX_EXAMINED = 1_000;

const endOf = ({ cursor, toMs }: Partial<Paging>): string | undefined =>
  cursor ?? (toMs === undefined ? undefined : encodeTime(toMs));

export function newestFirst(keyAt: (serial: string) => Key, paging: Partial<Paging>): Range {
  const [all, end] = [withPrefix(keyAt('')), endOf(paging)];
  // One more than the page, to see whether more follow, and one for the cursor's own, which the range includes.
  const pageSize = paging.limit && Math.max(paging.limit, 50) + 2;
  return {
    ...all,
    from: keyAt(encodeTime(paging.fromMs ?? 0)).sk,
    to: end === undefined ? all.to : keyAt(end).sk,
    descending: true,
    pageSize,
  };
}

/** Merges sources that are each newest first. A page may be short, or empty, and still have a cursor. */
export async function pageOf<T>(
  sources: AsyncIterable<T>[],
  serialOf: (item: T) => string,
  paging: Paging,
  where: (item: T) => boolean = () => true,
): Promise<Page<T>> {
  const [start, end = '~'] = [encodeTime(paging.fromMs ?? 0), endOf(paging)];
  const headOf = async (rest: AsyncIterator<T>): Promise<{ item: T; rest: AsyncIterator<T> }[]> => {
    for (let next = await rest.next(); !next.done; next = await rest.next()) {
      if (serialOf(next.value) < end) return serialOf(next.value) < start ? [] : [{ item: next.value, rest }];
    }
    return [];
  };

  const heads = (await Promise.all(sources.map((source) => headOf(source[Symbol.asyncIterator]())))).flat();
  const items: T[] = [];
  let last = '';
  for (let examined = 0; examined < MAX_EXAMINED && items.length < paging.limit; examined++) {
    const head = heads.sort((left, right) => (serialOf(left.item) < serialOf(right.item) ? 1 : -1)).shift();
    if (!head) break;
    if (where(head.item)) items.push(head.item);
    last = serialOf(head.item);
    heads.push(...(await headOf(head.rest)));
  }
  return { items, nextCursor: heads.length > 0 ? last : null };
}
