import type { Account } from '../accounts/account.ts';
import type { Organisation } from '../accounts/organisation.ts';
import type { Context } from '../core/context.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import { hooksFor } from '../hooks/hook.ts';
import type { Call, Command, Plan } from '../idempotency/command.ts';
import type { Repeat } from '../idempotency/key-history.ts';
import type { Fields, ScopedKey } from '../idempotency/keyed-request.ts';
import { RECOVERED } from '../idempotency/recovered-key.ts';
import type { Recollection } from '../idempotency/standing.ts';
import { accountIdsOf, batchExpiresAtMs, isBatch, pointerTo, type Trade } from '../model/batch.ts';
import { type Id, publicId, requirePublicId } from '../model/id.ts';
import type { Close } from '../model/instruction.ts';
import { isInFlight, isOrder, keyExpiresAtMs } from '../model/operation.ts';
import { readLegs, requireBatch } from '../operations/batch-store.ts';
import { requireOperation } from '../operations/operation-store.ts';
import { nameWrites, readVoids, type Voids, voidObjection } from './void-guard.ts';

export interface TradingCall extends Call {
  key: ScopedKey;
  /** The body's `clientOrderId`, whether or not it is the key. */
  name?: { accountId: string; clientOrderId: string; isOfOrder: boolean };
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
  const command: Command<State & Loaded & { voids: Voids }, Trade> = {
    call,
    request: { ...call.key, fields: { ...steps.fields, route: [call.dialect, steps.fields.route].join(' ').trim() } },
    isSlow: steps.isSlow,

    async read(keyHash) {
      const [state, voids] = await Promise.all([steps.read(), readVoids(context, call, keyHash)]);
      return { ...state, voids };
    },

    async recall({ pointer, owner }) {
      const recalled = recollectionOf(context, await readTrade(context, pointer));
      // A recovery rebuilds a close as the order that it was at the venue. Only the retry can say what was meant.
      return owner === RECOVERED && steps.closes
        ? { ...recalled, value: { ...recalled.value, instruction: steps.closes } }
        : recalled;
    },

    async plan(state, key) {
      const { hash, repeat } = key;
      const voided = await voidObjection(context, call, state.voids, state.account ? [state.account.id] : []);
      if (voided) return voided;
      // A clientOrderId that is taken has a refusal of its own, which `allowDuplicate` does not lift.
      if (repeat && !call.allowDuplicate && !state.namesake) return repeatRefusal(context, repeat);
      const announces = (accountId: string): true | undefined =>
        hooksFor(state.organisation.webhooks, accountId).length > 0 || undefined;
      const plan = await steps.plan(state, { call, keyHash: hash, announces });
      if (plan.kind === 'refused') return plan;
      // Only the plan says which accounts a batch has.
      const objection = await voidObjection(context, call, state.voids, accountIdsOf(plan.value));
      if (objection) return objection;
      plan.writes.push(...nameWrites(call, state.voids, key, plan.pointer));
      return plan;
    },
  };
  return command;
}

async function repeatRefusal(context: Context, repeat: Repeat): Promise<Refusal> {
  if (repeat.kind === 'possible') {
    const detail = `Not every request that was made under this key is on record, and this may repeat one. Use a new key. ${OVERRIDE}`;
    return refuse('idempotency_key_expired', detail);
  }
  const detail = `This very request was made under this key before, and the key has since expired. ${OVERRIDE}`;
  return refuse('idempotency_key_expired', detail, namingTrade(await readTrade(context, repeat.pointer)));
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
