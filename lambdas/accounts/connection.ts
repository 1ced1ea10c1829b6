import type { Context } from '../domain/context.ts';
import type { Venue } from '../domain/venue.ts';
import type { Account, AccountVenue } from './account.ts';
import { withFallback } from './fallback.ts';

export type Secrets = Record<string, string>;

/** Secrets are sealed to their addresses, so that editing the item cannot send them anywhere else. */
const bindingOf = ({ id, orgId, venue }: Account): string =>
  JSON.stringify([orgId, id, venue.type, venue.baseUrl, venue.secondUrl, venue.accountId]);

export const withSecrets = ({ keyring }: Context, account: Account, secrets: Secrets): Account => ({
  ...account,
  sealedSecrets: keyring.seal(JSON.stringify(secrets), bindingOf(account)),
});

/** One reading of an account serves a request's checks, sends and lookups. Its secrets are dropped along with it. */
const opened = new WeakMap<Account, Secrets>();

export function secretsOf({ keyring }: Context, account: Account): Secrets {
  const secrets = opened.get(account) ?? JSON.parse(keyring.open(account.sealedSecrets ?? '', bindingOf(account)));
  opened.set(account, secrets);
  return secrets;
}

/** The venue at its first address, and then at its second if it has one. */
export function connect(context: Context, venue: AccountVenue, secrets: Secrets): [Venue, ...Venue[]] {
  const { type, baseUrl = context.paper?.url, secondUrl, accountId, timeoutMs } = venue;
  const adapter = context.adapters.get(type);
  if (!adapter || !baseUrl) throw new Error(`An account needs the ${type} venue, which this stack no longer has`);
  const at = (url: string): Venue => adapter.connect({ baseUrl: url, accountId, secrets, timeoutMs }, context);
  return secondUrl ? [at(baseUrl), at(secondUrl)] : [at(baseUrl)];
}

export const endpointsOf = (context: Context, account: Account): [Venue, ...Venue[]] =>
  connect(context, account.venue, secretsOf(context, account));

/** For reading. Sending goes through `endpointsOf`, as it must check the time before each. */
export function venueOf(context: Context, account: Account): Omit<Venue, 'send'> {
  const [first, second] = endpointsOf(context, account);
  return second ? withFallback(first, second, context.clock) : first;
}
