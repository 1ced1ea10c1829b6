import type { Caller } from '../../domain/attribution.ts';
import type { Context } from '../../domain/context.ts';
import { type Change, changed } from '../../idempotency/change.ts';
import { isoTime } from '../../platform/clock.ts';
import { layout } from '../../platform/layout.ts';
import { notFound, type Refusal, refuse, refuseField } from '../../platform/refusal.ts';
import { collect, type Write, withPrefix } from '../../platform/table.ts';
import type { Limits } from '../limits.ts';
import { apiKeyFor } from './api-key.ts';
import {
  type Access,
  allows,
  type Credential,
  type Grant,
  hasExpired,
  hashInput,
  isLive,
  type Role,
  readCredential,
} from './credential.ts';
import { controlTokenWrites, lineageOf } from './paper-token.ts';
import { readAccountFor } from './reach.ts';

/** Each is read on every request that its descendant makes. */
const MAX_ANCESTORS = 4;

const LAST_ADMIN_KEY = refuse(
  'last_admin_key',
  "This is the only key that can throw the organisation's kill switch. Make another admin key, with no accountIds and no expiresAt, first.",
);

const ACCESS_OF: Record<Role, Access> = {
  admin: 'own',
  token: 'trade',
  narrowed: 'trade',
  sandbox: 'trade',
  agent: 'trade',
  alert: 'alert',
  readonly: 'read',
};

export interface Minted {
  credential: Credential;
  /** The only time that it exists outside the caller. */
  secret: string;
}

export interface NewCredential {
  role: Role;
  name?: string;
  accountIds?: string[];
  limits?: Limits;
  readOnly?: boolean;
  expiresAtMs?: number;
}

const credentialWrites = (context: Context, orgId: string, item: Credential): Write[] => [
  {
    action: 'put',
    key: layout.credential(orgId, item.id),
    item,
    if: item.version === 1 ? 'absent' : { version: item.version - 1 },
  },
  ...controlTokenWrites(context, item),
];

function withNewSecret(
  context: Context,
  orgId: string,
  unsigned: Omit<Credential, 'hash'>,
  event: string,
): Change<Minted> {
  const { id, grant, role } = unsigned;
  const secret = apiKeyFor(context.random, { orgId, environment: grant.environment, credentialId: id });
  const credential = { ...unsigned, hash: context.keyring.hash('credential', hashInput(secret, grant)) };
  return {
    ...changed({ credential, secret }, event, { id, role }, ...credentialWrites(context, orgId, credential)),
    createdId: id,
  };
}

export function issue(context: Context, orgId: string, { role, name }: NewCredential, grant: Grant): Change<Minted> {
  const unsigned = {
    id: `key_${context.random(12)}`,
    role,
    name,
    grant,
    version: 1,
    createdAtMs: context.clock.nowMs(),
  };
  return withNewSecret(context, orgId, unsigned, role === 'narrowed' ? 'token.narrowed' : eventFor(role, 'created'));
}

const eventFor = (role: Role, what: string): string =>
  `${role === 'token' || role === 'narrowed' ? 'token' : 'api_key'}.${what}`;

