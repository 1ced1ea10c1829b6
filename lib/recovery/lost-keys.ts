import type { Batch } from '../../lambdas/domain/batch.ts';
import type { Context } from '../../lambdas/domain/context.ts';
import { acceptedAtMs, batchIdOf, hashOf, publicId, serialOf } from '../../lambdas/domain/id.ts';
import { isOrder } from '../../lambdas/domain/operation.ts';
import type { Fields } from '../../lambdas/idempotency/keyed-request.ts';
import type { Guess, RecoveredKey } from '../../lambdas/idempotency/recovered-key.ts';
import { readBatch } from '../../lambdas/orders/store/batch-store.ts';
import { layout } from '../../lambdas/platform/layout.ts';
import type { Key, Write } from '../../lambdas/platform/table.ts';
import { BY_RECOVERY, type Recent } from './lost-operations.ts';

/** The operations of one call, in the order of their ids' ordinals. */
export type Call = [Recent, ...Recent[]];

/** The ids of the largest batch span less than this, and two uses of one key are further apart. */
export const CALL_SPAN_MS = 100;

/** Where the recovered key of an operation's call belongs. */
export const keyOf = ({ account, operation }: Recent): Key => layout.recoveredKey(account.orgId, hashOf(operation.id));

/**
 * The last call that was made under each key. If two organisations share a venue account, a ref does not say whose it
 * is, so each gets the call.
 */
export function lastCalls(recent: Recent[]): Call[] {
  const calls = new Map<string, Call>();
  const inOrder = recent.toSorted((left, right) =>
    serialOf(left.operation.id) < serialOf(right.operation.id) ? -1 : 1,
  );
  for (const one of inOrder) {
    const name = JSON.stringify(keyOf(one));
    const call = calls.get(name);
    if (call && acceptedAtMs(one.operation.id) < calledAtMs(call) + CALL_SPAN_MS) call.push(one);
    else calls.set(name, [one]);
  }
  return [...calls.values()];
}

export const calledAtMs = ([first]: Call): number => acceptedAtMs(first.operation.id);

const SHORTFALL = 'Rebuilt after a restore. Legs that had not reached the venue are not listed, and will not be sent.';
const BATCH_ROUTES = ['batch', 'cancel_all', 'liquidate', 'metatrader close_symbol'];

/** Makes the call's key lead to it again. One order may have been a batch's only leg, so each call gets a batch too. */
export async function keyWrites(context: Context, call: Call): Promise<Write[]> {
  const [{ operation, account }] = call;
  const id = operation.batchId ?? batchIdOf(account.orgId, operation.id);
  const asBatch = BATCH_ROUTES.map((route) => ({ fields: { route }, pointer: publicId('bat', id) }));
  const isReplace = isOrder(operation) && operation.instruction.replaces !== undefined;
  const guesses = call.length === 1 || isReplace ? [...guessesAt(call[0]), ...asBatch] : asBatch;
  const item = { guesses } as RecoveredKey;
  const key: Write = { action: 'put', key: keyOf(call[0]), item };
  if (await readBatch(context, id)) return [key];

  const batch: Batch = {
    id,
    orgId: account.orgId,
    kind: 'orders',
    keyHash: '',
    retentionMs: operation.retentionMs,
    by: BY_RECOVERY,
    accountIds: [...new Set(call.map((leg) => leg.account.id))],
    plan: call.map((leg) => ({ id: leg.operation.id })),
    shortfall: SHORTFALL,
    retired: true,
  };
  return [key, { action: 'put', key: layout.batch(id), item: batch }];
}

/** Prices may have been amended since, and a profile may have renamed the symbol, so those are not compared. */
function guessesAt({ operation, account, positionId }: Recent): Guess[] {
  const accountId = account.id;
  const eitherDialect = (route: string, fields: Fields): Fields[] =>
    [route, `metatrader ${route}`].map((name) => ({ ...fields, accountId, route: name }));
  let requests = eitherDialect(operation.instruction.kind, {});
  if (isOrder(operation)) {
    const { symbol, side, quantity, notional } = operation.instruction.terms;
    const placed = { side, quantity, notional, ...(!account.profileId && { symbol }) };
    requests = [...eitherDialect('place', placed), { route: 'replace' }, ...eitherDialect('close', { positionId })];
  }
  return requests.map((fields) => ({ fields, pointer: publicId('op', operation.id) }));
}
