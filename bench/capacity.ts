import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { OPEN_INDEX } from '../lambdas/platform/layout.ts';
import type { Call } from './counting-proxy.ts';

/** What DynamoDB would charge for some calls, by its documented rules. DynamoDB Local does not say. */

type Item = Record<string, AttributeValue>;

export interface Capacity {
  writeUnits: number;
  readUnits: number;
  largestItemBytes: number;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

function valueBytes({ S, N, M, L }: AttributeValue): number {
  if (S !== undefined) return Buffer.byteLength(S);
  if (N !== undefined) return Math.ceil(N.replace(/\D/g, '').length / 2) + 1;
  if (M) return 3 + Object.keys(M).length + itemBytes(M);
  return L ? 3 + L.length + sum(L.map(valueBytes)) : 1;
}

const itemBytes = (item: Item): number =>
  sum(Object.entries(item).map(([name, value]) => Buffer.byteLength(name) + valueBytes(value)));

export function capacityOf(calls: Call[]): Capacity {
  const stored = new Map<string, Item>();
  const capacity = { writeUnits: 0, readUnits: 0, largestItemBytes: 0 };

  /** A write costs by the larger of the old item and the new. An index is charged for each entry made or removed. */
  function write({ Item: put, Key = put ?? {} }: { Item?: Item; Key?: Item }, timesOver: number): void {
    const name = `${Key.pk?.S} ${Key.sk?.S}`;
    const before = stored.get(name) ?? {};
    const after = put ?? before;
    const bytes = Math.max(itemBytes(before), itemBytes(after), 1);
    const reindexed = before[OPEN_INDEX.attribute]?.S !== after[OPEN_INDEX.attribute]?.S;
    capacity.writeUnits += timesOver * Math.ceil(bytes / 1024) + Number(reindexed);
    capacity.largestItemBytes = Math.max(capacity.largestItemBytes, bytes);
    stored.set(name, after);
  }

  for (const { operation, body } of calls) {
    const input = JSON.parse(body);
    // A key that is absent costs a unit too, and no item here is near 4 KB.
    if (operation === 'BatchGetItem')
      capacity.readUnits += sum(Object.values<{ Keys: Item[] }>(input.RequestItems).map(({ Keys }) => Keys.length));
    else if (operation === 'TransactWriteItems')
      for (const action of input.TransactItems) write(Object.values(action)[0] as object, 2);
    else if (operation.endsWith('Item')) write(input, 1);
  }
  return capacity;
}
