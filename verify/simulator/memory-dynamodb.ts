import {
  type AttributeValue,
  BatchGetItemCommand,
  ConditionalCheckFailedException,
  DeleteItemCommand,
  PutItemCommand,
  QueryCommand,
  type QueryCommandInput,
  TransactionCanceledException,
  TransactionConflictException,
  type TransactWriteItem,
  TransactWriteItemsCommand,
} from '@aws-sdk/client-dynamodb';
import { type Attributes, keyAttributes, keyOf } from '../../lambdas/platform/aws/dynamo-items.ts';
import { OPEN_INDEX } from '../../lambdas/platform/layout.ts';
import type { Key, Write } from '../../lambdas/platform/table.ts';
import { type Item, MemoryTable } from '../memory-table.ts';
import type { Nature } from './invocation.ts';

export interface Command {
  input: object;
}

type Action = NonNullable<TransactWriteItem['Put']> & NonNullable<TransactWriteItem['Update']>;

const nameOf = ({ pk, sk }: Key): string => `${pk}\n${sk}`;
const thrown = { $metadata: {}, message: '' };

/** Its items are in DynamoDB's own form. */
class AttributeTable extends MemoryTable {
  protected override totalIn(item: Item | undefined): bigint {
    return BigInt((item as Attributes | undefined)?.total?.N ?? 0);
  }

  protected override withTotal(total: bigint): Item {
    return { total: { N: String(total) } };
  }
}

/**
 * DynamoDB, for the requests that `dynamoTable` makes. As there, a transaction locks its items and then shows them one
 * by one, and the index follows in its own time.
 */
export class MemoryDynamoDb {
  readonly #items = new AttributeTable();
  readonly #index = new Map<string, { key: Key; shard: string }>();
  readonly #locked = new Set<string>();
  readonly #nature: Nature;
  readonly #onWrite: (item: Attributes) => void;

  constructor(nature: Nature, onWrite: (item: Attributes) => void = () => {}) {
    this.#nature = nature;
    this.#onWrite = onWrite;
  }

