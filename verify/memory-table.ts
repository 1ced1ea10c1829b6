import { isDeepStrictEqual } from 'node:util';
import { OPEN_INDEX } from '../lambdas/platform/layout.ts';
import type { Key, Range, Table, Write, WriteResult } from '../lambdas/platform/table.ts';

export type Item = Record<string, unknown>;

/** A table with no latency and no faults. It keeps the very objects that it is given, so nobody may change them. */
export class MemoryTable implements Table {
  readonly #partitions = new Map<string, Map<string, Item>>();

  peek({ pk, sk }: Key): Item | undefined {
    return this.#partitions.get(pk)?.get(sk);
  }

  slice({ pk, from, to, descending }: Range): [sk: string, item: Item][] {
    const found = [...(this.#partitions.get(pk) ?? [])].filter(([sk]) => sk >= from && sk <= to);
    return found.sort(([left], [right]) => (left < right === !descending ? -1 : 1));
  }

  holds(write: Write): boolean {
    const item = this.peek(write.key);
    if (write.action === 'add') return write.ifAtMost === undefined || this.totalIn(item) <= write.ifAtMost;
    if (write.if === 'absent') return item === undefined;
    return Object.entries(write.if ?? {}).every(([name, value]) => isDeepStrictEqual(item?.[name], value));
  }

  /** Whatever its condition. */
  apply(write: Write): void {
    const { pk, sk } = write.key;
    const partition = this.#partitions.get(pk) ?? new Map<string, Item>();
    this.#partitions.set(pk, partition);
    if (write.action === 'delete') partition.delete(sk);
    if (write.action === 'put') partition.set(sk, write.item as Item);
    if (write.action === 'add') partition.set(sk, this.withTotal(this.totalIn(partition.get(sk)) + write.amount));
    if (write.action !== 'update') return;
    const attributes = Object.entries({ ...partition.get(sk), ...write.set });
    partition.set(sk, Object.fromEntries(attributes.filter(([name]) => !write.remove?.includes(name))));
  }

  protected totalIn(item: Item | undefined): bigint {
    return (item?.total as bigint | undefined) ?? 0n;
  }

  protected withTotal(total: bigint): Item {
    return { total };
  }

  async get<T>(key: Key): Promise<T | undefined> {
    return this.peek(key) as T | undefined;
  }

  async *query<T>(range: Range): AsyncGenerator<T> {
    for (const [, item] of this.slice(range)) yield item as T;
  }

  async *openKeys(shard: string, onlyPk?: string): AsyncGenerator<Key> {
    for (const [pk, partition] of this.#partitions) {
      for (const [sk, item] of partition) {
        if (item[OPEN_INDEX.attribute] === shard && pk === (onlyPk ?? pk)) yield { pk, sk };
      }
    }
  }

  async write<T>(...writes: Write[]): Promise<WriteResult<T>> {
    const failed = writes.find((write) => !this.holds(write));
    if (failed) return { written: false, index: writes.indexOf(failed), current: this.peek(failed.key) as T };
    for (const write of writes) this.apply(write);
    return { written: true };
  }
}
