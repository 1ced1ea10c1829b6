import type * as z from 'zod/mini';
import { isoTime } from '../../platform/clock.ts';
import { refuseFields } from '../../platform/refusal.ts';
import { Refused } from '../reply.ts';
import {
  blankAsAbsent,
  choice,
  flag,
  instant,
  integer,
  key,
  list,
  mapped,
  object,
  optional,
  positiveDecimal,
  signedDecimal,
  text,
  venueId,
} from '../schema.ts';

/** The body of MetaApi's trade call, as the MetaTrader-style routes and the paper venue both read it. */

const MARKET = ['symbol', 'volume'] as const;
const PENDING = [...MARKET, 'openPrice'] as const;

/** What each action cannot do without. */
export const NEEDS = {
  ORDER_TYPE_BUY: MARKET,
  ORDER_TYPE_SELL: MARKET,
  ORDER_TYPE_BUY_LIMIT: PENDING,
  ORDER_TYPE_SELL_LIMIT: PENDING,
  ORDER_TYPE_BUY_STOP: PENDING,
  ORDER_TYPE_SELL_STOP: PENDING,
  ORDER_TYPE_BUY_STOP_LIMIT: [...PENDING, 'stopLimitPrice'],
  ORDER_TYPE_SELL_STOP_LIMIT: [...PENDING, 'stopLimitPrice'],
  POSITION_MODIFY: ['positionId'],
  POSITION_CLOSE_ID: ['positionId'],
  POSITION_PARTIAL: ['positionId', 'volume'],
  POSITION_CLOSE_BY: ['positionId', 'closeByPositionId'],
  POSITIONS_CLOSE_SYMBOL: ['symbol'],
  ORDER_MODIFY: ['orderId', 'openPrice'],
  ORDER_CANCEL: ['orderId'],
} as const;

export type ActionType = keyof typeof NEEDS;
export const ACTION_TYPES = Object.keys(NEEDS) as ActionType[];

const number = mapped(signedDecimal, Number);
const units = optional(
  choice([
    'ABSOLUTE_PRICE',
    'RELATIVE_PRICE',
    'RELATIVE_POINTS',
    'RELATIVE_PIPS',
    'RELATIVE_CURRENCY',
    'RELATIVE_BALANCE_PERCENTAGE',
  ]),
);
const stopPriceBase = optional(choice(['CURRENT_PRICE', 'OPEN_PRICE', 'STOP_PRICE']));

export const TradeBody = object({
  actionType: choice(ACTION_TYPES),
  symbol: optional(text(64)),
  volume: optional(positiveDecimal),
  openPrice: optional(signedDecimal),
  stopLimitPrice: optional(signedDecimal),
  stopLoss: optional(signedDecimal),
  takeProfit: optional(signedDecimal),
  orderId: optional(venueId),
  positionId: optional(venueId),
  closeByPositionId: optional(venueId),
  clientId: blankAsAbsent(key),
  comment: blankAsAbsent(text(255)),
  stopLossUnits: units,
  takeProfitUnits: units,
  openPriceUnits: units,
  stopLimitPriceUnits: units,
  stopPriceBase,
  openPriceBase: stopPriceBase,
  stopLimitPriceBase: stopPriceBase,
  allowDuplicate: optional(flag),
  magic: optional(integer(0, Number.MAX_SAFE_INTEGER)),
  slippage: optional(number),
  fillingModes: optional(list(choice(['ORDER_FILLING_FOK', 'ORDER_FILLING_IOC', 'ORDER_FILLING_RETURN']), 3)),
  expiration: optional(
    object({
      type: choice(['ORDER_TIME_GTC', 'ORDER_TIME_DAY', 'ORDER_TIME_SPECIFIED', 'ORDER_TIME_SPECIFIED_DAY']),
      time: optional(mapped(instant, isoTime)),
    }),
  ),
  trailingStopLoss: optional(
    object({
      distance: optional(object({ distance: number, units })),
      threshold: optional(
        object({ thresholds: list(object({ threshold: number, stopLoss: number }), 20), units, stopPriceBase }),
      ),
    }),
  ),
});

export type TradeBody = z.infer<typeof TradeBody>;

/** Ignoring one of these where it does not belong would do something other than was meant: close all, not part. */
const DECISIVE = ['volume', 'openPrice', 'stopLimitPrice', 'orderId', 'positionId', 'closeByPositionId'] as const;

/** Refuses a body that lacks a field which its action needs, or has one which does not belong. */
export function checkedTrade(trade: TradeBody): TradeBody {
  const { actionType } = trade;
  const needed: readonly (keyof TradeBody)[] = NEEDS[actionType];
  const mayHave = (name: string): boolean => actionType === 'ORDER_MODIFY' && name === 'stopLimitPrice';
  const errors = [
    ...needed
      .filter((name) => trade[name] === undefined)
      .map((name) => ({ field: name, message: `is required for ${actionType}` })),
    ...DECISIVE.filter((name) => (trade[name] ?? '0') !== '0' && !needed.includes(name) && !mayHave(name)).map(
      (name) => ({ field: name, message: `does not belong to ${actionType}` }),
    ),
  ];
  if (errors.length > 0) throw new Refused(refuseFields(errors));
  return trade;
}
