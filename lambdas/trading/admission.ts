import { type Account, unlessDeleted } from '../accounts/account.ts';
import { venueOf } from '../accounts/connection.ts';
import type { Limits } from '../accounts/limits.ts';
import { type Organisation, readOrganisation } from '../accounts/organisation.ts';
import { isoTime } from '../core/clock.ts';
import type { Context } from '../core/context.ts';
import { notFound, type Refusal, refuse, refuseField, refuseFields } from '../core/refusal.ts';
import { MAX_SEND_WITHIN_MS } from '../core/timing.ts';
import type { Caller } from '../credentials/api-key.ts';
import { type Access, readCredential } from '../credentials/credential.ts';
import { readAccountFor } from '../credentials/reach.ts';
import { type Vetted, vet } from '../guards/vet.ts';
import { hooksFor } from '../hooks/hook.ts';
import type { Call } from '../idempotency/command.ts';
import type { Id } from '../model/id.ts';
import type { Instruction } from '../model/instruction.ts';
import { type IfLost, isSettled } from '../model/operation.ts';
import { readClientOrderId, VOIDED } from '../operations/client-order-id.ts';
import { readOperation } from '../operations/operation-store.ts';
import { readUnresolved } from '../operations/unresolved.ts';
import { namingOrder, namingTrade, OVERRIDE } from './trading-command.ts';

/** An instruction as a caller gives it. Alone or as a leg, by whichever route, each passes the checks in this file. */
export interface Intent {
  accountId: string;
  instruction: Instruction;
  clientOrderId?: string;
  comment?: string;
  sendByMs?: number;
  ifLost?: IfLost;
  allowDuplicate: boolean;
}

/** What an intent is judged against. */
export interface Scene {
  account: Account | undefined;
  organisation: Organisation;
  keyLimits: Limits | undefined;
  keyAccess: Access | undefined;
  /** The order that already has its `clientOrderId`. */
  namesake: Id | undefined;
  unresolved: Id[];
}

export async function readScene(
  context: Context,
  caller: Caller,
  intent: Omit<Intent, 'instruction'> & Partial<Intent>,
): Promise<Scene> {
  const { accountId, instruction, clientOrderId } = intent;
  const named = (instruction?.kind ?? 'place') === 'place' && clientOrderId !== undefined;
  const [account, organisation, credential, namesake, unresolved] = await Promise.all([
    readAccountFor(context, caller, accountId),
    readOrganisation(context, caller.orgId),
    readCredential(context, caller.orgId, caller.credentialId),
    named ? readClientOrderId(context, accountId, clientOrderId, caller.orgId) : undefined,
    intent.allowDuplicate || !instruction ? [] : readUnresolved(context, accountId, instruction),
  ]);
  const { limits: keyLimits, access: keyAccess } = credential?.grant ?? {};
  return { account, organisation, keyLimits, keyAccess, namesake, unresolved };
}

/** A hook is slow, so the key is claimed first: a twin that arrives meanwhile does not call it too. */
export const hasHooks = ({ account, organisation }: Scene): boolean =>
  account !== undefined && hooksFor(organisation.hooks, account.id).length > 0;

export interface Admitted extends Vetted {
  account: Account;
  /** With what the guards have added to it. */
  intent: Intent;
}

/** Every check but the hooks, which the caller asks last. */
export async function admit(context: Context, call: Call, intent: Intent, scene: Scene): Promise<Admitted | Refusal> {
  const { instruction } = intent;
  // An order that was committed in the instant of its account's deletion can still be canceled.
  const rescues = instruction.kind === 'cancel' && 'orderId' in instruction.target && scene.account?.sealedSecrets;
  const account = rescues ? scene.account : unlessDeleted(scene.account);
  if (!account) return notFound('account');
  const errors = venueOf(context, account).unsupported(instruction);
  const objection =
    (await duplicate(context, scene)) ??
    (errors.length > 0 ? refuseFields(errors) : deadlineObjection(context, intent.sendByMs));
  const vetted = objection ?? (await vet(context, call, intent, { ...scene, account }));
  if (vetted.kind === 'refused') return vetted;
  return { ...vetted, account, intent: { ...intent, instruction: vetted.instruction } };
}

async function duplicate(context: Context, { namesake, unresolved }: Scene): Promise<Refusal | undefined> {
  if (namesake === VOIDED) return refuse('idempotency_key_voided', 'This clientOrderId was voided.');
  if (namesake)
    return refuse(
      'duplicate_client_order_id',
      'This account has an order with this clientOrderId.',
      namingOrder(namesake),
    );
  const candidates = await Promise.all(unresolved.map((id) => readOperation(context, id)));
  const twin = candidates.find((operation) => operation && !isSettled(operation));
  return (
    twin &&
    refuse(
      'unresolved_duplicate',
      `The same trade may already be at the venue; wait for its outcome. ${OVERRIDE}`,
      namingTrade(twin),
    )
  );
}

export function deadlineObjection({ clock }: Context, sendByMs: number | undefined): Refusal | undefined {
  if (sendByMs === undefined) return undefined;
  const nowMs = clock.nowMs();
  if (sendByMs <= nowMs) return refuse('request_expired', `sendBy has passed; the time is ${isoTime(nowMs)}.`);
  return sendByMs <= nowMs + MAX_SEND_WITHIN_MS ? undefined : refuseField('sendBy', 'must be at most a day ahead');
}
