/** The little of DynamoDB that the rest of the code needs, free of the SDK's types. */

export interface Key {
  pk: string;
  sk: string;
}

/** The item does not exist, or it exists and these attributes have these values. */
export type Condition = 'absent' | Record<string, string | number>;

/** `tableName` is for a write to another table that must commit with the rest. */
export type Write = { key: Key; if?: Condition; tableName?: string } & (
  | { action: 'put'; item: object }
  | { action: 'update'; set?: Record<string, unknown>; remove?: string[] }
  | { action: 'delete' }
  /** Adds to the item's `total`, on condition that it was not above `ifAtMost`. A missing item has a total of 0. */
  | { action: 'add'; amount: bigint; ifAtMost?: bigint; if?: undefined }
  /** Changes nothing. Unlike a get, it waits for a transaction that is halfway through the item. */
  | { action: 'check' }
);

export type WriteResult<T> =
  | { written: true }
  /** The first write whose condition failed, and the item that it met. */
  | { written: false; index: number; current: T | undefined };

export interface Range {
  pk: string;
  /** Bounds of the sort key, both inclusive. */
  from: string;
  to: string;
  descending?: boolean;
  pageSize?: number;
}

export interface Table {
  /** Strongly consistent. Gets made in one turn of the event loop travel as one call, but are not one snapshot. */
  get<T>(key: Key): Promise<T | undefined>;
  /** Strongly consistent. Fetches further pages only as they are asked for. */
  query<T>(range: Range): AsyncIterable<T>;
  /** Reads the `open` index, which lags: it can miss a new item, and list one that has left. */
  openKeys(shard: string, pk?: string): AsyncIterable<Key>;
  /**
   * All or nothing. A write whose reply is lost is tried again, and then fails its own condition: look for your
   * token in `current` before concluding that someone else won. If this throws, the write may still land.
   */
  write<T = unknown>(...writes: Write[]): Promise<WriteResult<T>>;
}

/** Sorts after every character that a sort key holds. */
const LAST = '~';

export const withPrefix = ({ pk, sk }: Key): Range => ({ pk, from: sk, to: sk + LAST });

export async function collect<T>(items: AsyncIterable<T>, limit = Number.POSITIVE_INFINITY): Promise<T[]> {
  const collected: T[] = [];
  for await (const item of items) {
    if (collected.push(item) >= limit) break;
  }
  return collected;
}
