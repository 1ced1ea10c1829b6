import { type Account, readAccount, venueOf } from '../accounts/account.ts';
import { isoTime } from '../core/clock.ts';
import type { Context } from '../core/context.ts';
import { notFound, type Refusal, refuse, refuseFields } from '../core/refusal.ts';
import { MAX_SEND_WITHIN_MS } from '../core/timing.ts';
import type { Id } from '../operations/id.ts';
import type { Instruction } from '../operations/instruction.ts';
import { readOperation } from '../operations/operation-store.ts';
import { readUnresolved } from '../operations/unresolved.ts';
import { readClientOrderId, VOIDED } from './client-order-id.ts';
import { namingOrder, namingTrade, OVERRIDE } from './trading-command.ts';

/** An instruction as a caller gives it. Alone or as a leg, by whichever route, each passes the checks in this file. */
export interface Intent {
  accountId: string;
  instruction: Instruction;
  clientOrderId?: string;
  comment?: string;
  sendByMs?: number;
  allowDuplicate: boolean;
}

/** What an intent is judged against. */
export interface Scene {
  account: Account | undefined;
  /** The order that already has its `clientOrderId`. */
  namesake: Id | undefined;
  unresolved: Id[];
}

export async function readScene(context: Context, orgId: string, intent: Intent): Promise<Scene> {
  const { accountId, instruction, clientOrderId } = intent;
  const named = instruction.kind === 'place' && clientOrderId !== undefined;
  const [account, namesake, unresolved] = await Promise.all([
    readAccount(context, orgId, accountId),
    named ? readClientOrderId(context, accountId, clientOrderId) : undefined,
    intent.allowDuplicate ? [] : readUnresolved(context, accountId, instruction),
  ]);
  return { account, namesake, unresolved };
}

export async function objection(
  context: Context,
  intent: Intent,
  { account, namesake, unresolved }: Scene,
): Promise<Refusal | undefined> {
  if (!account) return notFound('account');
  if (namesake === VOIDED) return refuse('idempotency_key_voided', 'This clientOrderId was voided.');
  if (namesake) {
    return refuse(
      'duplicate_client_order_id',
      'This account has an order with this clientOrderId.',
      namingOrder(namesake),
    );
  }
  const candidates = await Promise.all(unresolved.map((id) => readOperation(context, id)));
  const twin = candidates.find((operation) => operation?.progress.state === 'unknown');
  if (twin) {
    const detail = `The same trade may already be at the venue; wait for its outcome. ${OVERRIDE}`;
    return refuse('unresolved_duplicate', detail, namingTrade(twin));
  }
  const errors = venueOf(context, account).unsupported(intent.instruction);
  return errors.length > 0 ? refuseFields(errors) : deadlineObjection(context, intent.sendByMs);
}

export function deadlineObjection({ clock }: Context, sendByMs: number | undefined): Refusal | undefined {
  if (sendByMs === undefined) return undefined;
  const nowMs = clock.nowMs();
  if (sendByMs <= nowMs) return refuse('request_expired', `sendBy has passed; the time is ${isoTime(nowMs)}.`);
  if (sendByMs <= nowMs + MAX_SEND_WITHIN_MS) return undefined;
  return refuseFields([{ field: 'sendBy', message: 'must be at most a day ahead' }]);
}