  async send(command: Command): Promise<object> {
    if (command instanceof BatchGetItemCommand) return this.#batchGet(command);
    if (command instanceof QueryCommand) return this.#query(command.input);
    if (command instanceof TransactWriteItemsCommand) return this.#transact(command.input.TransactItems ?? []);
    const kind = command instanceof PutItemCommand ? 'Put' : command instanceof DeleteItemCommand ? 'Delete' : 'Update';
    const write = writeOf({ [kind]: command.input });
    if (this.#conflicts(write)) throw new TransactionConflictException(thrown);
    if (!this.#items.holds(write)) throw new ConditionalCheckFailedException({ ...thrown, Item: this.#get(write.key) });
    this.#apply(write);
    return {};
  }

  #get(key: Key): Attributes | undefined {
    const item = this.#items.peek(key);
    return item && { ...(item as Attributes), ...keyAttributes(key) };
  }

  #batchGet({ input }: BatchGetItemCommand): object {
    const [table = '', { Keys = [] } = {}] = Object.entries(input.RequestItems ?? {})[0] ?? [];
    const { faults, chance } = this.#nature;
    const left = faults.strike('dynamodb', 0.03, 'keys unprocessed') ? Keys.filter(() => chance.odds(0.5)) : [];
    const items = Keys.map((key) => !left.includes(key) && this.#get(keyOf(key))).filter(Boolean);
    return { Responses: { [table]: items }, UnprocessedKeys: { [table]: { Keys: left } } };
  }

  #query({ IndexName, ExpressionAttributeValues: values = {}, ...query }: QueryCommandInput): object {
    const { ':pk': pk, ':from': from, ':to': to, ':shard': shard } = values;
    if (IndexName) {
      const entries = [...this.#index.values()].filter((one) => one.shard === shard?.S && (!pk || one.key.pk === pk.S));
      return { Items: entries.map(({ key }) => keyAttributes(key)) };
    }
    const range = { pk: pk?.S ?? '', from: from?.S ?? '', to: to?.S ?? '', descending: !query.ScanIndexForward };
    const after = query.ExclusiveStartKey?.sk?.S;
    const keys = this.#items.slice(range).map(([sk]) => sk);
    const left = after ? keys.filter((sk) => (range.descending ? sk < after : sk > after)) : keys;
    const Items = left.slice(0, query.Limit).map((sk) => this.#get({ pk: range.pk, sk }));
    return { Items, LastEvaluatedKey: Items.length < left.length ? Items.at(-1) : undefined };
  }

  async #transact(actions: TransactWriteItem[]): Promise<object> {
    const { clock, chance, faults } = this.#nature;
    const writes = actions.map(writeOf);
    const CancellationReasons = writes.map((write) => {
      if (this.#conflicts(write)) return { Code: 'TransactionConflict' };
      if (faults.strike('dynamodb', 0.005, 'transaction throttled')) return { Code: 'ThrottlingError' };
      return this.#items.holds(write)
        ? { Code: 'None' }
        : { Code: 'ConditionalCheckFailed', Item: this.#get(write.key) };
    });
    if (CancellationReasons.some(({ Code }) => Code !== 'None'))
      throw new TransactionCanceledException({ ...thrown, CancellationReasons });

    const torn = faults.strike('dynamodb', 0.2, 'transaction shown in parts');
    const commit = async (write: Write): Promise<void> => {
      this.#locked.add(nameOf(write.key));
      if (torn) await clock.sleep(chance.between(0, 80));
      this.#apply(write);
      this.#locked.delete(nameOf(write.key));
    };
    await Promise.all(writes.map(commit));
    return {};
  }

  #conflicts({ key }: Write): boolean {
    return this.#locked.has(nameOf(key)) || this.#nature.faults.strike('dynamodb', 0.005, 'conflict') !== undefined;
  }

  #apply(write: Write): void {
    const { clock, chance, faults } = this.#nature;
    const { key } = write;
    if (write.action === 'check') return;
    this.#items.apply(write);
    this.#onWrite(this.#get(key) ?? {});

    const reindex = (): void => {
      const shard = this.#get(key)?.[OPEN_INDEX.attribute]?.S;
      if (shard) this.#index.set(nameOf(key), { key, shard });
      else this.#index.delete(nameOf(key));
    };
    if (faults.strike('dynamodb', 0.1, 'index lags')) void clock.sleep(chance.between(1, 8_000)).then(reindex);
    else reindex();
  }
}

/** Reads back the few forms of expression that `conditionalWrite` makes. */
function writeOf({ Put, Update, Delete, ConditionCheck }: TransactWriteItem): Write {
  const action = (Put ?? Update ?? Delete ?? ConditionCheck) as Action;
  const { ExpressionAttributeNames: names = {}, ExpressionAttributeValues: values = {}, ConditionExpression } = action;
  const equations = (text = ''): Record<string, AttributeValue | undefined> =>
    Object.fromEntries(
      [...text.matchAll(/(#\w+) = (:\w+)/g)].map(([, name = '', value = '']) => [names[name], values[value]]),
    );
  const condition = ConditionExpression === 'attribute_not_exists(pk)' ? 'absent' : equations(ConditionExpression);
  const common = { key: keyOf(action.Item ?? action.Key ?? {}), if: condition as Write['if'] };

  if (Put) return { action: 'put', item: Put.Item ?? {}, ...common };
  if (!Update) return { action: Delete ? 'delete' : 'check', ...common };
  if (action.UpdateExpression?.startsWith('ADD')) {
    const [amount = 0n, ifAtMost] = Object.values(values).map(({ N = 0 }) => BigInt(N));
    return { action: 'add', key: common.key, amount, ifAtMost };
  }
  const [set, remove = ''] = action.UpdateExpression?.split('REMOVE') ?? [];
  const removed = remove.match(/#\w+/g)?.map((name) => names[name] ?? '');
  return { action: 'update', set: equations(set), remove: removed, ...common };
}
