const MAX_KEY_CHARACTERS = 255;

/** HTTP trims spaces and the API strips quotes, so either could make two keys one. Gateways differ over other bytes. */
const TRAVELS_INTACT = /^(?![ "])[ -~]+(?<! )$/;

export function checkedKey(key: unknown): string {
  if (typeof key === 'string' && key.length <= MAX_KEY_CHARACTERS && TRAVELS_INTACT.test(key)) return key;
  throw new TypeError(
    `This call needs a key of 1 to ${MAX_KEY_CHARACTERS} printable ASCII characters, with no space at either end and no opening quote.`,
  );
}

/** For an intent with no name of its own. Store it before you send it. */
export const randomKey = (): string => crypto.randomUUID();

/**
 * The same parts always give the same key, and other parts another: `deriveKey('momentum', 17)` is `momentum:17`.
 * A part may be any text. Stored format: a change here would make a retry across an upgrade a second order.
 */
export async function deriveKey(...parts: [KeyPart, ...KeyPart[]]): Promise<string> {
  // A missing signal id would give every order the same key.
  if (parts.length === 0 || !parts.every(isKeyPart))
    throw new TypeError('Each part of a key must be a string that is not empty, or a whole number.');
  const key = parts.map((part) => encodeURIComponent(String(part))).join(':');
  if (key.length <= MAX_KEY_CHARACTERS) return key;
  // An encoded part has no "#", so a shortened key cannot meet one that is whole.
  const suffix = `#${await sha256(key)}`;
  return key.slice(0, MAX_KEY_CHARACTERS - suffix.length) + suffix;
}

export type KeyPart = string | number | bigint;

const isKeyPart = (part: unknown): boolean =>
  typeof part === 'string' ? part !== '' : typeof part === 'bigint' || Number.isSafeInteger(part);

async function sha256(text: string): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
