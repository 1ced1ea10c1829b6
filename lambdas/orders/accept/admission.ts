import { type Account, unlessDeleted } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import { type Access, readCredential } from '../../accounts/credentials/credential.ts';
import { readAccountFor } from '../../accounts/credentials/reach.ts';
import { hooksFor } from '../../accounts/hooks/hook.ts';
import type { Limits } from '../../accounts/limits.ts';
import { type Organisation, readOrganisation } from '../../accounts/organisation.ts';
import { nativeEffectOf, setsStopLoss } from '../../domain/amendment-effect.ts';
import type { Caller } from '../../domain/attribution.ts';
import type { Context } from '../../domain/context.ts';
import type { Id } from '../../domain/id.ts';
import { type Instruction, targetOrderId } from '../../domain/instruction.ts';
import { type IfLost, isOrder, isSettled, type Operation } from '../../domain/operation.ts';
import { type Terms, validateTerms } from '../../domain/terms.ts';
import { COMMON_FIELDS, type Venue } from '../../domain/venue.ts';
import type { Call } from '../../idempotency/mutation.ts';
import { isoTime } from '../../platform/clock.ts';
import { stated } from '../../platform/digest.ts';
import type { FieldError } from '../../platform/refusal.ts';
import { notFound, type Refusal, refuse, refuseField, refuseFields } from '../../platform/refusal.ts';
import { MAX_SEND_WITHIN_MS } from '../../platform/timing.ts';
import { type Checked, checkRisk } from '../risk/check.ts';
import { type Holder, holdersOf, keyHolder } from '../risk/cumulative/holder.ts';
import { readClientOrderId, VOIDED } from '../store/client-order-id.ts';
import { readOperation } from '../store/operation-store.ts';
import { readUnresolved } from '../store/unresolved.ts';
import { namingOrder, namingSubmission, OVERRIDE } from './trading-request.ts';

/** An instruction as a caller gives it. Alone or as a leg, by whichever route, each passes the checks in this file. */
export interface Intent {
  accountId: string;
  instruction: Instruction;
  clientOrderId?: string;
  comment?: string;
  sendByMs?: number;
  ifLost?: IfLost;
  allowDuplicate: boolean;
  /** Known once it is admitted: it is an amendment that sets a stop-loss. */
  setsStop?: boolean;
}

/** What an intent is judged against. */
export interface AdmissionState {
  account: Account | undefined;
  organisation: Organisation;
  keyLimits: Limits | undefined;
  keyAccess: Access | undefined;
  keyHolder: Holder | undefined;
  /** The order that already has its `clientOrderId`. */
  existingOrderId: Id | undefined;
  unresolved: Id[];
  /** The order of ours that it cancels or amends. */
  target: Operation | undefined;
}

export async function loadAdmissionState(
  context: Context,
  caller: Caller,
  intent: Omit<Intent, 'instruction'> & Partial<Intent>,
): Promise<AdmissionState> {
  const { accountId, instruction, clientOrderId } = intent;
  const named = (instruction?.kind ?? 'place') === 'place' && clientOrderId !== undefined;
  const targetId = instruction && targetOrderId(instruction);
  const [account, organisation, credential, existingOrderId, unresolved, target] = await Promise.all([
    readAccountFor(context, caller, accountId),
    readOrganisation(context, caller.orgId),
    readCredential(context, caller.orgId, caller.credentialId),
    named ? readClientOrderId(context, accountId, clientOrderId, caller.orgId) : undefined,
    intent.allowDuplicate || !instruction ? [] : readUnresolved(context, accountId, instruction),
    targetId === undefined ? undefined : readOperation(context, targetId),
  ]);
  const { limits: keyLimits, access: keyAccess } = credential?.grant ?? {};
  const key = credential && keyHolder(credential.id, credential.grant);
  return { account, organisation, keyLimits, keyAccess, keyHolder: key, existingOrderId, unresolved, target };
}

/** A hook is slow, so the key is claimed first: a twin that arrives meanwhile does not call it too. */
export const hasHooks = ({ account, organisation }: AdmissionState): boolean =>
  account !== undefined && hooksFor(organisation.hooks, account.id).length > 0;

export const consultsHooks = ({ kind }: Instruction, state: AdmissionState): boolean =>
  (kind === 'place' || kind === 'amend') && hasHooks(state);

