import type { Account } from '../../accounts/account.ts';
import type { Organisation } from '../../accounts/organisation.ts';
import { batchExpiresAtMs, isBatch, pointerTo, type Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { type Id, publicId, requirePublicId } from '../../domain/id.ts';
import type { Close } from '../../domain/instruction.ts';
import { isInFlight, isOrder, keyExpiresAtMs } from '../../domain/operation.ts';
import type { Repeat } from '../../idempotency/key-history.ts';
import type { Replay } from '../../idempotency/key-status.ts';
import type { Fields, ScopedKey } from '../../idempotency/keyed-request.ts';
import type { Call, Plan } from '../../idempotency/mutation.ts';
import { type Refusal, refuse } from '../../platform/refusal.ts';
import { readLegs, requireBatch } from '../store/batch-store.ts';
import { requireOperation } from '../store/operation-store.ts';

export interface TradingCall extends Call {
  key: ScopedKey;
  /** The body's `clientOrderId`. Except for an order's, `unusedKey` is the key that it makes, if a header took its place. */
  name?: { accountId: string; clientOrderId: string; isOfOrder: boolean; unusedKey?: ScopedKey };
  /** The family of routes, if not `/v1`. Its answers promise other things, so it is part of the fingerprint. */
  dialect?: string;
  allowDuplicate: boolean;
  /** Whether this request makes the first attempt itself, or leaves it to the workflow. */
  inline: boolean;
  /** `Prefer: respond-async`: it does not stay even for the workflow's first attempt. */
  respondAsync: boolean;
  /** Its protocol has no word for "pending", so what is still unsent when it answers is withdrawn. */
  sendsNowOrNever?: boolean;
  /** Its caller hangs up within seconds. It answers with what is stored, and leaves the venue to the workflow. */
  storesOnly?: boolean;
  /** How long its claim on the key lasts, if not until the invocation's deadline. */
  claimMs?: number;
}

export interface Acceptance {
  call: TradingCall;
  keyHash: string;
}

/** What every trading request loads. */
export interface TradingState {
  organisation: Organisation;
  /** Where the call has just one. It saves reading it again. */
  account?: Account;
  existingOrderId?: Id;
}

/** What differs between an order, a replacement, a batch and a liquidation. `execute` does the rest. */
export interface TradingRequest<State extends TradingState = TradingState> {
  /** What is fingerprinted. */
  fields: Fields;
  /** Set if it is a close. */
  closes?: Close;
  /** Reads what `admit` needs, in the same call as the key. It runs before authentication, so it must only read. */
  load(): Promise<State>;
  /** True if `admit` calls out, to a hook or a venue. It then runs under a claim on the key. */
  isSlow(state: State): boolean;
  /** Decides, and writes nothing. */
  admit(state: State, acceptance: Acceptance): Promise<Plan<Submission> | Refusal>;
}

/** Lets `admit` take its type from what `load` gives. */
export const tradingRequest = <State extends TradingState>(request: TradingRequest<State>): TradingRequest => request;

export const OVERRIDE = 'Send "allowDuplicate": true if you mean to trade again.';

/** The expired-key guard's answer. */
export async function repeatRefusal(context: Context, repeat: Repeat): Promise<Refusal> {
  if (repeat.kind === 'possible') {
    const detail = `Not every request that was made under this key is on record, and this may repeat one. Use a new key. ${OVERRIDE}`;
    return refuse('idempotency_key_expired', detail);
  }
  const detail = `This very request was made under this key before, and the key has since expired. ${OVERRIDE}`;
  return refuse('idempotency_key_expired', detail, namingSubmission(await readSubmission(context, repeat.pointer)));
}

export async function readSubmission(context: Context, pointer: string): Promise<Submission> {
  const { prefix, id } = requirePublicId(pointer);
  return prefix === 'bat' ? readLegs(context, await requireBatch(context, id)) : requireOperation(context, id);
}

export function replayOf({ clock }: Context, value: Submission): Replay<Submission> {
  if (isBatch(value)) return { value, expiresAtMs: batchExpiresAtMs(value) };
  return { value, expiresAtMs: keyExpiresAtMs(value), running: isInFlight(value, clock.nowMs()) };
}

export const namingOrder = (id: Id): Refusal['facts'] => ({
  operationId: publicId('op', id),
  orderId: publicId('ord', id),
});

export const namingSubmission = (trade: Submission): Refusal['facts'] =>
  !isBatch(trade) && isOrder(trade) ? namingOrder(trade.id) : { operationId: pointerTo(trade) };
