import { type DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { type Account, unlessDeleted } from '../../lambdas/accounts/account.ts';
import type { Organisation } from '../../lambdas/accounts/organisation.ts';
import type { Batch } from '../../lambdas/domain/batch.ts';
import { acceptedAtMs } from '../../lambdas/domain/id.ts';
import { isSettled, type Operation } from '../../lambdas/domain/operation.ts';
import { fromAttributes, keyOf } from '../../lambdas/platform/aws/dynamo-items.ts';
import type { Recovery } from '../../lambdas/platform/aws/halt.ts';
import { decodeTime } from '../../lambdas/platform/ids.ts';
import type { Key } from '../../lambdas/platform/table.ts';
import { VENUE_CLOCK_ERROR_MS } from '../../lambdas/platform/timing.ts';

/** `kind` is the start of the item's sort key, as in `layout`. */
export type Scan = () => AsyncIterable<{ key: Key; kind: string; item: unknown }>;

export const scanOf = (client: DynamoDBClient, TableName: string): Scan =>
  async function* () {
    for await (const { Items = [] } of paginateScan({ client }, { TableName, ConsistentRead: true })) {
      for (const attributes of Items) {
        const key = keyOf(attributes);
        yield { key, kind: key.sk.split('#')[0] ?? '', item: fromAttributes(attributes) };
      }
    }
  };

export interface Survey {
  orgIds: string[];
  accounts: Account[];
  unsettled: Operation[];
  openBatches: Batch[];
  /** Recoveries on this table that were not finished, or that skipped an account. */
  unfinished: Key[];
  /** Anything lost is newer than the table's newest record. This is that time, less a margin. */
  sinceMs: number;
}

const isComplete = ({ finishedAtMs, skipped }: Recovery): boolean => finishedAtMs !== undefined && !skipped?.length;

export async function survey(scan: Scan): Promise<Survey> {
  const found: Omit<Survey, 'sinceMs'> = { orgIds: [], accounts: [], unsettled: [], openBatches: [], unfinished: [] };
  let newestMs = 0;
  let unfinishedSinceMs = Infinity;
  for await (const { key, kind, item } of scan()) {
    if (kind === 'ORG') found.orgIds.push((item as Organisation).id);
    if (kind === 'ACC' && unlessDeleted(item as Account)) found.accounts.push(item as Account);
    if (kind === 'BATCH' && !(item as Batch).retired) found.openBatches.push(item as Batch);
    if (kind === 'E') newestMs = Math.max(newestMs, decodeTime(key.sk.slice(2)));
    if (kind === 'O') newestMs = Math.max(newestMs, acceptedAtMs((item as Operation).id));
    if (kind === 'O' && !isSettled(item as Operation)) found.unsettled.push(item as Operation);
    // An interrupted recovery has added operations from after the restore, so use its start time instead.
    if (kind === 'RECOVERY' && !isComplete(item as Recovery)) {
      found.unfinished.push(key);
      unfinishedSinceMs = Math.min(unfinishedSinceMs, (item as Recovery).sinceMs);
    }
  }
  return { ...found, sinceMs: Math.min(Math.max(newestMs - VENUE_CLOCK_ERROR_MS, 0), unfinishedSinceMs) };
}
