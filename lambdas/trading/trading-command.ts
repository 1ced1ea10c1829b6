import type { Account } from '../accounts/account.ts';
import type { Organisation } from '../accounts/organisation.ts';
import type { Context } from '../core/context.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import { hooksFor } from '../hooks/hook.ts';
import type { Call, Command, Plan } from '../idempotency/command.ts';
import type { Fields, ScopedKey } from '../idempotency/keyed-request.ts';
import { RECOVERED } from '../idempotency/recovered-key.ts';
import type { Recollection } from '../idempotency/standing.ts';
import { batchExpiresAtMs, isBatch, pointerTo, type Trade } from '../model/batch.ts';
import { type Id, publicId, requirePublicId } from '../model/id.ts';
import type { Close } from '../model/instruction.ts';
import { isInFlight, isOrder, keyExpiresAtMs, type Operation } from '../model/operation.ts';
import { readLegs, requireBatch } from '../operations/batch-store.ts';
import { otherUseWrite } from '../operations/client-order-id.ts';
import { readOperation, requireOperation } from '../operations/operation-store.ts';

export interface TradingCall extends Call {
  key: ScopedKey;
  /** Set where a `clientOrderId` keys something other than a new order, to the account on which it does. */
  namedOn?: string;
  /** The family of routes, if not `/v1`. Its answers promise other things, so it is part of the fingerprint. */
  dialect?: string;
  allowDuplicate: boolean;
  /** Whether this request makes the first attempt itself, or leaves it to the workflow. */
  inline: boolean;
}

export interface Acceptance {
  call: TradingCall;
  keyHash: string;
  /** Whether an operation on this account is to be announced to webhooks. */
  announces(accountId: string): true | undefined;
}

export interface Loaded {
  organisation: Organisation;
  /** Where the call has just one. It saves reading it again. */
  account?: Account;
  namesake?: Id;
  /** What the key is likely to lead to, read along with it. */
  likely?: Operation;
}

export type TradingCommand = Command<Loaded, Trade>;

interface Steps<State> {
  fields: Fields;
  closes?: Close;
  isSlow(state: State): boolean;
  read(): Promise<State>;
  plan(state: State, acceptance: Acceptance): Promise<Plan<Trade> | Refusal>;
}

export const OVERRIDE = 'Send "allowDuplicate": true if you mean to trade again.';

/** What every trading call shares: its key leads to a trade, lasts as long as that does, and is guarded afterwards. */
export function tradingCommand<State extends object>(
  context: Context,
  call: TradingCall,
  steps: Steps<State & Loaded>,
): TradingCommand {
  const command: Command<State & Loaded, Trade> = {
    call,
    request: { ...call.key, fields: { ...steps.fields, route: [call.dialect, steps.fields.route].join(' ').trim() } },
    isSlow: steps.isSlow,

    async read(keyHash) {
      const id = context.recentKeys.get(keyHash);
      const [state, likely] = await Promise.all([steps.read(), id ? readOperation(context, id) : undefined]);
      return { ...state, likely };
    },

    async recall({ pointer, owner }, { likely }) {
      const trade = likely && pointerTo(likely) === pointer ? likely : await readTrade(context, pointer);
      const recalled = recollectionOf(context, trade);
      // A recovery rebuilds a close as the order that it was at the venue. Only the retry can say what was meant.
      return owner === RECOVERED && steps.closes
        ? { ...recalled, value: { ...recalled.value, instruction: steps.closes } }
        : recalled;
    },

    async plan(state, { hash, repeats }) {
      // A clientOrderId that is taken has a refusal of its own, which `allowDuplicate` does not lift.
      if (repeats && !call.allowDuplicate && !state.namesake) {
        const detail = `This very request was made under this key before, and the key has since expired. ${OVERRIDE}`;
        return refuse('idempotency_key_expired', detail, namingTrade(repeats));
      }
      const announces = (accountId: string): true | undefined =>
        hooksFor(state.organisation.webhooks, accountId).length > 0 || undefined;
      const plan = await steps.plan(state, { call, keyHash: hash, announces });
      if (plan.kind === 'refused') return plan;
      if (call.namedOn) plan.writes.push(otherUseWrite(call.namedOn, call.key.key, plan.pointer));
      if (!isBatch(plan.value)) context.recentKeys.add(hash, plan.value.id);
      return plan;
    },
  };
  return command;
}

export async function readTrade(context: Context, pointer: string): Promise<Trade> {
  const { prefix, id } = requirePublicId(pointer);
  return prefix === 'bat' ? readLegs(context, await requireBatch(context, id)) : requireOperation(context, id);
}

export function recollectionOf({ clock }: Context, value: Trade): Recollection<Trade> {
  if (isBatch(value)) return { value, expiresAtMs: batchExpiresAtMs(value) };
  return { value, expiresAtMs: keyExpiresAtMs(value), running: isInFlight(value, clock.nowMs()) };
}

export const namingOrder = (id: Id): Refusal['facts'] => ({
  operationId: publicId('op', id),
  orderId: publicId('ord', id),
});

export const namingTrade = (trade: Trade): Refusal['facts'] =>
  !isBatch(trade) && isOrder(trade) ? namingOrder(trade.id) : { operationId: pointerTo(trade) };
