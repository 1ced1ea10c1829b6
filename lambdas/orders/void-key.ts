import { type Account, readAccount } from '../accounts/account.ts';
import { auditWrite } from '../audit/audit-event.ts';
import type { Trade } from '../batches/batch.ts';
import type { Context } from '../core/context.ts';
import { notFound } from '../core/refusal.ts';
import { type Call, type Command, credentialRequest, retainedFromNow } from '../idempotency/command.ts';
import { type KeyName, readTradingKey, tradesNamed } from './named-trades.ts';
import { pointerTo, readTrade } from './trading-command.ts';

const BURNT = 'voided';

/** Comes to the key's trade if it has one, and to null if the key is now burnt. */
export function voidKey(context: Context, call: Call, name: KeyName): Command<Account | undefined, Trade | null> {
  const { caller } = call;
  return {
    call,
    request: credentialRequest(context, call, { ...name }),
    slow: false,
    read: async () => (name.accountId === undefined ? undefined : readAccount(context, caller.orgId, name.accountId)),

    async plan(account) {
      if (name.accountId !== undefined && !account) return notFound('account');
      const { store, standing } = await readTradingKey(context, caller, name);
      const [namesake] = account && !name.action ? await tradesNamed(context, caller, name) : [];
      const trade = standing.kind === 'bound' ? standing.value : namesake;

      const writes = [auditWrite(context, caller.orgId, call.attribution, 'key.void', { ...name, voided: !trade })];
      if (!trade) {
        // Nothing says which request was the original, so the key refuses all of them for as long as it would have.
        const { keyRetentionMs, expiredKeyGuardMs } = context.settings;
        writes.push(store.voidWrite(context.clock.nowMs() + keyRetentionMs + expiredKeyGuardMs));
      }
      return {
        kind: 'planned',
        value: trade ?? null,
        pointer: trade ? pointerTo(trade) : BURNT,
        writes,
        ...retainedFromNow(context),
      };
    },

    async recall({ pointer, expiresAtMs }) {
      return { value: pointer === BURNT ? null : await readTrade(context, pointer), expiresAtMs };
    },
  };
}
