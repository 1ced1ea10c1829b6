import type { trading } from '@alpacahq/alpaca-trade-api/rest';
import { LEVELS, type Levels, type Terms } from '../../domain/terms.ts';
import type { Command, SendResult } from '../../domain/venue.ts';
import { COMMON_FIELDS } from '../../domain/venue.ts';
import { compare } from '../../platform/decimal.ts';
import { unanswered } from '../http-call.ts';
import { amendmentDespiteRefusal } from './amendments.ts';
import { type Answer, type Ask, errorIn } from './client.ts';
import { changesSeveralOrders, ONE_ORDER_AT_A_TIME } from './limits.ts';
import { attempt, orderReader } from './order-reader.ts';
import { positionToClose } from './positions.ts';
import { type AlpacaOrder, legsOf, levelOf, reportOf, roleOf } from './reports.ts';

export async function send(ask: Ask, ref: string, command: Command): Promise<SendResult> {
  switch (command.kind) {
    case 'place':
      return post(ask, { ...orderRequest(command.terms), clientOrderId: ref });
    case 'close':
      return close(ask, ref, command);
    case 'cancel':
      return cancel(ask, command.venueOrderId);
    case 'amend':
      return amend(ask, ref, command);
  }
}

export const orderFields = COMMON_FIELDS.filter((field) => field !== 'expiresAt');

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
  const legs = legsOf(order).map((leg) => ({ role: roleOf(leg), order: leg, price: levelOf(roleOf(leg), leg) }));
  const report = order.clientOrderId === createOrderRequest.clientOrderId ? reportOf([order], legs) : undefined;
  if (!report) return { kind: 'unclear', verdict: { message: "The venue's answer could not be read." } };
  const verdict = { stringCode: order.status, message: `The order is ${order.status}.` };
  return report.status === 'rejected' ? { kind: 'refused', verdict } : { kind: 'accepted', verdict, report };
}

/** Alpaca's own close takes no client id, and so could never be reconciled. An ordinary order can. */
async function close(ask: Ask, ref: string, command: Command & { kind: 'close' }): Promise<SendResult> {
  const reading = await positionToClose(ask, command);
  if (reading.kind === 'failed')
    return { kind: 'not_sent', retryAfterMs: reading.retryAfterMs, verdict: { message: reading.message } };
  if (!reading.value) return { kind: 'no_change', verdict: { message: 'The position is not open.' } };
  const { symbol, side, quantity: held, isCoin } = reading.value;
  const { quantity = held } = command;
  // More than is held would open a position the other way.
  if (compare(quantity, held) > 0) return { kind: 'refused', verdict: { message: `The position is only ${held}.` } };

  const long = side === 'buy';
  const result = await post(ask, {
    symbol,
    side: long ? 'sell' : 'buy',
    type: 'market',
    qty: quantity,
    timeInForce: isCoin ? 'gtc' : 'day',
    // With this Alpaca refuses the order if the position has gone since it was read. A coin cannot be sold short.
    positionIntent: isCoin ? undefined : long ? 'sell_to_close' : 'buy_to_close',
    clientOrderId: ref,
  });
  return result.kind === 'refused' ? { ...result, missing: true } : result;
}

/** A 403 that has a code is about the request. One without is about the login. */
const isLockedOut = ({ exchange }: Answer<unknown>): boolean =>
  exchange.kind === 'answered' &&
  (exchange.status === 401 || (exchange.status === 403 && errorIn(exchange).numericCode === undefined));

async function cancel(ask: Ask, orderId: string): Promise<SendResult> {
  const answer = await ask(({ orders }) => orders.deleteOrderByOrderID({ orderId }));
  const result = provisional(answer);
  // A login that has lapsed will be renewed, and the order is no more wanted then.
  if (result.kind === 'refused' && isLockedOut(answer)) return { ...result, temporary: true };
  if (result.kind !== 'refused' || !isUnprocessable(answer)) return result;
  if (/pending|replace/i.test(result.verdict.message)) return { ...result, temporary: true };

  // Alpaca may say no more than that the order is not cancelable. A cancel that is repeated needlessly does no harm.
  const reading = await attempt(() => orderReader(ask).read(orderId));
  const passes = (order?: AlpacaOrder): boolean => /^pending_|^replaced$/.test(order?.status ?? '');
  return reading.kind === 'failed' || passes(reading.value) ? { ...result, temporary: true } : result;
}

async function amend(
  ask: Ask,
  clientOrderId: string,
  { current, changes: stated }: Command & { kind: 'amend' },
): Promise<SendResult> {
  const changes: Levels = Object.fromEntries(
    LEVELS.filter((name) => stated[name] !== current.terms?.[name]).map((name) => [name, stated[name]]),
  );
  if (changesSeveralOrders(changes))
    return { kind: 'refused', verdict: { message: `Nothing was changed: ${ONE_ORDER_AT_A_TIME}.` } };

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
  const answer = await ask(({ orders }) => orders.patchOrderByOrderId({ orderId, patchOrderRequest }));
  const result = provisional(answer);
  if (result.kind !== 'refused' || !isUnprocessable(answer)) return result;

  // Users report a 422 for an amendment that Alpaca carried out all the same.
  const reading = await amendmentDespiteRefusal(ask, orderId, patchOrderRequest);
  if (reading.kind === 'failed') return { kind: 'unclear', verdict: result.verdict };
  const { state } = reading.value;
  if (state === 'applied') return { kind: 'accepted', verdict: { message: 'The venue shows the order as amended.' } };
  return state === 'pending' ? PROVISIONAL : result;
}

const isUnprocessable = ({ exchange }: Answer<unknown>): boolean =>
  exchange.kind === 'answered' && exchange.status === 422;

/** Alpaca's success means only that it will try: the order may fill first. */
const PROVISIONAL: SendResult = {
  kind: 'unclear',
  provisional: true,
  verdict: { message: 'The venue has the request, and has not yet confirmed it.' },
};

const provisional = (answer: Answer<unknown>): SendResult => (answer.ok ? PROVISIONAL : failure(answer));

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
