import type { Caller } from '../../domain/attribution.ts';
import type { Context } from '../../domain/context.ts';
import { type Account, listAccounts, readAccount } from '../account.ts';
import { type Grant, readCredential } from './credential.ts';

/** Which accounts a caller can reach. To the caller, any other does not exist. */

export const reaches = ({ accountIds, environment }: Grant, account: Account): boolean =>
  (accountIds?.includes(account.id) ?? true) && (environment === 'live' || account.venue.type === 'paper');

/** The credential travels in the same DynamoDB call as the account, so this costs nothing more. */
export async function readAccountFor(
  context: Context,
  { orgId, credentialId }: Caller,
  id: string,
): Promise<Account | undefined> {
  const [credential, account] = await Promise.all([
    readCredential(context, orgId, credentialId),
    readAccount(context, orgId, id),
  ]);
  return credential && account && reaches(credential.grant, account) ? account : undefined;
}

export const listAccountsFor = async (context: Context, { orgId }: Caller, grant: Grant): Promise<Account[]> =>
  (await listAccounts(context, orgId)).filter((account) => reaches(grant, account));

export async function reachesAll(
  context: Context,
  caller: Caller,
  grant: Grant,
  accountIds: string[],
): Promise<boolean> {
  if (!grant.accountIds && grant.environment === 'live') return true;
  return (await Promise.all([...new Set(accountIds)].map((id) => readAccountFor(context, caller, id)))).every(Boolean);
}
