import type { Account } from '../../lambdas/accounts/account.ts';
import type { Context } from '../../lambdas/domain/context.ts';
import { acceptedAtMs, hashOf, type Id, idIn, serialOf } from '../../lambdas/domain/id.ts';
import { completedIn, type KeyRecord } from '../../lambdas/idempotency/key-record.ts';
import type { RecoveredKey } from '../../lambdas/idempotency/recovered-key.ts';
import { hasManifest, readBatch } from '../../lambdas/orders/store/batch-store.ts';
import { clientOrderIdWrites } from '../../lambdas/orders/store/client-order-id.ts';
import { operationWrite, readOperation } from '../../lambdas/orders/store/operation-store.ts';
import { concurrently } from '../../lambdas/platform/concurrently.ts';
import { shortHash } from '../../lambdas/platform/ids.ts';
import type { Write } from '../../lambdas/platform/table.ts';
import { CALL_SPAN_MS, type Call, calledAtMs, keyOf, keyWrites, lastCalls } from './lost-keys.ts';
import { BY_RECOVERY, CALLS_AT_ONCE, type Recent, recentOperations } from './lost-operations.ts';
import type { Scan } from './survey.ts';

/** What must be written for the table to agree with the venues. Making it writes nothing. */
export interface Plan {
  operations: Write[];
  /** For each key, what goes in one transaction. */
  keys: Write[][];
  /** Pointers to what is neither in the table nor at a venue, and key records from before their key's last use. */
  stale: Write[];
  /** Written wherever half a transaction has left them out. */
  guards: Write[];
}

const ACCOUNTS_AT_ONCE = 4;

export async function planRebuild(context: Context, scan: Scan, accounts: Account[], sinceMs: number): Promise<Plan> {
  const seen = await concurrently(accounts, ACCOUNTS_AT_ONCE, (account) => recentOperations(context, account, sinceMs));
  const recent = withoutStrangers(seen.flat());
  const ids = new Set(recent.map(({ operation }) => operation.id));
  const calls = lastCalls(recent);
  const unkeyed = new Map(calls.map((call) => [hashOf(call[0].operation.id), call]));

  async function dangles(pointer: string | undefined): Promise<boolean> {
    const id = idIn(pointer ?? '');
    if (!id || acceptedAtMs(id) < sinceMs) return false;
    if (!pointer?.startsWith('bat')) return !ids.has(id) && !(await readOperation(context, id));
    const batch = await readBatch(context, id);
    return !batch || !(batch.retired || (await hasManifest(context, batch)));
  }

  const stale: Write[] = [];
  for await (const { key, kind, item } of scan()) {
    const pointer = pointerIn(kind, item);
    const call = kind === 'KEY' ? unkeyed.get(shortHash(key.pk)) : undefined;
    if ((await dangles(pointer)) || (call && predates(item as KeyRecord, call))) stale.push({ action: 'delete', key });
    else if (call) unkeyed.delete(shortHash(key.pk));
  }

  const keys = await concurrently(calls, CALLS_AT_ONCE, async (call) => {
    const isIntact = !unkeyed.has(hashOf(call[0].operation.id));
    return isIntact || (!call.some(({ lost }) => lost) && (await leadsTo(context, call)))
      ? []
      : [await keyWrites(context, call)];
  });
  return {
    operations: recent.filter(({ lost }) => lost).map(({ operation }) => operationWrite(context, operation)),
    keys: keys.flat(),
    stale,
    guards: recent.flatMap(({ operation }) => clientOrderIdWrites(operation)),
  };
}

/** An order that the table has under another account at the same broker was never lost. */
function withoutStrangers(recent: Recent[]): Recent[] {
  // One that an interrupted recovery has rebuilt says nothing of whose it is.
  const originals = recent.filter(({ operation }) => operation.by.route !== BY_RECOVERY.route);
  const kept = new Set(originals.map(({ operation }) => serialOf(operation.id)));
  return recent.filter(({ lost, operation }) => !lost || !kept.has(serialOf(operation.id)));
}

function pointerIn(kind: string, item: unknown): string | undefined {
  if (kind === 'KEY') return completedIn(item as KeyRecord)?.pointer;
  if (kind === 'C') return (item as { pointer: string }).pointer;
  return kind === 'L' || kind === 'T' ? `op_${(item as { id: Id }).id}` : undefined;
}

function predates(record: KeyRecord, call: Call): boolean {
  if (record.state === 'voided') return record.expiresAtMs <= calledAtMs(call);
  const id = idIn(completedIn(record)?.pointer ?? '');
  return !id || acceptedAtMs(id) + CALL_SPAN_MS <= calledAtMs(call);
}

/** As after an earlier recovery. */
async function leadsTo({ table }: Context, call: Call): Promise<boolean> {
  const known = await table.get<RecoveredKey>(keyOf(call[0]));
  return acceptedAtMs(idIn(known?.guesses[0].pointer ?? '') ?? '') + CALL_SPAN_MS > calledAtMs(call);
}
