import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { OPEN_INDEX } from '../lambdas/platform/layout.ts';
import { sum } from './figures.ts';

/** What DynamoDB would charge for a call, by its documented rules. DynamoDB Local does not say. */

type Item = Record<string, AttributeValue>;

interface Action {
  Item?: Item;
  Key?: Item;
}

/** The members of a request, and of its reply, that bear on the price. */
export interface Input extends Action {
  IndexName?: string;
  RequestItems?: Record<string, { Keys: Item[] }>;
  TransactItems?: Record<string, Action>[];
}

export interface Output {
  Items?: Item[];
  Responses?: Record<string, Item[]>;
}

export interface Units {
  writeUnits: number;
  readUnits: number;
}

const [WRITE_UNIT_BYTES, READ_UNIT_BYTES] = [1_024, 4_096];

function valueBytes({ S, N, B, M, L }: AttributeValue): number {
  if (S !== undefined) return Buffer.byteLength(S);
  if (N !== undefined) return Math.ceil(N.replace(/\D/g, '').length / 2) + 1;
  if (B) return B.length;
  if (M) return 3 + Object.keys(M).length + itemBytes(M);
  return L ? 3 + L.length + sum(L.map(valueBytes)) : 1;
}

const itemBytes = (item: Item): number =>
  sum(Object.entries(item).map(([name, value]) => Buffer.byteLength(name) + valueBytes(value)));

/** A key that is absent costs a unit too, and so does a query that finds nothing. */
const unitsFor = (bytes: number, unitBytes: number): number => Math.max(1, Math.ceil(bytes / unitBytes));

/** It must be shown every write to its table, as a write's price depends on the item that was there. */
export class CapacityMeter {
  readonly #stored = new Map<string, Item>();

  /** `output` is absent if the call was refused. A write that fails its condition is still charged. */
  unitsOf(operation: string, input: Input, output: Output | undefined): Units {
    if (operation === 'BatchGetItem' || operation === 'Query')
      return { writeUnits: 0, readUnits: readUnitsOf(input, output ?? {}) };
    const actions = input.TransactItems?.flatMap(Object.entries) ?? [[operation.replace('Item', ''), input]];
    const timesOver = input.TransactItems ? 2 : 1;
    const units = actions.map(([kind, action]) => this.#write(kind, action, timesOver, output !== undefined));
    return { writeUnits: sum(units), readUnits: 0 };
  }

  /** A write costs by the larger of the old item and the new. An index is charged for each entry made or removed. */
  #write(kind: string, { Item: put, Key = put ?? {} }: Action, timesOver: number, isWritten: boolean): number {
    const name = `${Key.pk?.S} ${Key.sk?.S}`;
    const before = this.#stored.get(name) ?? {};
    const after = kind === 'Delete' ? {} : (put ?? before);
    const units = timesOver * unitsFor(Math.max(itemBytes(before), itemBytes(after)), WRITE_UNIT_BYTES);
    if (!isWritten) return units;
    this.#stored.set(name, after);
    return units + Number(before[OPEN_INDEX.attribute]?.S !== after[OPEN_INDEX.attribute]?.S);
  }
}

/** A read of the table is consistent. A read of the index is not, and costs half. */
function readUnitsOf({ RequestItems, IndexName }: Input, { Items = [], Responses = {} }: Output): number {
  if (!RequestItems) return unitsFor(sum(Items.map(itemBytes)), READ_UNIT_BYTES) / (IndexName ? 2 : 1);
  const found = Object.values(Responses).flat();
  const absent = Object.values(RequestItems).flatMap(({ Keys }) => Keys).length - found.length;
  return absent + sum(found.map((item) => unitsFor(itemBytes(item), READ_UNIT_BYTES)));
}
