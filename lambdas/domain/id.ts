import { decodeTime, encodeTime, ID_CHARACTER, idCharacters, shortHash } from '../platform/ids.ts';

/**
 * Stored format. An id is 12 characters of owner (an operation's account, a batch's organisation), 9 of time, 1 of
 * ordinal and 12 of key hash. It finds its item with no index and sorts by time. A ref holds all of it but the owner,
 * so any row that a venue shows leads straight back to its operation.
 */
export type Id = string;

/** An order and its place operation share one id. */
export type Prefix = 'ord' | 'op' | 'bat' | 'dlv';

export const SERIAL = new RegExp(`^${ID_CHARACTER}{22}$`);
const PUBLIC_ID = new RegExp(`^(ord|op|bat|dlv)_(${ID_CHARACTER}{34})$`);
const EMBEDDED_ID = new RegExp(`(ord|op|bat|cor)_(${ID_CHARACTER}{34})`, 'g');
const REF = new RegExp(`^oo_(${ID_CHARACTER}{12})_(${ID_CHARACTER}{10})$`);

const bare = (ownerId: string): string => ownerId.slice(-12);

/** A key commits once in any second, so key, time and the place within the call make the id unique. */
export function newId(ownerId: string, keyHash: string, nowMs: number, ordinal = 0): Id {
  const time = encodeTime(nowMs + Math.floor(ordinal / 32));
  return bare(ownerId) + time + idCharacters(Uint8Array.of(ordinal), 1) + shortHash(keyHash);
}

/** The id of the batch that a leg would be among the first of. */
export const batchIdOf = (orgId: string, legId: Id): Id => `${bare(orgId)}${legId.slice(12, 21)}0${hashOf(legId)}`;

export const accountIdOf = (id: Id): string => `acc_${id.slice(0, 12)}`;
export const serialOf = (id: Id): string => id.slice(12);
export const hashOf = (id: Id): string => id.slice(22);
export const acceptedAtMs = (id: Id): number => decodeTime(serialOf(id));

export const publicId = (prefix: Prefix, id: Id): string => `${prefix}_${id}`;

export function parsePublicId(prefix: Prefix, text: string): Id | undefined {
  const match = PUBLIC_ID.exec(text);
  return match?.[1] === prefix ? match[2] : undefined;
}

/** The id in a public id of any kind. */
export const idIn = (text: string): Id | undefined => PUBLIC_ID.exec(text)?.[2];

/** For one that Orderonce itself has stored or passed on. */
export function requirePublicId(text: string): { prefix: Prefix; id: Id } {
  const [, prefix, id] = PUBLIC_ID.exec(text) ?? [];
  if (!id) throw new Error(`"${text}" is not an id`);
  return { prefix: prefix as Prefix, id };
}

/** The ids in a text such as an execution's name or ARN, or a correction's id. */
export const idsWithin = (text: string): { prefix: string; id: Id }[] =>
  [...text.matchAll(EMBEDDED_ID)].map(([, prefix = '', id = '']) => ({ prefix, id }));

export const correctionId = (id: Id, atMs: number): string => `cor_${id}_${encodeTime(atMs)}`;

/** What the venue knows the operation by: 26 characters in three parts, as MetaTrader requires. */
export const refOf = (id: Id): string => `oo_${hashOf(id)}_${id.slice(12, 22)}`;

export function idOfRef(accountId: string, ref: string | undefined): Id | undefined {
  const [, hash, unique] = REF.exec(ref ?? '') ?? [];
  return hash && `${bare(accountId)}${unique}${hash}`;
}

/** Spreads a batch's legs as evenly as separate orders. */
export const spreadOf = (id: Id): number => id.charCodeAt(21) + id.charCodeAt(22);
