import { accountIdOf, type Id, parsePublicId, publicId } from '../../domain/id.ts';
import type { Instruction } from '../../domain/instruction.ts';
import { LEVELS, levelsOf } from '../../domain/terms.ts';
import type { Intent } from '../../orders/accept/admission.ts';
import { replaceOrder } from '../../orders/accept/replace-order.ts';
import { submit } from '../../orders/accept/submit.ts';
import { notFound, refuseField } from '../../platform/refusal.ts';
import { readBody } from '../body.ts';
import { COMMON, ORDER, OrderBody, orderIntent, split } from '../order-body.ts';
import { Refused } from '../refused.ts';
import { checkedAccountId, type Request } from '../route.ts';
import { decimalOrZero, object, optional, validate } from '../schema.ts';
import { type ParsedRequest, tradingRoute } from '../trading.ts';

const { ifLost: _ifLost, ...REPLACEABLE } = ORDER;
const { quantity, limitPrice, stopPrice } = ORDER;
export const CancelBody = object(COMMON);
const LEGS = { stopLoss: optional(decimalOrZero), takeProfit: optional(decimalOrZero) };
export const AmendBody = object({ quantity, limitPrice, stopPrice, ...LEGS, ...COMMON });
export const ReplaceBody = object({
  ...REPLACEABLE,
  ...LEGS,
  symbol: optional(ORDER.symbol),
  side: optional(ORDER.side),
});

/** `target` is what the request acts on, as the caller named it. */
export const submitting = (
  { context }: Request,
  intent: Intent,
  target?: string,
  action: string = intent.instruction.kind,
): ParsedRequest => ({
  toTrade: (call) => submit(context, call, intent),
  allowDuplicate: intent.allowDuplicate,
  standIn: {
    key: intent.clientOrderId,
    accountId: intent.accountId,
    use: target === undefined ? undefined : { action, target },
  },
});

function orderIdIn({ event }: Request): Id {
  const id = parsePublicId('ord', event.pathParameters?.id ?? '');
  if (!id) throw new Refused(notFound('order'));
  return id;
}

const actingOn = (
  request: Request,
  orderId: Id,
  instruction: Instruction,
  common: Omit<Intent, 'accountId' | 'instruction'>,
): ParsedRequest =>
  submitting(request, { accountId: accountIdOf(orderId), instruction, ...common }, publicId('ord', orderId));

export const placeOrderRoute = tradingRoute('POST /v1/accounts/{accountId}/orders', (request) => {
  const { event } = request;
  return submitting(
    request,
    orderIntent(checkedAccountId(event.pathParameters?.accountId), validate(OrderBody, readBody(event))),
  );
});

export const cancelOrderRoute = tradingRoute('POST /v1/orders/{id}/cancel', (request) => {
  const orderId = orderIdIn(request);
  const { common } = split(validate(CancelBody, readBody(request.event)));
  return actingOn(request, orderId, { kind: 'cancel', target: { orderId } }, common);
});

export const amendOrderRoute = tradingRoute('PATCH /v1/orders/{id}', (request) => {
  const orderId = orderIdIn(request);
  const { common, own } = split(validate(AmendBody, readBody(request.event)));
  const changes = levelsOf(own);
  if (Object.keys(changes).length === 0)
    throw new Refused(refuseField('body', `must give one of ${LEVELS.join(', ')}; "0" takes a leg off`));
  return actingOn(request, orderId, { kind: 'amend', target: { orderId }, changes }, common);
});

export const replaceOrderRoute = tradingRoute('POST /v1/orders/{id}/replace', (request) => {
  const orderId = orderIdIn(request);
  const { common, own: changes } = split(validate(ReplaceBody, readBody(request.event)));
  return {
    toTrade: (call) => replaceOrder(request.context, call, { orderId, changes, ...common }),
    allowDuplicate: common.allowDuplicate,
    // It names the new order, so it is a key like any other new order's.
    standIn: { key: common.clientOrderId, accountId: accountIdOf(orderId) },
  };
});
