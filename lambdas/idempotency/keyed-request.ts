import type { Caller } from '../domain/attribution.ts';
import { digest } from '../platform/digest.ts';
import { characterCount, isPrintable } from '../platform/text.ts';

export const MAX_KEY_CHARACTERS = 255;

/** A caller's key within the scope in which it is unique. Scopes are stored format. */
export interface ScopedKey {
  scope: string[];
  key: string;
}

/** A normalised request. A field at its default is left out, so that adding a field changes no fingerprint. */
export type Fields = Record<string, string | number | boolean | undefined>;

export interface KeyedRequest extends ScopedKey {
  fields: Fields;
}

export const scopes = {
  /** Leaves the credential out, so that rotating it between retries cannot double an order. */
  trading: (caller: Caller): string[] => ['trading', caller.orgId, caller.environment],
  /** One signal id can serve many accounts, and the close as well as the open. */
  clientOrderId: (caller: Caller, accountId: string, use?: { action: string; target: string }): string[] => [
    'account',
    caller.orgId,
    accountId,
    ...(use ? [use.action, use.target] : []),
  ],
  /** Nobody else gets this caller's result. */
  credential: (caller: Caller): string[] => ['credential', caller.orgId, caller.credentialId],
};

export const orgIdOf = ({ scope }: ScopedKey): string => scope[1] ?? '';

/** An RFC 8941 string, which is how the IETF draft writes the header. */
const QUOTED = /^"((?:[^"\\]|\\["\\])*)"$/;

export const unquoted = (key: string): string => QUOTED.exec(key)?.[1]?.replace(/\\(.)/g, '$1') ?? key;

/** Why `key` cannot be an idempotency key, if it cannot. */
export function keyFault(key: string): string | undefined {
  if (key === '') return 'must not be empty';
  if (characterCount(key) > MAX_KEY_CHARACTERS) return `must have at most ${MAX_KEY_CHARACTERS} characters`;
  return isPrintable(key) ? undefined : 'must not hold control characters, tabs, bidi marks or U+FFFD';
}

/** Enough to name the fields in which two requests differ. Whether they differ is for the fingerprint to say. */
export function fieldDigests(fields: Fields): Record<string, string> {
  const digests: Record<string, string> = {};
  for (const [name, value] of Object.entries(fields)) {
    if (value !== undefined) digests[name] = digest(String(value)).slice(0, 8);
  }
  return digests;
}

export function differingFields(left: Record<string, string>, right: Record<string, string>): string[] {
  return Object.keys({ ...left, ...right })
    .filter((name) => left[name] !== right[name])
    .sort();
}
