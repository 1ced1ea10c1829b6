import { isoTime } from '../../core/clock.ts';
import { refuse, refuseFields } from '../../core/refusal.ts';
import type { Call } from '../../idempotency/command.ts';
import { type ScopedKey, scopes } from '../../idempotency/keyed-request.ts';
import { look, runOnce } from '../../idempotency/run-once.ts';
import { type NewOrder, placeOrder } from '../../orders/place-order.ts';
import { misfits, ORDER_TYPES, SIDES, TIMES_IN_FORCE, withDefaults } from '../../orders/terms.ts';
import { answerFirstCall, answerReplay } from '../../routing/answer.ts';
import { readBody } from '../body.ts';
import { preferences } from '../headers.ts';
import { Refused } from '../refused.ts';
import { markReplay } from '../reply.ts';
import { callOf, checkedAccountId, route } from '../route.ts';
import { choice, flag, instant, key, object, optional, positiveDecimal, text, validate } from '../schema.ts';
import { operationReply } from '../views.ts';

const OrderBody = object({
  symbol: text(64),
  side: choice(SIDES),
  quantity: optional(positiveDecimal),
  notional: optional(positiveDecimal),
  type: optional(choice(ORDER_TYPES)),
  limitPrice: optional(positiveDecimal),
  stopPrice: optional(positiveDecimal),
  timeInForce: optional(choice(TIMES_IN_FORCE)),
  expiresAt: optional(instant),
  extendedHours: optional(flag),
  stopLoss: optional(positiveDecimal),
  takeProfit: optional(positiveDecimal),
  clientOrderId: optional(key),
  comment: optional(text(255)),
  sendBy: optional(instant),
  allowDuplicate: optional(flag),
});

export function parseOrder(body: unknown): Omit<NewOrder, 'accountId' | 'inline'> {
  const { clientOrderId, comment, sendBy, allowDuplicate = false, expiresAt, ...stated } = validate(OrderBody, body);
  const terms = withDefaults({ ...stated, expiresAt: expiresAt === undefined ? undefined : isoTime(expiresAt) });
  const errors = misfits(terms);
  if (errors.length > 0) throw new Refused(refuseFields(errors));
  return { terms, clientOrderId, comment, sendByMs: sendBy, allowDuplicate };
}

function tradingKey({ caller, attribution }: Call, { accountId, clientOrderId }: NewOrder): ScopedKey {
  if (attribution.idempotencyKey !== undefined)
    return { scope: scopes.trading(caller), key: attribution.idempotencyKey };
  if (clientOrderId !== undefined) return { scope: scopes.clientOrderId(caller, accountId), key: clientOrderId };
  const detail = 'Send an Idempotency-Key header, or a clientOrderId, and keep it the same on every retry.';
  throw new Refused(refuse('idempotency_key_required', detail));
}

export const placeOrderRoute = route('POST /v1/accounts/{accountId}/orders', {
  async read(request) {
    const { event, context } = request;
    const call = callOf(request, 'unknown');
    const order: NewOrder = {
      accountId: checkedAccountId(event.pathParameters?.accountId),
      inline: context.settings.routing === 'inline' && !preferences(event.headers).respondAsync,
      ...parseOrder(readBody(event)),
    };
    return look(context, placeOrder(context, call, tradingKey(call, order), order));
  },

  async act(first, { event, context }) {
    const once = await runOnce(context, first);
    if (once.kind === 'refused') return once;
    const { account } = once.state;
    if (!account) throw new Error('An order has outlived its account');
    const patience = { ...preferences(event.headers), waitUntilMs: first.command.call.waitUntilMs };
    const answer = once.kind === 'committed' ? answerFirstCall : answerReplay;
    return markReplay(once.kind, operationReply(await answer(context, account, once.value, patience)));
  },
});
