import { type Flatten, flatten } from '../../orders/accept/liquidate.ts';
import { readBody } from '../body.ts';
import { COMMON, ORDER, split } from '../order-body.ts';
import { checkedAccountId, type Request, type Route } from '../route.ts';
import { object, optional, validate, venueId } from '../schema.ts';
import { type ParsedRequest, tradingRoute } from '../trading.ts';
import { submitting } from './orders.ts';

const ClosePath = object({ positionId: venueId });
export const CloseBody = object({ quantity: ORDER.quantity, comment: ORDER.comment, ifLost: ORDER.ifLost, ...COMMON });
export const FlattenBody = object({ symbol: optional(ORDER.symbol), ...COMMON });

export const closePositionRoute = tradingRoute(
  'POST /v1/accounts/{accountId}/positions/{positionId}/close',
  (request) => {
    const { accountId, ...path } = request.event.pathParameters ?? {};
    const { positionId } = validate(ClosePath, path);
    const { common, own } = split(validate(CloseBody, readBody(request.event)));
    const instruction = { kind: 'close', positionId, quantity: own.quantity } as const;
    const intent = {
      accountId: checkedAccountId(accountId),
      instruction,
      ...common,
      ifLost: common.ifLost ?? 'resend',
    };
    return submitting(request, intent, positionId);
  },
);

export const flattening = (
  { context }: Request,
  input: Flatten,
  allowDuplicate: boolean,
  action: string = input.kind,
): ParsedRequest => ({
  toTrade: (call) => flatten(context, call, input),
  allowDuplicate,
  standIn: { key: input.clientOrderId, accountId: input.accountId, use: { action, target: input.symbol ?? '' } },
});

const flattenRoute = (name: string, kind: Flatten['kind']): Route =>
  tradingRoute(`POST /v1/accounts/{accountId}/${name}`, (request) => {
    const accountId = checkedAccountId(request.event.pathParameters?.accountId);
    const { common, own } = split(validate(FlattenBody, readBody(request.event)));
    return flattening(request, { kind, accountId, ...own, ...common }, common.allowDuplicate);
  });

export const cancelAllRoute = flattenRoute('cancel-all', 'cancel_all');
export const liquidateRoute = flattenRoute('liquidate', 'liquidate');
