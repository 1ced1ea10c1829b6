import { auditWrite } from '../audit/audit-event.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { type Refusal, refuse, refuseFields } from '../core/refusal.ts';
import { DEFAULT_SETTLE_AFTER_MS, DEFAULT_VENUE_TIMEOUT_MS, PAPER_SETTLE_AFTER_MS } from '../core/timing.ts';
import { type Call, type Command, credentialRequest, retainedFromNow } from '../idempotency/command.ts';
import { layout } from '../store/layout.ts';
import { type Account, requireAccount, tokenBinding, type VenueIdentity, venueOf } from './account.ts';
import { hostFault } from './allowed-hosts.ts';

export type NewVenue = { timeoutMs?: number; settleAfterMs?: number } & (
  | { type: 'paper' }
  | { type: 'metatrader'; baseUrl: string; accountId: string; token: string }
);

export interface NewAccount {
  name: string;
  venue: NewVenue;
}

export function createAccount(context: Context, call: Call, { name, venue }: NewAccount): Command<void, Account> {
  const { orgId } = call.caller;
  const timing = {
    timeoutMs: venue.timeoutMs ?? DEFAULT_VENUE_TIMEOUT_MS,
    settleAfterMs: venue.settleAfterMs ?? (venue.type === 'paper' ? PAPER_SETTLE_AFTER_MS : DEFAULT_SETTLE_AFTER_MS),
  };
  // The fingerprint binds the token by a keyed hash, which cannot be tried against guesses from the table alone.
  const secret = 'token' in venue ? { token: context.keyring.hash('fingerprint', venue.token) } : {};
  const venueFields = Object.entries({ ...venue, ...timing, ...secret }).map(([key, value]) => [`venue.${key}`, value]);

  return {
    call,
    request: credentialRequest(context, call, { name, ...Object.fromEntries(venueFields) }),
    slow: true,
    read: async () => {},

    async plan() {
      const id = `acc_${context.random(12)}`;
      const access = await accessTo(context, venue, id);
      if (access.kind === 'refused') return access;
      const open = { id, orgId, name, createdAtMs: context.clock.nowMs(), venue: { ...access.identity, ...timing } };
      const account: Account = { ...open, sealedToken: context.keyring.seal(access.token, tokenBinding(open)) };

      const login = await venueOf(context, account).checkLogin(stopAtMs(context));
      if (login.kind === 'refused')
        return refuse('venue_login_failed', `The venue refused the login. ${login.message}`);
      if (login.kind === 'unreachable') return refuse('venue_unreachable', `No account was made. ${login.message}`);

      return {
        kind: 'planned',
        value: account,
        pointer: id,
        writes: [
          { action: 'put', key: layout.account(orgId, id), item: account, if: 'absent' },
          auditWrite(context, orgId, call.attribution, 'account.created', { accountId: id }),
        ],
        ...retainedFromNow(context),
      };
    },

    async recall({ pointer, expiresAtMs }) {
      return { value: await requireAccount(context, orgId, pointer), expiresAtMs };
    },
  };
}

async function accessTo(
  { paper, settings }: Context,
  venue: NewVenue,
  id: string,
): Promise<{ kind: 'access'; identity: VenueIdentity; token: string } | Refusal> {
  if (venue.type === 'paper') {
    if (!paper) return refuseFields([{ field: 'venue.type', message: 'this stack has no paper venue' }]);
    const token = (await paper.keyring()).hash('paper-trade', id);
    return { kind: 'access', identity: { type: 'paper', accountId: id }, token };
  }
  const { type, baseUrl, accountId, token } = venue;
  const message = hostFault(new URL(baseUrl), settings.allowedHosts);
  if (message) return refuseFields([{ field: 'venue.baseUrl', message }]);
  return { kind: 'access', identity: { type, baseUrl, accountId }, token };
}
