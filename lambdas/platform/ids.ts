import { randomInt } from 'node:crypto';

/** Crockford's base 32, in lower case: it sorts as it counts, and is safe in paths, refs and execution names. */
export const ID_ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';
const TIME_LENGTH = 9;

export const ID_CHARACTER = '[0-9a-hjkmnp-tv-z]';

/** Returns `length` unpredictable characters, five bits each. */
export type Random = (length: number) => string;

/** Keeps five bits of each of the first `length` bytes. */
export function idCharacters(bytes: Uint8Array, length: number): string {
  let text = '';
  for (const byte of bytes.subarray(0, length)) text += ID_ALPHABET[byte % 32];
  return text;
}

/** As much of a key's hash as ids and refs carry. Stored format. */
export const shortHash = (keyHash: string): string =>
  idCharacters(Buffer.from(keyHash.replace('K#', ''), 'base64'), 12);

/** Unlike `randomBytes`, `randomInt` draws on a pool, and so seldom leaves JavaScript. */
export const systemRandom: Random = (length) => Array.from({ length }, () => ID_ALPHABET[randomInt(32)]).join('');

/** Nine characters that sort in time order until the year 3084. */
export function encodeTime(ms: number): string {
  const digits = Math.min(Math.max(Math.floor(ms), 0), 32 ** TIME_LENGTH - 1).toString(32);
  return [...digits.padStart(TIME_LENGTH, '0')].map((digit) => ID_ALPHABET[Number.parseInt(digit, 32)]).join('');
}

export function decodeTime(text: string): number {
  return [...text.slice(0, TIME_LENGTH)].reduce((ms, character) => ms * 32 + ID_ALPHABET.indexOf(character), 0);
}

/** A token that tells one writer from all others. */
export const newToken = (random: Random): string => random(20);
