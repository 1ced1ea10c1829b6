import { readCredential } from '../../accounts/credentials/credential.ts';
import { listAccountsFor } from '../../accounts/credentials/reach.ts';
import type { Caller } from '../../domain/attribution.ts';
import { accountIdsOf, pointerTo, type Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { isGuarded } from '../../idempotency/key-history.ts';
import { completedIn } from '../../idempotency/key-record.ts';
import { keyStatusOf } from '../../idempotency/key-status.ts';
import { KeyStore } from '../../idempotency/key-store.ts';
import { scopes, unquoted } from '../../idempotency/keyed-request.ts';
import { concurrently } from '../../platform/concurrently.ts';
import { usesOf } from '../store/client-order-id.ts';
import { readSubmission, replayOf } from './trading-request.ts';

const ACCOUNTS_AT_ONCE = 32;

/** A name as a caller gives it. `accountId` keeps it to one account; `action` and `target` say which call is meant. */
export interface KeyName {
  key: string;
  accountId?: string;
  action?: string;
  target?: string;
}

export interface TradingKey {
  store: KeyStore;
  /** The key's trade, while it is live or the expired-key guard remembers it, and even under a claim or a void. */
  trade?: Submission;
  live: boolean;
  /** What the key led to before that, as far as the guard remembers. Newest first. */
  earlier: string[];
}

/** With no `accountId`, the header key of this name. */
export async function readTradingKey(context: Context, caller: Caller, name: KeyName): Promise<TradingKey> {
  const { key, accountId, action, target = '' } = name;
  const scope =
    accountId === undefined
      ? scopes.trading(caller)
      : scopes.clientOrderId(caller, accountId, action ? { action, target } : undefined);
  // A header key may be given just as it was sent.
  const store = new KeyStore(context, { scope, key: accountId === undefined ? unquoted(key) : key, fields: {} });
  const record = completedIn((await store.read()).record);
  const status = await keyStatusOf(context, record, async ({ pointer }) =>
    replayOf(context, await readSubmission(context, pointer)),
  );
  const earlier = (record?.earlier ?? [])
    .filter((use) => isGuarded(context, use.expiredAtMs))
    .map((use) => use.pointer);
  if (status.kind === 'bound') return { store, trade: status.value, live: true, earlier };
  return { store, trade: status.kind === 'free' ? status.expired?.value : undefined, live: false, earlier };
}

/** The key's latest trade on any of these accounts. */
export async function latestSubmissionOn(
  context: Context,
  { trade, earlier }: TradingKey,
  accountIds: string[],
): Promise<Submission | undefined> {
  const isOnThem = (one: Submission): boolean => accountIdsOf(one).some((id) => accountIds.includes(id));
  if (trade && isOnThem(trade)) return trade;
  for (const pointer of earlier) {
    const one = await readSubmission(context, pointer);
    if (isOnThem(one)) return one;
  }
  return undefined;
}

/** What has carried this `clientOrderId` on these accounts: for each account, the order and then the other calls. */
export async function pointersNamed(
  context: Context,
  caller: Caller,
  key: string,
  accountIds: string[],
): Promise<string[]> {
  const found = await concurrently(accountIds, ACCOUNTS_AT_ONCE, async (accountId) => {
    const uses = await usesOf(context, accountId, key);
    // Of an order that a restore lost, only the key is left.
    const recovered = context.settings.restored && (await readTradingKey(context, caller, { key, accountId })).trade;
    return recovered ? [pointerTo(recovered), ...uses] : uses;
  });
  return [...new Set(found.flat())];
}

export async function reachableAccountIds(context: Context, caller: Caller): Promise<string[]> {
  const credential = await readCredential(context, caller.orgId, caller.credentialId);
  return credential ? (await listAccountsFor(context, caller, credential.grant)).map(({ id }) => id) : [];
}

/**
 * The trades that go by this name, as a header key or as a `clientOrderId`: a caller who mixed the two up must not be
 * told that nothing traded. They are on `accountId`, which must be the caller's, or else on any account that it reaches.
 */
export async function submissionsNamed(
  context: Context,
  caller: Caller,
  { key, accountId }: KeyName,
): Promise<Submission[]> {
  const accountIds = accountId === undefined ? await reachableAccountIds(context, caller) : [accountId];
  const [keyed, pointers] = await Promise.all([
    readTradingKey(context, caller, { key }).then((header) => latestSubmissionOn(context, header, accountIds)),
    pointersNamed(context, caller, key, accountIds),
  ]);
  const named = await Promise.all(pointers.map((pointer) => readSubmission(context, pointer)));
  if (!keyed) return named;
  if (accountId !== undefined) return pointers.includes(pointerTo(keyed)) ? named : [...named, keyed];
  return [keyed, ...named.filter((trade) => pointerTo(trade) !== pointerTo(keyed))];
}
