import type { Account } from '../../accounts/account.ts';
import type { Context } from '../../domain/context.ts';
import { ID_ALPHABET } from '../../platform/ids.ts';
import { layout } from '../../platform/layout.ts';
import type { Condition, Write } from '../../platform/table.ts';

/**
 * Where a name has been voided, and the writes that make a void and a trade of that name exclude each other.
 * A header key has one record, beside the key's own. A `clientOrderId` has one for each shard of the accounts, so that
 * a signal which goes to many accounts at once does not queue on one item.
 */

/** The accounts that a void is for. `all` and `paper` include those that are registered later. */
export type VoidScope = 'all' | 'paper' | string[];

/** Stored format. It is kept for good. */
export interface VoidRecord {
  /** How many voids have been written here. */
  voids: number;
  all?: true;
  paper?: true;
  accountIds?: string[];
}

/** Stored format. It also holds, under each account's id, the latest trade of this name there. */
export interface SharedName extends VoidRecord, Record<`acc_${string}`, string> {
  /** The latest trade of this name in the shard, or nothing. */
  latest: string;
}

export async function isVoidedOn(
  { table }: Context,
  record: VoidRecord | undefined,
  orgId: string,
  accountId: string,
): Promise<boolean> {
  if (record?.all || record?.accountIds?.includes(accountId)) return true;
  return record?.paper === true && (await table.get<Account>(layout.account(orgId, accountId)))?.venue.type === 'paper';
}

function withVoid(record: VoidRecord | undefined, scope: VoidScope): VoidRecord {
  const added = Array.isArray(scope)
    ? { accountIds: [...new Set([...(record?.accountIds ?? []), ...scope])] }
    : { [scope]: true };
  return { ...record, ...added, voids: (record?.voids ?? 0) + 1 };
}

const noVoidSince = (record: VoidRecord | undefined): Condition => (record ? { voids: record.voids } : 'absent');

export const readKeyVoid = ({ table }: Context, keyHash: string): Promise<VoidRecord | undefined> =>
  table.get(layout.keyVoid(keyHash));

export const keyVoidWrite = (keyHash: string, seen: VoidRecord | undefined, scope: VoidScope): Write => ({
  action: 'put',
  key: layout.keyVoid(keyHash),
  item: withVoid(seen, scope),
  if: noVoidSince(seen),
});

export const keyVoidCheck = (keyHash: string, seen: VoidRecord | undefined): Write => ({
  action: 'check',
  key: layout.keyVoid(keyHash),
  if: noVoidSince(seen),
});

/** One shard of a `clientOrderId`, as it was read. */
export interface NameShard {
  orgId: string;
  clientOrderId: string;
  shard: string;
  record: SharedName | undefined;
}

const shardOf = (accountId: string): string => accountId.slice(-1);

const keyOf = ({ orgId, clientOrderId, shard }: Omit<NameShard, 'record'>) =>
  layout.sharedName(orgId, clientOrderId, shard);

const readShard = async ({ table }: Context, name: Omit<NameShard, 'record'>): Promise<NameShard> => ({
  ...name,
  record: await table.get<SharedName>(keyOf(name)),
});

export const readNameShard = (
  context: Context,
  orgId: string,
  accountId: string,
  clientOrderId: string,
): Promise<NameShard> => readShard(context, { orgId, clientOrderId, shard: shardOf(accountId) });

export function readNameShards(
  context: Context,
  orgId: string,
  scope: VoidScope,
  clientOrderId: string,
): Promise<NameShard[]> {
  const shards = new Set(Array.isArray(scope) ? scope.map(shardOf) : ID_ALPHABET);
  return Promise.all([...shards].map((shard) => readShard(context, { orgId, clientOrderId, shard })));
}

export const latestUseOn = (shards: NameShard[], accountId: string): string | undefined =>
  shards.find(({ shard }) => shard === shardOf(accountId))?.record?.[accountId as `acc_${string}`];

/** Commits with a trade of this name. It fails after a void that was not seen, but not after another account's trade. */
export const nameUseWrite = (name: NameShard, accountId: string, pointer: string): Write => ({
  action: 'update',
  key: keyOf(name),
  set: { voids: name.record?.voids ?? 0, latest: pointer, [accountId]: pointer },
  if: noVoidSince(name.record),
});

/** It fails after any trade of this name that was not seen. */
export function nameVoidWrite(name: NameShard, scope: VoidScope): Write {
  const { record, shard } = name;
  const own = Array.isArray(scope) ? scope.filter((accountId) => shardOf(accountId) === shard) : scope;
  return {
    action: 'put',
    key: keyOf(name),
    item: { latest: '', ...withVoid(record, own) },
    if: record ? { voids: record.voids, latest: record.latest } : 'absent',
  };
}
