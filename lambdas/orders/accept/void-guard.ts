import type { Context } from '../../domain/context.ts';
import { KeyStore } from '../../idempotency/key-store.ts';
import { KEY_VOIDED, type LoadedKey, loadKey } from '../../idempotency/run-once.ts';
import { type Refusal, refuse } from '../../platform/refusal.ts';
import type { Write } from '../../platform/table.ts';
import { otherUseWrite } from '../store/client-order-id.ts';
import {
  isVoidedOn,
  keyVoidCheck,
  type NameShard,
  nameUseWrite,
  readKeyVoid,
  readNameShard,
  type VoidRecord,
} from '../store/voids.ts';
import type { TradingCall } from './trading-request.ts';

/** A trading call's side of a void: it is refused if it comes second, and makes the void start again if it comes first. */

export interface Voids {
  ofKey: VoidRecord | undefined;
  ofName: NameShard | undefined;
  /** The key that its `clientOrderId` would have been without a header. A void of one action burns that key. */
  ofUse: LoadedKey | undefined;
}

/** These travel in the call that reads the key. */
export async function readVoids(context: Context, { caller, name }: TradingCall, keyHash: string): Promise<Voids> {
  const [ofKey, ofName, ofUse] = await Promise.all([
    readKeyVoid(context, keyHash),
    name && readNameShard(context, caller.orgId, name.accountId, name.clientOrderId),
    name?.unusedKey && loadKey(new KeyStore(context, { ...name.unusedKey, fields: {} })),
  ]);
  return { ofKey, ofName, ofUse };
}

export async function voidObjection(
  context: Context,
  { caller }: TradingCall,
  { ofKey, ofName, ofUse }: Voids,
  accountIds: string[],
): Promise<Refusal | undefined> {
  const voidedOn = (record: VoidRecord | undefined): Promise<boolean[]> =>
    Promise.all(accountIds.map((accountId) => isVoidedOn(context, record, caller.orgId, accountId)));
  if (ofKey?.all || (await voidedOn(ofKey)).includes(true)) return KEY_VOIDED;
  return ofUse?.record?.state === 'voided' || (await voidedOn(ofName?.record)).includes(true)
    ? refuse('idempotency_key_voided', 'This clientOrderId was voided.')
    : undefined;
}

export function nameWrites(
  { name }: TradingCall,
  { ofKey, ofName, ofUse }: Voids,
  key: KeyStore,
  pointer: string,
): Write[] {
  // A void leaves the key with a record, so the commit of a new key needs no check to notice one.
  const writes = key.isNew ? [] : [keyVoidCheck(key.hash, ofKey)];
  if (!name || !ofName) return writes;
  writes.push(nameUseWrite(ofName, name.accountId, pointer));
  if (!name.isOfOrder) writes.push(otherUseWrite(name.accountId, name.clientOrderId, pointer));
  if (ofUse) writes.push(ofUse.store.fenceWrite());
  return writes;
}
