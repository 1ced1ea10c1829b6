import type { Batch } from '../../lambdas/domain/batch.ts';
import type { Context } from '../../lambdas/domain/context.ts';
import { acceptedAtMs, batchIdOf, hashOf, publicId, serialOf } from '../../lambdas/domain/id.ts';
import { isOrder } from '../../lambdas/domain/operation.ts';
import type { Fields } from '../../lambdas/idempotency/keyed-request.ts';
import type { Guess, RecoveredKey } from '../../lambdas/idempotency/recovered-key.ts';
import { readBatch } from '../../lambdas/orders/store/batch-store.ts';
import { layout } from '../../lambdas/platform/layout.ts';
import type { Key, Write } from '../../lambdas/platform/table.ts';
import { BY_RECOVERY, type RecentOperation } from './lost-operations.ts';

/** The operations that one API request created, in order. */
export type PastRequest = [RecentOperation, ...RecentOperation[]];

/** The timestamps in one request's ids span less than this. Two uses of a key are further apart. */
export const REQUEST_SPAN_MS = 100;

/** Where the recovered key for an operation's request is stored. */
export const keyOf = ({ account, operation }: RecentOperation): Key =>
  layout.recoveredKey(account.orgId, hashOf(operation.id));

/**
 * The last request under each key. If two organisations share a venue account, a ref does not show which of them
 * sent the order, so both get the request.
 */
export function lastRequests(recent: RecentOperation[]): PastRequest[] {
  const requests = new Map<string, PastRequest>();
  const inOrder = recent.toSorted((left, right) =>
    serialOf(left.operation.id) < serialOf(right.operation.id) ? -1 : 1,
  );
  for (const entry of inOrder) {
    const name = JSON.stringify(keyOf(entry));
    const request = requests.get(name);
    if (request && acceptedAtMs(entry.operation.id) < requestedAtMs(request) + REQUEST_SPAN_MS) request.push(entry);
    else requests.set(name, [entry]);
  }
  return [...requests.values()];
}

export const requestedAtMs = ([first]: PastRequest): number => acceptedAtMs(first.operation.id);

const SHORTFALL = 'Rebuilt after a restore. Legs that had not reached the venue are not listed, and will not be sent.';
const BATCH_ROUTES = ['batch', 'cancel_all', 'liquidate', 'metatrader close_symbol'];

/** Makes the key replay its request again. A lone order may have been a batch of one, so a batch is written too. */
export async function keyWrites(context: Context, request: PastRequest): Promise<Write[]> {
  const [{ operation, account }] = request;
  const id = operation.batchId ?? batchIdOf(account.orgId, operation.id);
  const asBatch = BATCH_ROUTES.map((route) => ({ fields: { route }, pointer: publicId('bat', id) }));
  const isReplace = isOrder(operation) && operation.instruction.replaces !== undefined;
  const guesses = request.length === 1 || isReplace ? [...guessesFor(request[0]), ...asBatch] : asBatch;
  const item = { guesses } as RecoveredKey;
  const key: Write = { action: 'put', key: keyOf(request[0]), item };
  if (await readBatch(context, id)) return [key];

  const batch: Batch = {
    id,
    orgId: account.orgId,
    kind: 'orders',
    keyHash: '',
    retentionMs: operation.retentionMs,
    by: BY_RECOVERY,
    accountIds: [...new Set(request.map((leg) => leg.account.id))],
    plan: request.map((leg) => ({ id: leg.operation.id })),
    shortfall: SHORTFALL,
    retired: true,
  };
  return [key, { action: 'put', key: layout.batch(id), item: batch }];
}

/** Prices may have been amended since, and a profile may have renamed the symbol, so those are not compared. */
function guessesFor({ operation, account, positionId }: RecentOperation): Guess[] {
  const accountId = account.id;
  const eitherDialect = (route: string, fields: Fields): Fields[] =>
    [route, `metatrader ${route}`].map((name) => ({ ...fields, accountId, route: name }));
  let candidates = eitherDialect(operation.instruction.kind, {});
  if (isOrder(operation)) {
    const { symbol, side, quantity, notional } = operation.instruction.terms;
    const placed = { side, quantity, notional, ...(!account.profileId && { symbol }) };
    candidates = [...eitherDialect('place', placed), { route: 'replace' }, ...eitherDialect('close', { positionId })];
  }
  return candidates.map((fields) => ({ fields, pointer: publicId('op', operation.id) }));
}
