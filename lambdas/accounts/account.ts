import type { Context } from '../core/context.ts';
import { ID_CHARACTER } from '../core/ids.ts';
import { layout } from '../store/layout.ts';
import { collect, withPrefix } from '../store/table.ts';
import type { Venue } from '../venues/venue.ts';

export interface AccountVenue {
  type: string;
  /** Absent for the paper venue, whose address is the stack's. */
  baseUrl?: string;
  /** With `type` and `baseUrl` it never changes, so an operation's account pins where the operation is looked for. */
  accountId: string;
  timeoutMs: number;
  settleAfterMs: number;
  requestsPerMinute: number;
}

/** Stored format. */
export interface Account {
  id: string;
  orgId: string;
  name: string;
  createdAtMs: number;
  venue: AccountVenue;
  sealedSecrets: string;
}

const ACCOUNT_ID = new RegExp(`^acc_${ID_CHARACTER}{12}$`);

export const isAccountId = (text: string): boolean => ACCOUNT_ID.test(text);

/** Secrets are sealed to their address, so that editing the item cannot send them anywhere else. */
export const secretsBinding = ({ id, orgId, venue }: Omit<Account, 'sealedSecrets'>): string =>
  JSON.stringify([orgId, id, venue.type, venue.baseUrl, venue.accountId]);

export const readAccount = ({ table }: Context, orgId: string, id: string): Promise<Account | undefined> =>
  table.get(layout.account(orgId, id));

export async function requireAccount(context: Context, orgId: string, id: string): Promise<Account> {
  const account = await readAccount(context, orgId, id);
  if (!account) throw new Error(`Account ${id} is referred to, but not stored`);
  return account;
}

export const listAccounts = ({ table }: Context, orgId: string): Promise<Account[]> =>
  collect(table.query<Account>(withPrefix(layout.account(orgId, ''))));

/** The organisation's account that stands for this one at a venue. */
export async function accountIdFor(
  { table }: Context,
  orgId: string,
  venueAccountId: string,
): Promise<string | undefined> {
  const createdAtMs = (await table.get<Record<string, number>>(layout.venueAccount(orgId, venueAccountId))) ?? {};
  // Always the first, so that a retry cannot come to another account, where its key would be new.
  return Object.entries(createdAtMs).sort(([, left], [, right]) => left - right)[0]?.[0];
}

export function connect(context: Context, venue: AccountVenue, secrets: Record<string, string>): Venue {
  const { type, baseUrl = context.paper?.url, accountId, timeoutMs } = venue;
  const adapter = context.adapters.get(type);
  if (!adapter || !baseUrl) throw new Error(`An account needs the ${type} venue, which this stack no longer has`);
  return adapter.connect({ baseUrl, accountId, secrets, timeoutMs }, context);
}

export const venueOf = (context: Context, account: Account): Venue =>
  connect(context, account.venue, JSON.parse(context.keyring.open(account.sealedSecrets, secretsBinding(account))));
