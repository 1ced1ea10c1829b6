import { decodeTime, encodeTime, ID_CHARACTER, idCharacters, type Random } from '../core/ids.ts';

/**
 * An order and its place operation share one id, shown as `ord_<id>` and `op_<id>`. It is 12 characters of account,
 * 9 of time and 10 of chance, so the item can be found from the id alone, and sorts by time within its account.
 */
export type OrderId = string;

export const SERIAL = new RegExp(`^${ID_CHARACTER}{19}$`);
const PUBLIC_ID = new RegExp(`^(ord|op)_(${ID_CHARACTER}{31})$`);

export const joinId = (accountId: string, serial: string): OrderId => accountId.replace('acc_', '') + serial;

export const newOrderId = (accountId: string, nowMs: number, random: Random): OrderId =>
  joinId(accountId, encodeTime(nowMs) + random(10));

export const accountIdOf = (id: OrderId): string => `acc_${id.slice(0, 12)}`;
export const serialOf = (id: OrderId): string => id.slice(12);
export const acceptedAtMs = (id: OrderId): number => decodeTime(serialOf(id));

export const publicId = (prefix: 'ord' | 'op', id: OrderId): string => `${prefix}_${id}`;

export function parsePublicId(prefix: 'ord' | 'op', text: string): OrderId | undefined {
  const match = PUBLIC_ID.exec(text);
  return match?.[1] === prefix ? match[2] : undefined;
}

/** What the venue knows the operation by: 26 characters in three parts, as MetaTrader requires. Stored format. */
export function refOf(keyHash: string, id: OrderId): string {
  const hashBytes = Buffer.from(keyHash.replace('K#', ''), 'base64');
  return `oo_${idCharacters(hashBytes, 12)}_${id.slice(-10)}`;
}
