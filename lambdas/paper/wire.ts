import { isoTime } from '../core/clock.ts';
import { averagePrice, type Decimal } from '../core/decimal.ts';
import { filledVolume, remainingVolume } from './matching.ts';
import { type PaperOrder, sideOf } from './model.ts';

/** A paper order as the MetaTrader protocol shows it. Each order opens a position of its own, as on a hedging account. */

const number = (value: Decimal | undefined): number | undefined => (value === undefined ? undefined : Number(value));

const common = ({ symbol, clientId, comment }: PaperOrder): object => ({ platform: 'mt5', symbol, clientId, comment });

export const wireOrder = (order: PaperOrder): object => ({
  id: order.ticket,
  type: order.type,
  state: `ORDER_STATE_${order.state}`,
  ...common(order),
  volume: number(order.volume),
  currentVolume: number(remainingVolume(order)),
  openPrice: number(order.openPrice),
  stopLimitPrice: number(order.stopLimitPrice),
  stopLoss: number(order.stopLoss),
  takeProfit: number(order.takeProfit),
  positionId: order.fills.length > 0 ? order.ticket : undefined,
  time: isoTime(order.placedAtMs),
  doneTime: order.doneAtMs && isoTime(order.doneAtMs),
  expirationTime: order.expiresAtMs && isoTime(order.expiresAtMs),
});

export const wireDeals = (order: PaperOrder): { time: string }[] =>
  order.fills.map((fill, index) => ({
    id: `${order.ticket}${index + 1}`,
    type: `DEAL_TYPE_${sideOf(order)}`,
    entryType: 'DEAL_ENTRY_IN',
    ...common(order),
    volume: number(fill.volume),
    price: number(fill.price),
    orderId: order.ticket,
    positionId: order.ticket,
    time: isoTime(fill.atMs),
  }));

export function wirePositions(order: PaperOrder): object[] {
  const [first] = order.fills;
  if (!first) return [];
  const position = {
    id: order.ticket,
    type: `POSITION_TYPE_${sideOf(order)}`,
    ...common(order),
    volume: number(filledVolume(order)),
    openPrice: number(averagePrice(order.fills.map(({ volume, price }) => ({ quantity: volume, price })))),
    stopLoss: number(order.stopLoss),
    takeProfit: number(order.takeProfit),
    time: isoTime(first.atMs),
  };
  return [position];
}
