import { type Decimal, DOUBLE_DIGITS, significantDigits } from '../../core/decimal.ts';
import type { FieldError } from '../../core/refusal.ts';
import type { OrderType, Terms, TimeInForce } from '../../orders/terms.ts';

const ACTION_SUFFIX: Record<OrderType, string> = {
  market: '',
  limit: '_LIMIT',
  stop: '_STOP',
  stop_limit: '_STOP_LIMIT',
};

const FOR_MARKET: readonly TimeInForce[] = ['day', 'gtc', 'ioc', 'fok'];
/** A MetaTrader pending order always rests, so `ioc` and `fok` would not mean what they say. */
const FOR_PENDING: readonly TimeInForce[] = ['day', 'gtc', 'gtd'];

export function unsupported(terms: Terms): FieldError[] {
  const errors: FieldError[] = [];
  if (terms.notional) errors.push({ field: 'notional', message: 'MetaTrader takes a quantity, in lots' });
  if (terms.extendedHours) errors.push({ field: 'extendedHours', message: 'MetaTrader has no extended hours' });

  const offered = terms.type === 'market' ? FOR_MARKET : FOR_PENDING;
  if (!offered.includes(terms.timeInForce)) {
    errors.push({ field: 'timeInForce', message: `MetaTrader offers ${offered.join(', ')} for a ${terms.type} order` });
  }
  for (const field of ['quantity', 'limitPrice', 'stopPrice', 'stopLoss', 'takeProfit'] as const) {
    if (significantDigits(terms[field] ?? '0') <= DOUBLE_DIGITS) continue;
    errors.push({ field, message: `MetaTrader keeps ${DOUBLE_DIGITS} significant digits; round it first` });
  }
  return errors;
}

/** Exact, because `unsupported` has refused what a double cannot hold. */
const number = (value: Decimal | undefined): number | undefined => (value === undefined ? undefined : Number(value));

/** The ref takes all 26 characters that `clientId` and `comment` share, so the caller's comment stays with us. */
export function tradeRequest(ref: string, terms: Terms): object {
  return {
    actionType: `ORDER_TYPE_${terms.side.toUpperCase()}${ACTION_SUFFIX[terms.type]}`,
    symbol: terms.symbol,
    volume: number(terms.quantity),
    openPrice: number(terms.stopPrice ?? terms.limitPrice),
    stopLimitPrice: terms.type === 'stop_limit' ? number(terms.limitPrice) : undefined,
    stopLoss: number(terms.stopLoss),
    takeProfit: number(terms.takeProfit),
    clientId: ref,
    ...lifetime(terms),
  };
}

function lifetime({ type, timeInForce, expiresAt }: Terms): object {
  if (timeInForce === 'ioc') return { fillingModes: ['ORDER_FILLING_IOC'] };
  if (timeInForce === 'fok') return { fillingModes: ['ORDER_FILLING_FOK'] };
  if (timeInForce === 'gtd') return { expiration: { type: 'ORDER_TIME_SPECIFIED', time: expiresAt } };
  return timeInForce === 'day' && type !== 'market' ? { expiration: { type: 'ORDER_TIME_DAY' } } : {};
}
