import type { Decimal } from '../platform/decimal.ts';
import { stated } from '../platform/digest.ts';
import type { FieldError } from '../platform/refusal.ts';

export const SIDES = ['buy', 'sell'] as const;
export const ORDER_TYPES = ['market', 'limit', 'stop', 'stop_limit'] as const;
export const TIMES_IN_FORCE = ['gtc', 'day', 'gtd', 'ioc', 'fok', 'opg', 'cls'] as const;

export type Side = (typeof SIDES)[number];
export type OrderType = (typeof ORDER_TYPES)[number];
export type TimeInForce = (typeof TIMES_IN_FORCE)[number];

/** An order's economics, with one spelling for each meaning. It is fingerprinted, so it is stored format. */
export type Terms = {
  symbol: string;
  side: Side;
  type: OrderType;
  quantity?: Decimal;
  notional?: Decimal;
  limitPrice?: Decimal;
  stopPrice?: Decimal;
  timeInForce: TimeInForce;
  /** ISO 8601 in UTC, to the millisecond. */
  expiresAt?: string;
  extendedHours?: true;
  stopLoss?: Decimal;
  takeProfit?: Decimal;
};

/** Every term with its kind of value, in the order that an answer shows them. The compiler refuses one that is missing. */
export const TERM_KINDS = {
  symbol: 'text',
  side: 'text',
  type: 'text',
  notional: 'decimal',
  quantity: 'decimal',
  limitPrice: 'decimal',
  stopPrice: 'decimal',
  stopLoss: 'decimal',
  takeProfit: 'decimal',
  timeInForce: 'text',
  expiresAt: 'time',
  extendedHours: 'flag',
} as const satisfies Record<keyof Terms, 'text' | 'decimal' | 'time' | 'flag'>;

export const TERM_NAMES = Object.keys(TERM_KINDS) as (keyof Terms)[];

export type StatedTerms = Omit<Terms, 'type' | 'timeInForce' | 'extendedHours'> &
  Partial<Pick<Terms, 'type' | 'timeInForce'>> & { extendedHours?: boolean };

export function withDefaults({ type = 'market', timeInForce, extendedHours, ...rest }: StatedTerms): Terms {
  const plainMarket = type === 'market' && !rest.stopLoss && !rest.takeProfit;
  return {
    ...rest,
    type,
    timeInForce: timeInForce ?? (plainMarket ? 'day' : 'gtc'),
    extendedHours: extendedHours || undefined,
  };
}

/** Fields that are missing from these terms, or that do not belong in them. */
export function validateTerms(terms: Terms): FieldError[] {
  const { type, timeInForce } = terms;
  const errors: FieldError[] = [];
  const expect = (field: keyof Terms, needed: boolean, where: string): void => {
    if (needed === (terms[field] !== undefined)) return;
    errors.push({ field, message: needed ? `is required when ${where}` : `is not allowed when ${where}` });
  };
  expect('quantity', !terms.notional, terms.notional ? 'notional is given' : 'there is no notional');
  expect('limitPrice', type === 'limit' || type === 'stop_limit', `type is "${type}"`);
  expect('stopPrice', type === 'stop' || type === 'stop_limit', `type is "${type}"`);
  expect('expiresAt', timeInForce === 'gtd', `timeInForce is "${timeInForce}"`);
  return errors;
}

export const LEVELS = ['quantity', 'limitPrice', 'stopPrice', 'stopLoss', 'takeProfit'] as const;

/** The terms that can be amended. A stop-loss or take-profit of "0" is one that is not there. */
export type Levels = Pick<Terms, (typeof LEVELS)[number]>;

/** The levels that are stated. */
export const levelsOf = (terms: Levels | undefined): Levels =>
  Object.fromEntries(LEVELS.flatMap((name) => (terms?.[name] === undefined ? [] : [[name, terms[name]]])));

/** Whether `current` has each of the levels that `wanted` states. */
export const hasLevels = (current: Levels, wanted: Levels): boolean =>
  LEVELS.every((name) => wanted[name] === undefined || wanted[name] === (current[name] ?? '0'));

export const unlessZero = (level: Decimal | undefined): Decimal | undefined => (level === '0' ? undefined : level);

/** One spelling for each symbol. Alpaca lists the position from a BTC/USD order as BTCUSD, and people type any case. */
export const symbolKey = (symbol: string): string => symbol.replace('/', '').toUpperCase();

export const isSameSymbol = (left: string, right: string): boolean => symbolKey(left) === symbolKey(right);

/** A price or an expiry is carried over only where the new order has a use for it. */
export function withChanges(old: Terms, changes: Partial<StatedTerms>): Terms {
  const { type = old.type, timeInForce = old.timeInForce, extendedHours = old.extendedHours } = changes;
  return {
    ...old,
    limitPrice: type.endsWith('limit') ? old.limitPrice : undefined,
    stopPrice: type.startsWith('stop') ? old.stopPrice : undefined,
    expiresAt: timeInForce === 'gtd' ? old.expiresAt : undefined,
    ...stated(changes),
    extendedHours: extendedHours || undefined,
    stopLoss: unlessZero(changes.stopLoss ?? old.stopLoss),
    takeProfit: unlessZero(changes.takeProfit ?? old.takeProfit),
  };
}

/** `price` is the stop price of an order that has one, and otherwise its limit price. */
export const namedLevels = ({ price, ...named }: Levels & { price?: Decimal }, current: Levels | undefined): Levels =>
  levelsOf({ ...named, ...(price && (current?.stopPrice ? { stopPrice: price } : { limitPrice: price })) });
