import { isoTime } from '../platform/clock.ts';
import type { Decimal } from '../platform/decimal.ts';
import { entryPrice, profitOf } from './matching.ts';
import { heldVolume, type PaperOrder, remainingVolume, sideOf } from './model.ts';

/** A paper order as the MetaTrader protocol shows it. */

const number = (value: Decimal | undefined): number | undefined => (value === undefined ? undefined : Number(value));

const common = ({ symbol, clientId, comment, magic = 0 }: PaperOrder): object => ({
  platform: 'mt5',
  symbol,
  clientId,
  comment,
  magic,
});

export const positionIdOf = (order: PaperOrder): string | undefined =>
  order.closes?.positionId ?? (order.fills.length > 0 ? order.ticket : undefined);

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
  positionId: positionIdOf(order),
  time: isoTime(order.placedAtMs),
  doneTime: order.doneAtMs && isoTime(order.doneAtMs),
  expirationTime: order.expiresAtMs && isoTime(order.expiresAtMs),
});

export const wireDeals = (order: PaperOrder): { id: string }[] =>
  order.fills.map((fill, index) => ({
    id: `${order.ticket}${index + 1}`,
    type: `DEAL_TYPE_${sideOf(order)}`,
    entryType: order.closes ? 'DEAL_ENTRY_OUT' : 'DEAL_ENTRY_IN',
    reason: `DEAL_REASON_${order.closes?.reason ?? 'EXPERT'}`,
    ...common(order),
    volume: number(fill.volume),
    price: number(fill.price),
    commission: 0,
    swap: 0,
    profit: number(order.closes?.profit ?? '0'),
    orderId: order.ticket,
    positionId: positionIdOf(order),
    time: isoTime(fill.atMs),
  }));

export const wirePosition = (order: PaperOrder, price: Decimal): { profit: number } => {
  const position = {
    id: order.ticket,
    type: `POSITION_TYPE_${sideOf(order)}`,
    ...common(order),
    volume: number(heldVolume(order)),
    openPrice: number(entryPrice(order)),
    currentPrice: number(price),
    profit: Number(profitOf(order, heldVolume(order), price)),
    stopLoss: number(order.stopLoss),
    takeProfit: number(order.takeProfit),
    time: isoTime(order.fills[0]?.atMs ?? order.placedAtMs),
  };
  return position;
};
