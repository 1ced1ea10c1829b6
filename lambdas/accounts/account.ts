import type { Context } from '../core/context.ts';
import { ID_CHARACTER } from '../core/ids.ts';
import { layout } from '../store/layout.ts';
import { collect, withPrefix } from '../store/table.ts';
import type { Venue } from '../venues/venue.ts';

/** Which account at which venue. It never changes, so an order's account pins where the order is looked for. */
export type VenueIdentity =
  | { type: 'metatrader'; baseUrl: string; accountId: string }
  /** The paper venue's address is the stack's, and can move. */
  | { type: 'paper'; baseUrl?: undefined; accountId: string };

/** Stored format. */
export interface Account {
  id: string;
  orgId: string;
  name: string;
  createdAtMs: number;
  venue: VenueIdentity & { timeoutMs: number; settleAfterMs: number };
  sealedToken: string;
}

const ACCOUNT_ID = new RegExp(`^acc_${ID_CHARACTER}{12}$`);

export const isAccountId = (text: string): boolean => ACCOUNT_ID.test(text);

/** The token is sealed to its address, so that editing the item cannot send it anywhere else. */
export const tokenBinding = ({ id, orgId, venue }: Omit<Account, 'sealedToken'>): string =>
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

export function venueOf(context: Context, account: Account): Venue {
  const { baseUrl = context.paper?.url, accountId, timeoutMs } = account.venue;
  if (!baseUrl) throw new Error(`Account ${account.id} needs the paper venue, which this stack does not have`);
  const token = context.keyring.open(account.sealedToken, tokenBinding(account));
  return context.connect({ baseUrl, accountId, token, timeoutMs });
}
