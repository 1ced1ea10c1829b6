import { accountIdOf, type Id, parsePublicId, publicId } from '../../domain/id.ts';
import type { Instruction } from '../../domain/instruction.ts';
import type { Flatten } from '../../orders/accept/flatten.ts';
import { replaceOrder } from '../../orders/accept/replace-order.ts';
import { notFound } from '../../platform/refusal.ts';
import {
  AMENDMENT,
  BRACKET_LEGS,
  CLOSE,
  COMMON,
  type CommonIntent,
  changesOf,
  closeIntent,
  ORDER,
  OrderBody,
  orderIntent,
  split,
} from '../order-body.ts';
import { Refused } from '../reply.ts';
import { checkedAccountId, type Docs, openapi, type Request, type Route } from '../route.ts';
import { object, optional, validate, venueId } from '../schema.ts';
import { liquidationRequest, operationRequest, type ParsedRequest, tradingRoute } from '../trading-route.ts';

const { ifLost: _ifLost, ...REPLACEABLE } = ORDER;
const { symbol, side } = ORDER;
const ClosePath = object({ positionId: venueId });

function orderIdIn({ param }: Request): Id {
  const id = parsePublicId('ord', param('id'));
  if (!id) throw new Refused(notFound('order'));
  return id;
}

const onOrder = ({ context }: Request, orderId: Id, instruction: Instruction, common: CommonIntent): ParsedRequest =>
  operationRequest(context, { accountId: accountIdOf(orderId), instruction, ...common }, publicId('ord', orderId));

const liquidationRoute = (key: string, kind: Flatten['kind'], docs: Docs): Route =>
  tradingRoute(key, {
    access: 'trade',
    body: object({ symbol: optional(symbol), ...COMMON }),
    docs,
    parse({ context, param, body }) {
      const accountId = checkedAccountId(param('accountId'));
      const { common, own } = split(body());
      return liquidationRequest(context, { kind, accountId, ...own, ...common }, common.allowDuplicate);
    },
  });

export const ORDER_ROUTES = [
  tradingRoute('POST /v1/accounts/{accountId}/orders', {
    access: 'trade',
    body: OrderBody,
    docs: openapi({
      operationId: 'placeOrder',
      summary: 'Place an order',
      body: ['OrderRequest', 'Give `quantity` or `notional`. `type` is `market` by default.'],
      outcome: 'Placement',
    }),
    parse: ({ context, param, body }) =>
      operationRequest(context, orderIntent(checkedAccountId(param('accountId')), body())),
  }),

  tradingRoute('POST /v1/orders/{id}/cancel', {
    access: 'trade',
    body: object(COMMON),
    docs: openapi({
      operationId: 'cancelOrder',
      summary: 'Cancel an order',
      description:
        'It is repeated until the order has ended. If the order filled first, the cancel is `rejected`, and shows the fill.',
      body: ['CancelRequest'],
      outcome: 'Operation',
    }),
    parse(request) {
      const orderId = orderIdIn(request);
      return onOrder(request, orderId, { kind: 'cancel', target: { orderId } }, split(request.body()).common);
    },
  }),

  tradingRoute('PATCH /v1/orders/{id}', {
    access: 'trade',
    body: object({ ...AMENDMENT, ...COMMON }),
    docs: openapi({
      operationId: 'amendOrder',
      summary: 'Amend an order in place',
      body: ['AmendRequest', 'Give at least one level. "0" takes a stop-loss or take-profit off.'],
      outcome: 'Operation',
    }),
    parse(request) {
      const orderId = orderIdIn(request);
      const { common, own } = split(request.body());
      const changes = changesOf(own, 'body');
      return onOrder(request, orderId, { kind: 'amend', target: { orderId }, changes }, common);
    },
  }),

  tradingRoute('POST /v1/orders/{id}/replace', {
    access: 'trade',
    body: object({ ...REPLACEABLE, ...BRACKET_LEGS, symbol: optional(symbol), side: optional(side) }),
    docs: openapi({
      operationId: 'replaceOrder',
      summary: 'Cancel an order, and place another',
      description: 'The new order is sent only once the cancel is proven, less what the old one filled.',
      body: ['ReplaceRequest', 'The fields that change.'],
      outcome: 'Placement',
    }),
    parse(request) {
      const orderId = orderIdIn(request);
      const { common, own: changes } = split(request.body());
      return {
        build: (call) => replaceOrder(request.context, call, { orderId, changes, ...common }),
        allowDuplicate: common.allowDuplicate,
        // It names the new order, so it is a key like any other new order's.
        clientId: { key: common.clientOrderId, accountId: accountIdOf(orderId) },
      };
    },
  }),

  tradingRoute('POST /v1/accounts/{accountId}/positions/{positionId}/close', {
    access: 'trade',
    body: object({ ...CLOSE, ...COMMON }),
    docs: openapi({
      operationId: 'closePosition',
      summary: 'Close a position',
      body: ['CloseRequest', 'Without `quantity`, all of it is closed.'],
      outcome: 'Operation',
    }),
    parse({ context, param, body }) {
      const { positionId } = validate(ClosePath, { positionId: param('positionId') });
      const stated = body();
      return operationRequest(
        context,
        closeIntent(checkedAccountId(param('accountId')), positionId, stated),
        positionId,
      );
    },
  }),

  liquidationRoute(
    'POST /v1/accounts/{accountId}/cancel-all',
    'cancel_all',
    openapi({
      operationId: 'cancelAll',
      summary: 'Cancel all working orders',
      description: 'They are fixed at acceptance, so a retry never touches a later one.',
      body: ['FlattenRequest'],
      outcome: 'Batch',
    }),
  ),

  liquidationRoute(
    'POST /v1/accounts/{accountId}/liquidate',
    'liquidate',
    openapi({
      operationId: 'liquidate',
      summary: 'Cancel all working orders, and close all positions',
      description:
        'It also closes what those orders open meanwhile, and ends by saying what is `remaining`. It spares later orders.',
      body: ['FlattenRequest'],
      outcome: 'Batch',
    }),
  ),
];
