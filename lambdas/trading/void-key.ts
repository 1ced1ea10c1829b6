import type { Account } from '../accounts/account.ts';
import { auditWrites } from '../audit/audit-event.ts';
import type { Context } from '../core/context.ts';
import { notFound } from '../core/refusal.ts';
import { readAccountFor } from '../credentials/reach.ts';
import { type Call, type Command, credentialRequest, retainedFromNow } from '../idempotency/command.ts';
import type { Trade } from '../model/batch.ts';
import { pointerTo } from '../model/batch.ts';
import { burnClientOrderId } from '../operations/client-order-id.ts';
import { type KeyName, readTradingKey, tradesNamed } from './named-trades.ts';
import { readTrade } from './trading-command.ts';

export interface Voiding {
  /** The key is now burnt. `trade` is then its expired use, if it had one. */
  voided: boolean;
  trade?: Trade;
}

const BURNT = 'voided ';

export function voidKey(context: Context, call: Call, name: KeyName): Command<Account | undefined, Voiding> {
  const { caller } = call;
  return {
    call,
    request: credentialRequest(context, call, { ...name }),
    isSlow: () => false,
    read: async () => (name.accountId === undefined ? undefined : readAccountFor(context, caller, name.accountId)),

    async plan(account) {
      if (name.accountId !== undefined && !account) return notFound('account');
      const { store, trade: own, live } = await readTradingKey(context, caller, name);
      const namesOrder = account !== undefined && !name.action;
      const [namesake] = namesOrder && !live ? await tradesNamed(context, caller, name) : [];
      const [trade, voided] = [namesake ?? own, !live && !namesake];

      const writes = auditWrites(context, caller.orgId, call.attribution, {
        type: 'key.void',
        details: { ...name },
        outcome: voided ? 'applied' : 'no_change',
      });
      // Nothing says which request was the original, so the key refuses all of them for as long as it would have.
      const untilMs = context.clock.nowMs() + context.settings.keyRetentionMs + context.settings.expiredKeyGuardMs;
      if (voided) writes.push(store.voidWrite(untilMs));
      if (voided && namesOrder) {
        // The delayed order may carry this name as its header key, or as its id beside another key or in a batch.
        const asHeader = await readTradingKey(context, caller, { key: name.key });
        if (!asHeader.live) writes.push(asHeader.store.voidWrite(untilMs));
        writes.push(await burnClientOrderId(context, account.id, name.key));
      }

      const pointer = (voided ? BURNT : '') + (trade ? pointerTo(trade) : '');
      return { kind: 'planned', value: { voided, trade }, pointer, writes, ...retainedFromNow(context) };
    },

    async recall({ pointer, expiresAtMs }) {
      const named = pointer.replace(BURNT, '');
      return {
        value: { voided: named !== pointer, trade: named ? await readTrade(context, named) : undefined },
        expiresAtMs,
      };
    },
  };
}
