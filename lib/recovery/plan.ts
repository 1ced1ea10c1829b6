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
import { keyOf, keyWrites, lastRequests, type PastRequest, REQUEST_SPAN_MS, requestedAtMs } from './lost-keys.ts';
import { BY_RECOVERY, CONCURRENCY, type RecentOperation, recentOperations } from './lost-operations.ts';
import type { Scan } from './survey.ts';

/** The writes that make the table agree with the venues. Planning itself writes nothing. */
export interface Plan {
  operations: Write[];
  /** One transaction for each key. */
  keys: Write[][];
  /** Deletes dangling pointers, and key records that predate their key's last use. */
  stale: Write[];
  /** `clientOrderId` records. A restore can keep half of a transaction and lose these. */
  guards: Write[];
}

const ACCOUNTS_AT_ONCE = 4;

export async function planRebuild(context: Context, scan: Scan, accounts: Account[], sinceMs: number): Promise<Plan> {
  const seen = await concurrently(accounts, ACCOUNTS_AT_ONCE, (account) => recentOperations(context, account, sinceMs));
  const recent = withoutForeignOrders(seen.flat());
  const ids = new Set(recent.map(({ operation }) => operation.id));
  const requests = lastRequests(recent);
  const unkeyed = new Map(requests.map((request) => [hashOf(request[0].operation.id), request]));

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
    const request = kind === 'KEY' ? unkeyed.get(shortHash(key.pk)) : undefined;
    if ((await dangles(pointer)) || (request && predates(item as KeyRecord, request)))
      stale.push({ action: 'delete', key });
    else if (request) unkeyed.delete(shortHash(key.pk));
  }

  const keys = await concurrently(requests, CONCURRENCY, async (request) => {
    const isIntact = !unkeyed.has(hashOf(request[0].operation.id));
    return isIntact || (!request.some(({ lost }) => lost) && (await isRecovered(context, request)))
      ? []
      : [await keyWrites(context, request)];
  });
  return {
    operations: recent.filter(({ lost }) => lost).map(({ operation }) => operationWrite(context, operation)),
    keys: keys.flat(),
    stale,
    guards: recent.flatMap(({ operation }) => clientOrderIdWrites(operation)),
  };
}

/** An order that the table has under another account at the same broker was never lost. */
function withoutForeignOrders(recent: RecentOperation[]): RecentOperation[] {
  // An operation that an interrupted recovery rebuilt does not prove its account.
  const originals = recent.filter(({ operation }) => operation.by.route !== BY_RECOVERY.route);
  const kept = new Set(originals.map(({ operation }) => serialOf(operation.id)));
  return recent.filter(({ lost, operation }) => !lost || !kept.has(serialOf(operation.id)));
}

function pointerIn(kind: string, item: unknown): string | undefined {
  if (kind === 'KEY') return completedIn(item as KeyRecord)?.pointer;
  if (kind === 'C') return (item as { pointer: string }).pointer;
  return kind === 'L' || kind === 'T' ? `op_${(item as { id: Id }).id}` : undefined;
}

function predates(record: KeyRecord, request: PastRequest): boolean {
  if (record.state === 'voided') return record.expiresAtMs <= requestedAtMs(request);
  const id = idIn(completedIn(record)?.pointer ?? '');
  return !id || acceptedAtMs(id) + REQUEST_SPAN_MS <= requestedAtMs(request);
}

/** Whether an earlier recovery has already rebuilt this request's key. */
async function isRecovered({ table }: Context, request: PastRequest): Promise<boolean> {
  const known = await table.get<RecoveredKey>(keyOf(request[0]));
  return acceptedAtMs(idIn(known?.guesses[0].pointer ?? '') ?? '') + REQUEST_SPAN_MS > requestedAtMs(request);
}
