import type { trading } from '@alpacahq/alpaca-trade-api/rest';
import { averagePrice, compare, sum } from '../../core/decimal.ts';
import { type Execution, type Leg, MAX_EXECUTIONS, type Report } from '../../model/report.ts';
import { ORDER_TYPES, type Terms } from '../../model/terms.ts';
import { amount, text } from '../fields.ts';

export type AlpacaOrder = trading.Order | trading.OrderLeg;

const LIVE = new Set([
  'new',
  'accepted',
  'pending_new',
  'accepted_for_bidding',
  'partially_filled',
  'held',
  'done_for_day',
  'stopped',
  'suspended',
  'calculated',
  'pending_cancel',
  'pending_replace',
]);

/** `calculated` only says that the order is done for the day. */
const isFilled = ({ status, qty, filledQty }: AlpacaOrder): boolean =>
  status === 'filled' || (status === 'calculated' && amount(qty) !== undefined && amount(qty) === amount(filledQty));

/** Undefined for a status that is not known, and for `replaced`, whose successor has the answer. */
function statusOf(order: AlpacaOrder, filled: string): Report['status'] | undefined {
  const { status = 'replaced' } = order;
  if (isFilled(order)) return 'filled';
  if (LIVE.has(status)) return filled === '0' ? 'acknowledged' : 'partially_filled';
  if (status === 'rejected') return filled === '0' ? 'rejected' : 'canceled';
  return status === 'canceled' || status === 'expired' ? status : undefined;
}

/** `chain` is an order and those that amendments have made of it, oldest first. `legs` are each leg's latest order. */
export function reportOf(chain: AlpacaOrder[], legs: AlpacaOrder[], executions?: Execution[]): Report | undefined {
  const order = chain.at(-1);
  // Whether a successor counts its predecessor's fills is not documented, so the fills themselves are added up too.
  const dealt = sum(executions?.map(({ quantity }) => quantity) ?? []);
  const filledQuantity = chain
    .map(({ filledQty }) => amount(filledQty) ?? '0')
    .reduce((most, next) => (compare(next, most) > 0 ? next : most), dealt);
  const status = order && text(order.id) && statusOf(order, filledQuantity);
  if (!order || !status) return undefined;

  const ownLegs = legs.flatMap(legOf);
  const level = (role: Leg['role']): string | undefined => ownLegs.find((leg) => leg.role === role)?.price;
  const whole = filledQuantity === amount(order.filledQty);
  return {
    status,
    filledQuantity,
    averagePrice:
      filledQuantity === '0'
        ? undefined
        : whole
          ? amount(order.filledAvgPrice)
          : executions && dealt === filledQuantity
            ? averagePrice(executions)
            : undefined,
    executions: executions?.length ? executions.slice(0, MAX_EXECUTIONS) : undefined,
    venueOrderId: order.id,
    positionId: filledQuantity === '0' ? undefined : positionIdOf(order),
    positionOpen: status === 'filled' && ownLegs.some((leg) => leg.status === 'working'),
    venueStatus: order.status,
    changing:
      [order, ...legs].some(({ status }) => status === 'pending_cancel' || status === 'pending_replace') || undefined,
    terms: { ...termsOf(order), stopLoss: level('stop_loss'), takeProfit: level('take_profit') },
    legs:
      ownLegs.length > 0
        ? ownLegs.map((leg) => (leg.status === 'working' && status !== 'filled' ? { ...leg, status: 'waiting' } : leg))
        : undefined,
  };
}

export const positionIdOf = ({ symbol }: AlpacaOrder): string | undefined => text(symbol)?.replace('/', '');

export const termsOf = (order: AlpacaOrder): Partial<Terms> => ({
  symbol: text(order.symbol),
  side: order.side,
  type: ORDER_TYPES.find((type) => type === order.type),
  quantity: order.notional ? undefined : amount(order.qty),
  limitPrice: amount(order.limitPrice),
  stopPrice: amount(order.stopPrice),
});

function legOf(order: AlpacaOrder): Leg[] {
  const role = order.type === 'limit' ? 'take_profit' : 'stop_loss';
  const price = amount(role === 'take_profit' ? order.limitPrice : order.stopPrice);
  const filled = amount(order.filledQty) ?? '0';
  const fills = filled === '0' ? {} : { filledQuantity: filled, averagePrice: amount(order.filledAvgPrice) };
  const ended = order.status === 'canceled' || order.status === 'expired' || order.status === 'rejected';
  const status = isFilled(order) ? 'filled' : ended ? 'canceled' : 'working';
  return price ? [{ role, status, price, venueOrderId: order.id, ...fills }] : [];
}

export function executionOf(fill: trading.TradingActivities): Execution[] {
  const [id, quantity, price] = [text(fill.id), amount(fill.qty), amount(fill.price)];
  const time = fill.transactionTime?.toJSON() ?? undefined;
  return id && quantity && price ? [{ id, quantity, price, time }] : [];
}
