import type { Caller, Environment } from '../../domain/attribution.ts';
import type { Context } from '../../domain/context.ts';
import { layout } from '../../platform/layout.ts';
import type { Limits } from '../limits.ts';

/** Each level may do all that the ones before it may. */
const ACCESS_LEVELS = ['read', 'trade', 'manage', 'own'] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

export type Role = 'admin' | 'token' | 'narrowed' | 'readonly' | 'sandbox' | 'agent';

/** What a credential may do. It is fixed when the credential is made. */
export interface Grant {
  access: Access;
  environment: Environment;
  /** Every account, when absent. */
  accountIds?: string[];
  limits?: Limits;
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
  ACCESS_LEVELS.indexOf(held) >= ACCESS_LEVELS.indexOf(needed);

/** What `hash` is the keyed hash of. DynamoDB keeps no order of members, so this spells one out. */
export const hashInput = (apiKey: string, { access, accountIds, limits, ancestors }: Grant): string =>
  JSON.stringify([
    apiKey,
    access,
    accountIds,
    limits?.symbols,
    limits?.maxQuantity,
    limits?.maxNotional,
    ancestors?.map(({ id, version }) => [id, version]),
  ]);

export const readCredential = ({ table }: Context, orgId: string, id: string): Promise<Credential | undefined> =>
  table.get(layout.credential(orgId, id));

/** Reads the credential anew each time, so that a revocation holds from the next request on. */
export async function authenticate(
  context: Context,
  apiKey: string,
  { orgId, credentialId, environment }: Caller,
): Promise<Credential | undefined> {
  const credential = await readCredential(context, orgId, credentialId);
  // The hash covers the environment that the key spells out, and not the grant's.
  if (credential?.grant.environment !== environment) return undefined;
  if (!context.keyring.verify('credential', hashInput(apiKey, credential.grant), credential.hash)) return undefined;
  return (await isLive(context, orgId, credential)) ? credential : undefined;
}

export async function isLive(
  context: Context,
  orgId: string,
  { revokedAtMs, grant: { ancestors = [] } }: Credential,
): Promise<boolean> {
  const line = await Promise.all(ancestors.map(({ id }) => readCredential(context, orgId, id)));
  return revokedAtMs === undefined && ancestors.every(({ version }, index) => line[index]?.version === version);
}

/** For what a key has already asked for. Unlike `isLive`, it overlooks a rotation, which is no loss of trust in that. */
export async function isRevoked(context: Context, orgId: string, credential: Credential | undefined): Promise<boolean> {
  const ancestors = credential?.grant.ancestors ?? [];
  const line = await Promise.all(ancestors.map(({ id }) => readCredential(context, orgId, id)));
  return [credential, ...line].some((one) => one === undefined || one.revokedAtMs !== undefined);
}
