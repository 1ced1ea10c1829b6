import { type Account, readAccount } from '../accounts/account.ts';
import { auditWrite } from '../audit/audit-event.ts';
import type { Context } from '../core/context.ts';
import { notFound } from '../core/refusal.ts';
import { type Call, type Command, credentialRequest, retainedFromNow } from '../idempotency/command.ts';
import type { Order } from './order.ts';
import { type KeyName, ordersNamed, readTradingKey } from './order-keys.ts';
import { requireOrder } from './order-store.ts';

/** The key's order if it has one; null if the key is now burnt. */
export type VoidOutcome = Order | null;

const BURNT = 'voided';

export function voidKey(context: Context, call: Call, name: KeyName): Command<Account | undefined, VoidOutcome> {
  const { caller } = call;
  return {
    call,
    request: credentialRequest(context, call, { ...name }),
    slow: false,
    read: async () => (name.accountId === undefined ? undefined : readAccount(context, caller.orgId, name.accountId)),

    async plan(account) {
      if (name.accountId !== undefined && !account) return notFound('account');
      const { store, standing } = await readTradingKey(context, caller, name);
      const [namesake] = account ? await ordersNamed(context, caller, name) : [];
      const order = standing.kind === 'bound' ? standing.value : namesake;

      const details = { ...name, voided: !order };
      const writes = [auditWrite(context, caller.orgId, call.attribution, 'key.void', details)];
      if (!order) {
        // Nothing says which request was the original, so the key refuses all of them for as long as it would have.
        const { keyRetentionMs, expiredKeyGuardMs } = context.settings;
        writes.push(store.voidWrite(context.clock.nowMs() + keyRetentionMs + expiredKeyGuardMs));
      }
      return {
        kind: 'planned',
        value: order ?? null,
        pointer: order?.id ?? BURNT,
        writes,
        ...retainedFromNow(context),
      };
    },

    async recall({ pointer, expiresAtMs }) {
      return { value: pointer === BURNT ? null : await requireOrder(context, pointer), expiresAtMs };
    },
  };
}
