import { type Context, stopAtMs } from '../../domain/context.ts';
import { type Refusal, refuse } from '../../platform/refusal.ts';
import { DEFAULT_SETTLE_AFTER_MS, DEFAULT_VENUE_TIMEOUT_MS, PAPER_SETTLE_AFTER_MS } from '../../platform/timing.ts';
import type { AccountVenue, Tuning } from '../account.ts';
import { connect, type Secrets } from '../connection.ts';

/** The account's own values, then its profile's, then the venue's. */
export const tuningFor = (
  { adapters }: Context,
  type: string,
  own: Partial<Tuning>,
  shared: Partial<Tuning> = {},
): Tuning => ({
  timeoutMs: own.timeoutMs ?? shared.timeoutMs ?? DEFAULT_VENUE_TIMEOUT_MS,
  settleAfterMs:
    own.settleAfterMs ?? shared.settleAfterMs ?? (type === 'paper' ? PAPER_SETTLE_AFTER_MS : DEFAULT_SETTLE_AFTER_MS),
  requestsPerMinute: own.requestsPerMinute ?? shared.requestsPerMinute ?? adapters.get(type)?.requestsPerMinute ?? 0,
});

/** Which account the secrets open at the venue's first address. */
export async function logIn(context: Context, venue: AccountVenue, secrets: Secrets): Promise<string | Refusal> {
  const login = await connect(context, venue, secrets)[0].checkLogin(stopAtMs(context));
  if (login.kind === 'ok') return login.accountId;
  return refuse(
    login.kind === 'refused' ? 'venue_login_failed' : 'venue_unreachable',
    `Nothing was changed. ${login.message}`,
  );
}

/** A lookup in any other account would prove nothing of this one's operations. */
export async function loginObjection(
  context: Context,
  venue: AccountVenue,
  secrets: Secrets,
): Promise<Refusal | undefined> {
  const opened = await logIn(context, venue, secrets);
  if (typeof opened !== 'string') return opened;
  return opened === venue.accountId
    ? undefined
    : refuse('venue_login_failed', 'Nothing was changed. This login opens another account at the venue.');
}
