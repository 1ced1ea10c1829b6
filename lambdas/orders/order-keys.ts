import type { Context } from '../core/context.ts';
import type { Caller } from '../credentials/api-key.ts';
import type { CompletedKey } from '../idempotency/key-record.ts';
import { KeyStore } from '../idempotency/key-store.ts';
import { scopes } from '../idempotency/keyed-request.ts';
import { type Recollection, type Standing, standingOf } from '../idempotency/standing.ts';
import { layout } from '../store/layout.ts';
import { isBeingSent, keyExpiresAtMs, type Order } from './order.ts';
import { accountIdOf, type OrderId } from './order-id.ts';
import { requireOrder } from './order-store.ts';

/** A trading key as a caller names it: with `accountId` where it was a `clientOrderId`. */
export interface KeyName {
  key: string;
  accountId?: string;
}

export async function recallOrder(context: Context, { pointer }: CompletedKey): Promise<Recollection<Order>> {
  const order = await requireOrder(context, pointer);
  return { value: order, expiresAtMs: keyExpiresAtMs(order), running: isBeingSent(order, context.clock.nowMs()) };
}

export async function readClientOrderId(context: Context, accountId: string, id: string): Promise<OrderId | undefined> {
  return (await context.table.get<{ pointer: OrderId }>(layout.clientOrderId(accountId, id)))?.pointer;
}

export async function readTradingKey(
  context: Context,
  caller: Caller,
  { key, accountId }: KeyName,
): Promise<{ store: KeyStore; standing: Standing<Order> }> {
  const scope = accountId === undefined ? scopes.trading(caller) : scopes.clientOrderId(caller, accountId);
  const store = new KeyStore(context, { scope, key, fields: {} });
  const { record } = await store.read();
  return { store, standing: await standingOf(context, record, (completed) => recallOrder(context, completed)) };
}

/**
 * The orders that go by this name. With an account, the name is tried both as a `clientOrderId` and
 * as a header key: a caller who mixed the two up must not be told that nothing traded. The account must be the caller's.
 */
export async function ordersNamed(context: Context, caller: Caller, { key, accountId }: KeyName): Promise<Order[]> {
  const [{ standing }, namesake] = await Promise.all([
    readTradingKey(context, caller, { key }),
    accountId === undefined ? undefined : readClientOrderId(context, accountId, key),
  ]);
  const keyed = standing.kind === 'bound' ? standing.value : standing.kind === 'free' ? standing.expired : undefined;
  const orders = namesake === undefined ? [] : [await requireOrder(context, namesake)];
  const onAccount = keyed && (accountId === undefined || accountId === accountIdOf(keyed.id));
  return onAccount && keyed.id !== namesake ? [...orders, keyed] : orders;
}
