import type { Context } from '../core/context.ts';
import type { Caller } from '../credentials/api-key.ts';
import { completedIn } from '../idempotency/key-record.ts';
import { KeyStore } from '../idempotency/key-store.ts';
import { scopes, unquoted } from '../idempotency/keyed-request.ts';
import { standingOf } from '../idempotency/standing.ts';
import type { Trade } from '../model/batch.ts';
import { accountIdsOf, pointerTo } from '../model/batch.ts';
import { usesOf } from '../operations/client-order-id.ts';
import { readTrade, recollectionOf } from './trading-command.ts';

/** A trading key as a caller names it: with `accountId` where it was a `clientOrderId`, and what that keyed if not an order. */
export interface KeyName {
  key: string;
  accountId?: string;
  action?: string;
  target?: string;
}

export interface TradingKey {
  store: KeyStore;
  /** The key's trade, while it is live or the expired-key guard remembers it, and even under a claim or a void. */
  trade?: Trade;
  live: boolean;
}

export async function readTradingKey(context: Context, caller: Caller, name: KeyName): Promise<TradingKey> {
  const { key, accountId, action, target = '' } = name;
  const scope =
    accountId === undefined
      ? scopes.trading(caller)
      : scopes.clientOrderId(caller, accountId, action ? { action, target } : undefined);
  // A header key may be given just as it was sent.
  const store = new KeyStore(context, { scope, key: accountId === undefined ? unquoted(key) : key, fields: {} });
  const { record } = await store.read();
  const standing = await standingOf(context, completedIn(record), async ({ pointer }) =>
    recollectionOf(context, await readTrade(context, pointer)),
  );
  if (standing.kind === 'bound') return { store, trade: standing.value, live: true };
  return { store, trade: standing.kind === 'free' ? standing.expired : undefined, live: false };
}

/**
 * The trades that go by this name. With an account, the name is tried both as a `clientOrderId` and as a header key: a
 * caller who mixed the two up must not be told that nothing traded. The account must be the caller's.
 */
export async function tradesNamed(context: Context, caller: Caller, { key, accountId }: KeyName): Promise<Trade[]> {
  const [{ trade: keyed }, uses] = await Promise.all([
    readTradingKey(context, caller, { key }),
    accountId === undefined ? ([] as string[]) : usesOf(context, accountId, key),
  ]);
  const trades = await Promise.all(uses.map((pointer) => readTrade(context, pointer)));

  if (!keyed || uses.includes(pointerTo(keyed))) return trades;

  return accountId === undefined || accountIdsOf(keyed).includes(accountId) ? [...trades, keyed] : trades;
}
