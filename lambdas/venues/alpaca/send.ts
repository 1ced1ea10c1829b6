import type { trading } from '@alpacahq/alpaca-trade-api/rest';
import { compare } from '../../core/decimal.ts';
import type { Terms } from '../../model/terms.ts';
import { describeFailure, unanswered } from '../caller.ts';
import { signed } from '../fields.ts';
import type { Command, SendResult } from '../venue.ts';
import { type Answer, type Ask, errorIn, isNotFound } from './client.ts';
import { reportOf } from './reports.ts';

export async function send(ask: Ask, ref: string, command: Command): Promise<SendResult> {
  switch (command.kind) {
    case 'place':
      return post(ask, { ...orderRequest(command.terms), clientOrderId: ref });
    case 'close':
      return close(ask, ref, command);
    case 'cancel':
      return provisional(await ask(({ orders }) => orders.deleteOrderByOrderID({ orderId: command.venueOrderId })));
    case 'amend':
      return amend(ask, ref, command);
  }
}

const orderRequest = ({ stopLoss, takeProfit, ...terms }: Terms): trading.CreateOrderRequest => ({
  symbol: terms.symbol,
  side: terms.side,
  type: terms.type,
  timeInForce: terms.timeInForce as trading.TimeInForce,
  qty: terms.quantity,
  notional: terms.notional,
  limitPrice: terms.limitPrice,
  stopPrice: terms.stopPrice,
  extendedHours: terms.extendedHours,
  orderClass: stopLoss && takeProfit ? 'bracket' : stopLoss || takeProfit ? 'oto' : undefined,
  stopLoss: stopLoss ? { stopPrice: stopLoss } : undefined,
  takeProfit: takeProfit ? { limitPrice: takeProfit } : undefined,
});

async function post(ask: Ask, createOrderRequest: trading.CreateOrderRequest): Promise<SendResult> {
  const answer = await ask(({ orders }) => orders.postOrder({ createOrderRequest }));
  if (!answer.ok) return failure(answer);
  const order = answer.value;
  const report =
    order.clientOrderId === createOrderRequest.clientOrderId ? reportOf([order], order.legs ?? []) : undefined;
  if (!report) return { kind: 'unclear', verdict: { message: "The venue's answer could not be read." } };
  const verdict = { stringCode: order.status, message: `The order is ${order.status}.` };
  return report.status === 'rejected' ? { kind: 'refused', verdict } : { kind: 'accepted', verdict, report };
}

/** Alpaca's own close takes no client id, and so could never be reconciled. An ordinary order can. */
async function close(
  ask: Ask,
  ref: string,
  { positionId, quantity }: Command & { kind: 'close' },
): Promise<SendResult> {
  const answer = await ask(({ positions }) => positions.getOpenPosition({ symbolOrAssetId: positionId }));
  if (isNotFound(answer)) return { kind: 'no_change', verdict: { message: 'The position is not open.' } };
  const held = answer.ok ? signed(answer.value.qty)?.replace('-', '') : undefined;
  if (!answer.ok || !held)
    return { kind: 'not_sent', verdict: { message: describeFailure('the position', answer.exchange) } };
  // More than is held would open a position the other way.
  if (quantity && compare(quantity, held) > 0)
    return { kind: 'refused', verdict: { message: `The position is only ${held}.` } };

  const { symbol, side, assetClass } = answer.value;
  const long = side === 'long';
  const crypto = assetClass === 'crypto';
  return post(ask, {
    symbol,
    side: long ? 'sell' : 'buy',
    type: 'market',
    qty: quantity ?? held,
    timeInForce: crypto ? 'gtc' : 'day',
    positionIntent: crypto ? undefined : long ? 'sell_to_close' : 'buy_to_close',
    clientOrderId: ref,
  });
}

async function amend(
  ask: Ask,
  clientOrderId: string,
  { current, changes }: Command & { kind: 'amend' },
): Promise<SendResult> {
  const { stopLoss, takeProfit, quantity: qty, limitPrice = takeProfit, stopPrice = stopLoss } = changes;
  const role = stopLoss ? 'stop_loss' : takeProfit && 'take_profit';
  const orderId = role ? current.legs?.find((leg) => leg.role === role)?.venueOrderId : current.venueOrderId;
  if (!orderId)
    return { kind: 'refused', verdict: { message: 'Alpaca cannot add a leg to an order that was placed without it.' } };

  if (!role && (current.venueStatus === 'accepted' || current.venueStatus === 'pending_new'))
    return {
      kind: 'not_sent',
      verdict: { message: `Alpaca cannot amend an order while it is ${current.venueStatus}.` },
    };

  const kept = role ? {} : current.terms;
  const patchOrderRequest = {
    qty,
    limitPrice: limitPrice ?? kept?.limitPrice,
    stopPrice: stopPrice ?? kept?.stopPrice,
    clientOrderId,
  };
  return provisional(await ask(({ orders }) => orders.patchOrderByOrderId({ orderId, patchOrderRequest })));
}

/** Alpaca's success means only that it will try: the order may fill first. */
const provisional = (answer: Answer<unknown>): SendResult =>
  answer.ok
    ? {
        kind: 'unclear',
        provisional: true,
        verdict: { message: 'The venue has the request, and has not yet confirmed it.' },
      }
    : failure(answer);

function failure({ exchange }: Answer<unknown>): SendResult {
  if (exchange.kind !== 'answered') return unanswered(exchange);
  const { status, retryAfterMs } = exchange;
  const verdict = errorIn(exchange);
  if (status === 429) return { kind: 'not_sent', retryAfterMs, verdict };
  // A repeated client id says that the order exists, which is the opposite of a refusal.
  const repeated = /client_order_id|unique|duplicate/i.test(verdict.message);
  const own =
    verdict.numericCode !== undefined ||
    ((status === 401 || status === 403) && /forbidden|unauthori|not authori/i.test(verdict.message));
  return { kind: [400, 401, 403, 404, 422].includes(status) && own && !repeated ? 'refused' : 'unclear', verdict };
}
