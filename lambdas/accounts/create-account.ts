import { auditWrite } from '../audit/audit-event.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { refuse, refuseFields } from '../core/refusal.ts';
import { DEFAULT_SETTLE_AFTER_MS, DEFAULT_VENUE_TIMEOUT_MS, PAPER_SETTLE_AFTER_MS } from '../core/timing.ts';
import { type Call, type Command, credentialRequest, retainedFromNow } from '../idempotency/command.ts';
import { layout } from '../store/layout.ts';
import { type Account, type AccountVenue, connect, requireAccount, secretsBinding } from './account.ts';
import { hostFault } from './allowed-hosts.ts';

export interface NewAccount {
  name: string;
  venue: Partial<AccountVenue> & Pick<AccountVenue, 'type'>;
  secrets: Record<string, string>;
}

export function createAccount(
  context: Context,
  call: Call,
  { name, venue: stated, secrets: given }: NewAccount,
): Command<void, Account> {
  const { orgId } = call.caller;
  const { keyring, paper, settings } = context;
  const onPaper = stated.type === 'paper';
  const venue = {
    ...stated,
    timeoutMs: stated.timeoutMs ?? DEFAULT_VENUE_TIMEOUT_MS,
    settleAfterMs: stated.settleAfterMs ?? (onPaper ? PAPER_SETTLE_AFTER_MS : DEFAULT_SETTLE_AFTER_MS),
    requestsPerMinute: stated.requestsPerMinute ?? context.adapters.get(stated.type)?.requestsPerMinute ?? 0,
  };
  // The fingerprint binds each secret by a keyed hash, which cannot be tried against guesses from the table alone.
  const hashed = Object.entries(given).map(([field, secret]) => [field, keyring.hash('fingerprint', secret)]);
  const venueFields = [...Object.entries(venue), ...hashed].map(([field, value]) => [`venue.${field}`, value]);

  return {
    call,
    request: credentialRequest(context, call, { name, ...Object.fromEntries(venueFields) }),
    slow: true,
    read: async () => {},

    async plan() {
      const id = `acc_${context.random(12)}`;
      if (onPaper && !paper) return refuseFields([{ field: 'venue.type', message: 'this stack has no paper venue' }]);
      const fault = venue.baseUrl && hostFault(new URL(venue.baseUrl), settings.allowedHosts);
      if (fault) return refuseFields([{ field: 'venue.baseUrl', message: fault }]);

      const secrets = onPaper && paper ? { token: (await paper.keyring()).hash('paper-trade', id) } : given;
      const login = await connect(context, { ...venue, accountId: venue.accountId ?? id }, secrets).checkLogin(
        stopAtMs(context),
      );
      if (login.kind !== 'ok') {
        return refuse(
          login.kind === 'refused' ? 'venue_login_failed' : 'venue_unreachable',
          `No account was made. ${login.message}`,
        );
      }

      const open = {
        id,
        orgId,
        name,
        createdAtMs: context.clock.nowMs(),
        venue: { ...venue, accountId: login.accountId },
      };
      const account: Account = { ...open, sealedSecrets: keyring.seal(JSON.stringify(secrets), secretsBinding(open)) };
      return {
        kind: 'planned',
        value: account,
        pointer: id,
        writes: [
          { action: 'put', key: layout.account(orgId, id), item: account, if: 'absent' },
          { action: 'update', key: layout.venueAccount(orgId, login.accountId), set: { [id]: account.createdAtMs } },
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
