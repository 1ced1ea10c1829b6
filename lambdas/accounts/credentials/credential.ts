import type { Caller, Environment } from '../../domain/attribution.ts';
import type { Context } from '../../domain/context.ts';
import { isoTime } from '../../platform/clock.ts';
import { sortedJson } from '../../platform/digest.ts';
import { layout } from '../../platform/layout.ts';
import { type Refusal, refuse } from '../../platform/refusal.ts';
import type { Limits } from '../limits.ts';

/** Each level may do all that the ones before it may. */
const ACCESS_LEVELS = ['read', 'trade', 'manage', 'own'] as const;
/** `alert` is no level: it opens the one route that needs it, and nothing else opens that route. */
export type Access = (typeof ACCESS_LEVELS)[number] | 'alert';

export type Role = 'admin' | 'token' | 'narrowed' | 'readonly' | 'sandbox' | 'agent' | 'alert';

/** What a credential may do. It is fixed when the credential is made. */
export interface Grant {
  access: Access;
  environment: Environment;
  /** Every account, when absent. */
  accountIds?: string[];
  limits?: Limits;
  /** It works until then. A narrowed token's is never later than its parent's. */
  expiresAtMs?: number;
  /** It lives only while each of these does, unrotated. */
  ancestors?: { id: string; version: number }[];
}

/** Every kind of API key and token. Stored format. */
export interface Credential {
  id: string;
  role: Role;
  name?: string;
  grant: Grant;
  /** Goes up with each rotation, and with revocation. */
  version: number;
  /** A keyed hash of the whole key and its grant, so that the table alone can neither reveal, mint nor widen one. */
  hash: string;
  createdAtMs: number;
  revokedAtMs?: number;
}

export const allows = (held: Access, needed: Access): boolean =>
  held === 'alert' || needed === 'alert'
    ? held === needed
    : ACCESS_LEVELS.indexOf(held) >= ACCESS_LEVELS.indexOf(needed);

/** What `hash` is the keyed hash of. DynamoDB keeps no order of members, so this spells one out. */
export function hashInput(apiKey: string, { access, accountIds, limits = {}, ancestors, expiresAtMs }: Grant): string {
  const { symbols, maxQuantity, maxNotional, ...otherLimits } = limits;
  const lineage = ancestors?.map(({ id, version }) => [id, version]);
  const fixed = [apiKey, access, accountIds, symbols, maxQuantity, maxNotional, lineage];
  // Any other limit is covered by its name, and only if it is set, so that a new kind of limit changes no stored hash.
  const named = sortedJson({ ...otherLimits, expiresAtMs });
  return JSON.stringify(named === '{}' ? fixed : [...fixed, named]);
}

export const hasExpired = ({ clock }: Context, { expiresAtMs = Infinity }: Grant): boolean =>
  clock.nowMs() >= expiresAtMs;

export const UNAUTHORIZED = refuse(
  'unauthorized',
  'Send a valid API key as "Authorization: Bearer <key>" or "auth-token: <key>".',
);

export const readCredential = ({ table }: Context, orgId: string, id: string): Promise<Credential | undefined> =>
  table.get(layout.credential(orgId, id));

/** Reads the credential anew each time, so that a revocation holds from the next request on. */
export async function authenticate(
  context: Context,
  apiKey: string,
  { orgId, credentialId, environment }: Caller,
): Promise<Credential | Refusal> {
  const credential = await readCredential(context, orgId, credentialId);
  // The hash covers the environment that the key spells out, and not the grant's.
  if (credential?.grant.environment !== environment) return UNAUTHORIZED;
  if (!context.keyring.verify('credential', hashInput(apiKey, credential.grant), credential.hash)) return UNAUTHORIZED;
  if (hasExpired(context, credential.grant))
    return refuse('unauthorized', `This API key expired at ${isoTime(credential.grant.expiresAtMs as number)}.`);
  return (await isLive(context, orgId, credential)) ? credential : UNAUTHORIZED;
}

export async function isLive(context: Context, orgId: string, { revokedAtMs, grant }: Credential): Promise<boolean> {
  if (revokedAtMs !== undefined || hasExpired(context, grant)) return false;
  const { ancestors = [] } = grant;
  const line = await Promise.all(ancestors.map(({ id }) => readCredential(context, orgId, id)));
  return ancestors.every(({ version }, index) => line[index]?.version === version);
}

/** For what a key has already asked for. Unlike `isLive`, it overlooks a rotation, which is no loss of trust in that. */
export async function isRevoked(context: Context, orgId: string, credential: Credential | undefined): Promise<boolean> {
  const ancestors = credential?.grant.ancestors ?? [];
  const line = await Promise.all(ancestors.map(({ id }) => readCredential(context, orgId, id)));
  return [credential, ...line].some((one) => one === undefined || one.revokedAtMs !== undefined);
}
