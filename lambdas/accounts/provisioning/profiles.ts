import type { Context } from '../../domain/context.ts';
import { type Change, changed } from '../../idempotency/change.ts';
import { layout } from '../../platform/layout.ts';
import { type Refusal, refuse, refuseField } from '../../platform/refusal.ts';
import { collect, type Write, withPrefix } from '../../platform/table.ts';
import { listAccounts, type Tuning, unlessDeleted } from '../account.ts';
import { type SymbolRules, symbolRuleDeletes, symbolRuleWrites } from '../symbol-rules.ts';

export const MAX_FILE_BYTES = 300 * 1024;
/** Keeps a profile's deletion within one transaction. */
const MAX_FILES = 10;

/** What accounts share. Stored format. */
export interface Profile {
  id: string;
  orgId: string;
  /** Goes up by one with each write, which is conditional on it. 0 until it is stored. */
  version: number;
  name: string;
  venue: Partial<Tuning> & { type?: string; baseUrl?: string };
  /** The last account that was made with it, so that a deletion notices one made meanwhile. */
  lastUser?: string;
  files: { name: string; bytes: number }[];
}

export const readProfile = ({ table }: Context, orgId: string, id: string): Promise<Profile | undefined> =>
  table.get(layout.profile(orgId, id));

export const listProfiles = ({ table }: Context, orgId: string): Promise<Profile[]> =>
  collect(table.query(withPrefix(layout.profile(orgId, ''))));

export const readFile = async ({ table }: Context, { id }: Profile, name: string): Promise<Uint8Array | undefined> =>
  (await table.get<{ content: Uint8Array }>(layout.profileFile(id, name)))?.content;

const profileWrite = (next: Profile): Write => ({
  action: 'put',
  key: layout.profile(next.orgId, next.id),
  item: { lastUser: '', ...next, version: next.version + 1 },
  if: next.version === 0 ? 'absent' : { version: next.version },
});

export const profileUseWrite = ({ orgId, id }: Profile, accountId: string): Write => ({
  action: 'update',
  key: layout.profile(orgId, id),
  set: { lastUser: accountId },
  if: { id },
});

export function saveProfile(next: Profile): Change<Profile> {
  const type = next.version === 0 ? 'provisioning_profile.created' : 'provisioning_profile.updated';
  return changed(next, type, { profileId: next.id }, profileWrite(next));
}

/** `rules` is the file as understood, if it is `symbols.json`. */
export function saveFile(
  profile: Profile,
  name: string,
  content: Uint8Array,
  rules?: SymbolRules,
): Change<Profile> | Refusal {
  const files = [...profile.files.filter((file) => file.name !== name), { name, bytes: content.length }];
  if (files.length > MAX_FILES) return refuseField('fileName', `a profile holds at most ${MAX_FILES} files`);
  const next = { ...profile, files };
  const file: Write = { action: 'put', key: layout.profileFile(profile.id, name), item: { content } };
  const writes = [profileWrite(next), file, ...(rules ? symbolRuleWrites(profile.id, rules) : [])];
  return changed(next, 'provisioning_profile.updated', { profileId: profile.id, file: name }, ...writes);
}

export async function deleteProfile(
  context: Context,
  { id, orgId, version, files, lastUser = '' }: Profile,
): Promise<Change<undefined> | Refusal> {
  const user = (await listAccounts(context, orgId)).filter(unlessDeleted).find(({ profileId }) => profileId === id);
  if (user) return refuse('profile_in_use', 'An account uses this profile.', { accountId: user.id });
  const writes = files.map(({ name }): Write => ({ action: 'delete', key: layout.profileFile(id, name) }));
  const head: Write = { action: 'delete', key: layout.profile(orgId, id), if: { version, lastUser } };
  return changed(
    undefined,
    'provisioning_profile.deleted',
    { profileId: id },
    head,
    ...writes,
    ...symbolRuleDeletes(id),
  );
}
