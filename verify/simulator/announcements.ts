import type { DynamoDBBatchResponse, DynamoDBRecord, DynamoDBStreamEvent } from 'aws-lambda';
import type { Attributes } from '../../lambdas/platform/aws/dynamo-items.ts';
import type { Nature } from './invocation.ts';

/** Gives undefined if the function fails or is killed. */
type Reader = (event: DynamoDBStreamEvent) => Promise<DynamoDBBatchResponse | undefined>;

const SHARDS = 3;

/**
 * The stream, as Lambda gives it to the notifier. Shards are read side by side, and only one item's records are sure to
 * share a shard. A batch can be late or come twice, and is tried until it succeeds.
 */
export class Announcements {
  readonly #nature: Nature;
  readonly #reader: Reader;
  readonly #shards: DynamoDBRecord[][] = Array.from({ length: SHARDS }, () => []);
  readonly #shardOfItem = new Map<string, DynamoDBRecord[]>();
  #sequence = 0;

  constructor(nature: Nature, reader: Reader) {
    this.#nature = nature;
    this.#reader = reader;
  }

  add(NewImage: Attributes): void {
    const item = `${NewImage.pk?.S} ${NewImage.sk?.S}`;
    const shard = this.#shardOfItem.get(item) ?? this.#nature.chance.pick(this.#shards) ?? [];
    this.#shardOfItem.set(item, shard);
    const record = { dynamodb: { NewImage, SequenceNumber: String(++this.#sequence) } } as DynamoDBRecord;
    if (shard.push(record) === 1) void this.#drain(shard);
  }

  async #drain(shard: DynamoDBRecord[]): Promise<void> {
    const { clock, chance, faults } = this.#nature;
    while (shard.length > 0) {
      const fault = faults.strike('stream', 0.05, 'batch late', 'batch repeated');
      await clock.sleep(chance.between(1, fault === 'batch late' ? 30_000 : 500));
      const Records = [...shard];
      const response = await this.#reader({ Records });
      if (!response || fault === 'batch repeated') continue;
      const failed = response.batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
      const firstFailed = Records.findIndex(({ dynamodb }) => failed.includes(dynamodb?.SequenceNumber ?? ''));
      shard.splice(0, firstFailed < 0 ? Records.length : firstFailed);
    }
  }
}
