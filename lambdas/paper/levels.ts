import Big from 'big.js';
import type { TradeBody } from '../api/metatrader/trade-body.ts';
import { unlessZero } from '../domain/terms.ts';
import type { Decimal } from '../platform/decimal.ts';
import { type PaperOrder, sideOf, specificationOf } from './model.ts';

/** A relative level is `value` away from `base`, in the given direction. */
function level(
  symbol: string,
  value: Decimal | undefined,
  units: string | undefined,
  base: Decimal,
  direction: number,
): Decimal | undefined {
  if (unlessZero(value) === undefined || !units?.startsWith('RELATIVE')) return unlessZero(value);
  const { point } = specificationOf(symbol);
  const step = units === 'RELATIVE_PIPS' ? new Big(point).times(10) : units === 'RELATIVE_POINTS' ? point : 1;
  return new Big(value ?? 0).times(step).times(direction).plus(base).toFixed();
}

/** A level that the request leaves out is taken off. */
export function exitLevels(
  order: PaperOrder,
  trade: TradeBody,
  base: Decimal,
): Pick<PaperOrder, 'stopLoss' | 'takeProfit'> {
  const up = sideOf(order) === 'BUY' ? 1 : -1;
  return {
    stopLoss: level(order.symbol, trade.stopLoss, trade.stopLossUnits, base, -up),
    takeProfit: level(order.symbol, trade.takeProfit, trade.takeProfitUnits, base, up),
  };
}

export function withLevels(order: PaperOrder, trade: TradeBody, price: Decimal): PaperOrder {
  const pending = /_(LIMIT|STOP)$/.test(order.type);
  const away = (sideOf(order) === 'BUY') === order.type.includes('_STOP') ? 1 : -1;
  const openPrice = pending
    ? (level(order.symbol, trade.openPrice, trade.openPriceUnits, price, away) ?? '0')
    : undefined;
  const stopLimitPrice =
    level(order.symbol, trade.stopLimitPrice, trade.stopLimitPriceUnits, openPrice ?? price, -away) ??
    order.stopLimitPrice;
  return { ...order, openPrice, stopLimitPrice, ...exitLevels(order, trade, openPrice ?? price) };
}
