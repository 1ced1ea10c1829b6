import { type Account, readAccount, venueOf } from '../accounts/account.ts';
import { isoTime } from '../core/clock.ts';
import type { Context } from '../core/context.ts';
import { notFound, type Refusal, refuse, refuseFields } from '../core/refusal.ts';
import { DEFAULT_SEND_WITHIN_MS, MAX_SEND_WITHIN_MS } from '../core/timing.ts';
import type { Call, Command, Plan } from '../idempotency/command.ts';
import type { ScopedKey } from '../idempotency/keyed-request.ts';
import { newAttempt } from '../routing/send.ts';
import { layout } from '../store/layout.ts';
import type { Write } from '../store/table.ts';
import { keyTtl } from './key-lifetime.ts';
import type { Order } from './order.ts';
import { newOrderId, type OrderId, publicId, refOf } from './order-id.ts';
import { readClientOrderId, recallOrder } from './order-keys.ts';
import { orderWrite, readOrder } from './order-store.ts';
import type { Terms } from './terms.ts';
import { transition } from './transition.ts';
import { readUnresolved } from './unresolved.ts';

export interface NewOrder {
  accountId: string;
  terms: Terms;
  clientOrderId?: string;
  comment?: string;
  sendByMs?: number;
  allowDuplicate: boolean;
  /** Whether this request makes the first attempt itself, or leaves it to the workflow. */
  inline: boolean;
}

export interface PlaceState {
  account: Account | undefined;
  /** The order that already has this `clientOrderId`. */
  namesake: OrderId | undefined;
  unresolved: OrderId[];
}

export function placeOrder(context: Context, made: Call, key: ScopedKey, input: NewOrder): Command<PlaceState, Order> {
  const call = { ...made, attribution: { ...made.attribution, idempotencyKey: key.key } };
  const { accountId, terms, clientOrderId, comment } = input;
  return {
    call,
    request: { ...key, fields: { route: 'place', accountId, ...terms, clientOrderId, comment } },
    slow: false,
    recall: (record) => recallOrder(context, record),

    async read() {
      const [account, namesake, unresolved] = await Promise.all([
        readAccount(context, call.caller.orgId, accountId),
        clientOrderId === undefined ? undefined : readClientOrderId(context, accountId, clientOrderId),
        input.allowDuplicate ? [] : readUnresolved(context, accountId, terms),
      ]);
      return { account, namesake, unresolved };
    },

    async plan(state, { hash, repeats }) {
      const { account } = state;
      if (!account) return notFound('account');
      const refusal = (await duplicate(context, input, state, repeats)) ?? unsendable(context, input, account);
      return refusal ?? accept(context, call, input, account, hash);
    },
  };
}

async function duplicate(
  context: Context,
  input: NewOrder,
  { namesake, unresolved }: PlaceState,
  repeats: Order | undefined,
): Promise<Refusal | undefined> {
  const naming = (id: OrderId) => ({ orderId: publicId('ord', id), operationId: publicId('op', id) });
  const override = 'Send "allowDuplicate": true if you mean to trade again.';
  if (namesake) {
    return refuse('duplicate_client_order_id', 'This account has an order with this clientOrderId.', naming(namesake));
  }
  if (repeats && !input.allowDuplicate) {
    const detail = `This very request was made under this key before, and the key has since expired. ${override}`;
    return refuse('idempotency_key_expired', detail, naming(repeats.id));
  }
  const candidates = await Promise.all(unresolved.map((id) => readOrder(context, id)));
  const twin = candidates.find((order) => order?.progress.state === 'unknown');
  const detail = `An order with the same terms may already be at the venue; wait for its outcome. ${override}`;
  return twin && refuse('unresolved_duplicate', detail, naming(twin.id));
}

function unsendable(context: Context, { terms, sendByMs }: NewOrder, account: Account): Refusal | undefined {
  const errors = venueOf(context, account).unsupported(terms);
  if (errors.length > 0) return refuseFields(errors);
  if (sendByMs === undefined) return undefined;
  const nowMs = context.clock.nowMs();
  if (sendByMs <= nowMs) return refuse('request_expired', `sendBy has passed; the time is ${isoTime(nowMs)}.`);
  if (sendByMs <= nowMs + MAX_SEND_WITHIN_MS) return undefined;
  return refuseFields([{ field: 'sendBy', message: 'must be at most a day ahead' }]);
}

function accept(context: Context, call: Call, input: NewOrder, account: Account, keyHash: string): Plan<Order> {
  const nowMs = context.clock.nowMs();
  const id = newOrderId(account.id, nowMs, context.random);
  const queued: Order = {
    id,
    orgId: account.orgId,
    version: 1,
    ref: refOf(keyHash, id),
    terms: input.terms,
    clientOrderId: input.clientOrderId,
    comment: input.comment,
    sendByMs: input.sendByMs ?? nowMs + DEFAULT_SEND_WITHIN_MS,
    keyHash,
    retentionMs: context.settings.keyRetentionMs,
    by: call.attribution,
    progress: { state: 'queued' },
  };
  const order = input.inline
    ? transition(queued, { type: 'attempt', attempt: newAttempt(context, account) }, nowMs)
    : queued;

  const writes: Write[] = [orderWrite(order)];
  if (order.clientOrderId !== undefined) {
    const key = layout.clientOrderId(account.id, order.clientOrderId);
    writes.push({ action: 'put', key, item: { pointer: id }, if: 'absent' });
  }
  return { kind: 'planned', value: order, pointer: id, ttl: keyTtl(context, order), writes };
}