export async function mint(
  context: Context,
  caller: Caller,
  minter: Credential,
  input: NewCredential,
): Promise<Change<Minted> | Refusal> {
  const { role, accountIds, limits, expiresAtMs } = input;
  const nowMs = context.clock.nowMs();
  if (expiresAtMs !== undefined && expiresAtMs <= nowMs)
    return refuseField('expiresAt', `must be in the future; the time is ${isoTime(nowMs)}`);
  const accounts = await Promise.all((accountIds ?? []).map((id) => readAccountFor(context, caller, id)));
  const stranger = accounts.findIndex((account) => !account || (role === 'sandbox' && account.venue.type !== 'paper'));
  if (stranger >= 0) {
    const message = `is not ${role === 'sandbox' ? 'a paper account' : 'an account'} that this key can reach`;
    return refuseField(`accountIds.${stranger}`, message);
  }
  if (role !== 'narrowed') {
    // What concerns the whole organisation is beyond a key that is kept to some of its accounts.
    const access = role === 'admin' && accountIds ? 'manage' : ACCESS_OF[role];
    return issue(context, caller.orgId, input, {
      access,
      environment: role === 'sandbox' ? 'sandbox' : 'live',
      accountIds,
      limits,
      expiresAtMs,
    });
  }

  const { grant } = minter;
  const ancestors = lineageOf(minter);
  if (ancestors.length > MAX_ANCESTORS)
    return refuse('forbidden', `A token can be narrowed ${MAX_ANCESTORS} times over, at the most.`);
  if (expiresAtMs !== undefined && grant.expiresAtMs !== undefined && expiresAtMs > grant.expiresAtMs)
    return refuseField('expiresAt', `must not be after ${isoTime(grant.expiresAtMs)}, when this key expires`);
  const access = input.readOnly || !allows(grant.access, 'trade') ? 'read' : 'trade';
  return issue(context, caller.orgId, input, {
    ...grant,
    access,
    accountIds: accountIds ?? grant.accountIds,
    expiresAtMs: expiresAtMs ?? grant.expiresAtMs,
    ancestors,
  });
}

/** An owner sees every credential. Anyone else sees only those narrowed from their own. */
const isInView = (viewer: Credential, { grant }: Credential): boolean =>
  viewer.grant.access === 'own' || (grant.ancestors ?? []).some(({ id }) => id === viewer.id);

export async function listCredentials(
  context: Context,
  { orgId }: Caller,
  viewer: Credential,
  role: Role,
): Promise<Credential[]> {
  const all = await collect(context.table.query<Credential>(withPrefix(layout.credential(orgId, ''))));
  const shown = all.filter((credential) => credential.role === role && isInView(viewer, credential));
  const live = await Promise.all(shown.map((credential) => isLive(context, orgId, credential)));
  return shown.filter((_, index) => live[index]);
}

export interface Subject {
  role: Role;
  id: string;
}

async function find(
  context: Context,
  { orgId }: Caller,
  viewer: Credential,
  { role, id }: Subject,
): Promise<Credential | undefined> {
  const credential = await readCredential(context, orgId, id);
  return credential?.role === role && credential.revokedAtMs === undefined && isInView(viewer, credential)
    ? credential
    : undefined;
}

/** The id stays. The old secret, and every token narrowed from it, stops working at once. */
export async function rotate(
  context: Context,
  caller: Caller,
  viewer: Credential,
  subject: Subject,
): Promise<Change<Minted> | Refusal> {
  const credential = await find(context, caller, viewer, subject);
  if (!credential) return notFound('key');
  if (hasExpired(context, credential.grant))
    return refuse('forbidden', 'This key has expired, and a new secret would not work. Create another key.');
  // If the answer were lost, the caller would have no secret left to ask again with.
  if (credential.id === viewer.id)
    return refuse('forbidden', 'A key cannot rotate itself. Rotate it with another admin key.');
  return withNewSecret(
    context,
    caller.orgId,
    { ...credential, version: credential.version + 1 },
    eventFor(subject.role, 'rotated'),
  );
}

export async function revoke(
  context: Context,
  caller: Caller,
  viewer: Credential,
  subject: Subject,
): Promise<Change<undefined> | Refusal> {
  const credential = await find(context, caller, viewer, subject);
  if (!credential) return notFound('key');
  // The hash goes too, so that taking the mark off in the table would not bring the key back.
  const item = { ...credential, hash: '', version: credential.version + 1, revokedAtMs: context.clock.nowMs() };
  const writes = credentialWrites(context, caller.orgId, item);
  if (credential.grant.access === 'own') {
    const owners = await listCredentials(context, caller, viewer, 'admin');
    // A key that expires would leave the organisation with none.
    const other = owners.find(
      ({ id, grant }) => id !== credential.id && grant.access === 'own' && grant.expiresAtMs === undefined,
    );
    if (!other) return LAST_ADMIN_KEY;
    // Without this, two admin keys could each revoke the other at once.
    writes.push({ action: 'check', key: layout.credential(caller.orgId, other.id), if: { version: other.version } });
  }
  return changed(undefined, eventFor(subject.role, 'revoked'), { ...subject }, ...writes);
}