export interface Admitted extends Checked {
  account: Account;
  /** Whose cumulative limits it comes under. */
  holders: Holder[];
  /** With what the guards have added to it. */
  intent: Intent;
}

/** Every check but the cumulative limits, which judge a request's instructions together, and then the hooks. */
export async function checkIntent(
  context: Context,
  call: Call,
  intent: Intent,
  state: AdmissionState,
): Promise<Admitted | Refusal> {
  const { instruction } = intent;
  const misdirected = targetObjection(instruction, state);
  if (misdirected) return misdirected;
  // An order that was committed in the instant of its account's deletion can still be canceled.
  const rescues = instruction.kind === 'cancel' && 'orderId' in instruction.target && state.account?.sealedSecrets;
  const account = rescues ? state.account : unlessDeleted(state.account);
  if (!account) return notFound('account');
  const venue = venueOf(context, account);
  const errors = unsupportedAt(venue, instruction);
  const objection =
    (await duplicate(context, state)) ??
    (errors.length > 0 ? refuseFields(errors) : deadlineObjection(context, intent.sendByMs));
  const checked = objection ?? (await checkRisk(context, call, intent, { ...state, account }));
  if (checked.kind === 'refused') return checked;
  const setsStop = instruction.kind === 'amend' && setsStopLoss(instruction, nativeEffectOf(venue, instruction));
  const holders = holdersOf(account, state.keyHolder);
  return { ...checked, account, holders, intent: { ...intent, instruction: checked.instruction, setsStop } };
}

/** A cancel or an amendment of one of our orders must find it, and an amendment must leave it a valid order. */
function targetObjection(instruction: Instruction, { account, target }: AdmissionState): Refusal | undefined {
  if (!('target' in instruction && 'orderId' in instruction.target)) return undefined;
  if (!account || !isOrder(target)) return notFound('order');
  if (instruction.kind !== 'amend') return undefined;
  const [{ terms }, { changes }] = [target.instruction, instruction];
  const { quantity = terms.quantity, limitPrice = terms.limitPrice, stopPrice = terms.stopPrice } = changes;
  const errors = validateTerms({ ...terms, quantity, limitPrice, stopPrice }).filter(({ field }) => field in changes);
  return errors.length > 0 ? refuseFields(errors) : undefined;
}

async function duplicate(
  context: Context,
  { existingOrderId, unresolved }: AdmissionState,
): Promise<Refusal | undefined> {
  if (existingOrderId === VOIDED) return refuse('idempotency_key_voided', 'This clientOrderId was voided.');
  if (existingOrderId)
    return refuse(
      'duplicate_client_order_id',
      'This account has an order with this clientOrderId.',
      namingOrder(existingOrderId),
    );
  const candidates = await Promise.all(unresolved.map((id) => readOperation(context, id)));
  const twin = candidates.find((operation) => operation && !isSettled(operation));
  return (
    twin &&
    refuse(
      'unresolved_duplicate',
      `The same trade may already be at the venue; wait for its outcome. ${OVERRIDE}`,
      namingSubmission(twin),
    )
  );
}

export function deadlineObjection({ clock }: Context, sendByMs: number | undefined): Refusal | undefined {
  if (sendByMs === undefined) return undefined;
  const nowMs = clock.nowMs();
  if (sendByMs <= nowMs) return refuse('request_expired', `sendBy has passed; the time is ${isoTime(nowMs)}.`);
  return sendByMs <= nowMs + MAX_SEND_WITHIN_MS ? undefined : refuseField('sendBy', 'must be at most a day ahead');
}

/** What in this instruction the venue cannot carry out. A field that its adapter does not name is refused, never dropped. */
export function unsupportedAt(venue: Omit<Venue, 'send'>, instruction: Instruction): FieldError[] {
  const { orderFields = COMMON_FIELDS, native } = venue;
  const own = venue.unsupported(instruction);
  const fields = instruction.kind === 'place' ? Object.keys(stated(instruction.terms)) : [];
  const options = native ? [] : Object.keys(instruction.native ?? {});
  const unnamed = [
    ...options.map((field) => ({ field, message: 'is a MetaTrader option' })),
    ...fields
      .filter((field) => !orderFields.includes(field as keyof Terms))
      .map((field) => ({ field, message: "is not supported by this account's venue" })),
  ];
  // The adapter's own words say more.
  return [...unnamed.filter(({ field }) => !own.some((error) => error.field === field)), ...own];
}
