import type { Instruction, Native } from '../../domain/instruction.ts';
import { levelsOf, ORDER_TYPES, type Terms, unlessZero, withDefaults } from '../../domain/terms.ts';
import type { Decimal } from '../../platform/decimal.ts';
import { refuseField } from '../../platform/refusal.ts';
import { ACTION_SUFFIX } from '../../venues/metatrader/rows.ts';
import { Refused } from '../reply.ts';
import { ACTION_TYPES, type TradeBody } from './trade-body.ts';

/** A MetaTrader trade as the same instruction that `/v1` would make. */

export const ACTIONS_ON_EXISTING = ACTION_TYPES.filter((action) => !action.startsWith('ORDER_TYPE_'));

const PRICES = ['openPrice', 'stopLimitPrice', 'stopLoss', 'takeProfit'] as const;
const OPTIONS = [
  'magic',
  'slippage',
  'fillingModes',
  'expiration',
  'trailingStopLoss',
  'stopPriceBase',
  'openPriceBase',
  'stopLimitPriceBase',
] as const;
type Prices = Partial<Record<(typeof PRICES)[number], Decimal>>;

export type Translation = Instruction | { kind: 'close_symbol'; symbol: string; native?: Native };

export function translate(trade: TradeBody): Translation {
  const { actionType, symbol = '', volume, orderId = '', positionId = '', closeByPositionId } = trade;
  const { prices, relative } = pricesIn(trade);
  const { openPrice, stopLimitPrice, stopLoss, takeProfit } = prices;
  const native = (lifetime?: object): Native | undefined => optionsIn(trade, { ...relative, ...lifetime });

  switch (actionType) {
    case 'ORDER_CANCEL':
      return { kind: 'cancel', target: { venueOrderId: orderId } };
    case 'ORDER_MODIFY': {
      const changes = {
        price: openPrice,
        ...levelsOf({ limitPrice: unlessZero(stopLimitPrice), stopLoss, takeProfit }),
      };
      return { kind: 'amend', target: { venueOrderId: orderId }, changes, native: native() };
    }
    case 'POSITION_MODIFY':
      return { kind: 'amend', target: { positionId }, changes: levelsOf({ stopLoss, takeProfit }), native: native() };
    case 'POSITION_CLOSE_ID':
    case 'POSITION_PARTIAL':
    case 'POSITION_CLOSE_BY':
      return {
        kind: 'close',
        positionId,
        quantity: volume,
        byPositionId: unlessZero(closeByPositionId),
        native: native(),
      };
    case 'POSITIONS_CLOSE_SYMBOL':
      return { kind: 'close_symbol', symbol, native: native() };
    default: {
      const side = actionType.includes('_BUY') ? 'buy' : 'sell';
      const type =
        ORDER_TYPES.find((name) => actionType === `ORDER_TYPE_${side.toUpperCase()}${ACTION_SUFFIX[name]}`) ?? 'market';
      const { stated, leftOver } = lifetimeOf(trade, type);
      const terms = withDefaults({
        symbol,
        side,
        type,
        quantity: volume,
        ...stated,
        limitPrice: type === 'limit' ? openPrice : type === 'stop_limit' ? stopLimitPrice : undefined,
        stopPrice: type.startsWith('stop') ? openPrice : undefined,
        stopLoss: unlessZero(stopLoss),
        takeProfit: unlessZero(takeProfit),
      });
      return { kind: 'place', terms, native: native(leftOver) };
    }
  }
}

/** A distance from the market is no price, so it stays in MetaTrader's words, for the venue to work out. */
function pricesIn(trade: TradeBody): { prices: Prices; relative: Native } {
  const prices: Prices = {};
  const relative: Native = {};
  for (const name of PRICES) {
    const [value, units = 'ABSOLUTE_PRICE'] = [trade[name], trade[`${name}Units`]];
    if (value === undefined) continue;
    if (units !== 'ABSOLUTE_PRICE') Object.assign(relative, { [name]: Number(value), [`${name}Units`]: units });
    else if (value.startsWith('-')) throw new Refused(refuseField(name, 'must not be negative'));
    else prices[name] = value;
  }
  return { prices, relative };
}

/** What a time in force can say is said that way. The rest is passed on as it came. */
function lifetimeOf(
  { fillingModes, expiration }: TradeBody,
  type: Terms['type'],
): { stated: Partial<Terms>; leftOver: object } {
  const only = type === 'market' && fillingModes?.length === 1 ? fillingModes[0] : undefined;
  if (only === 'ORDER_FILLING_IOC' || only === 'ORDER_FILLING_FOK') {
    return {
      stated: { timeInForce: only === 'ORDER_FILLING_IOC' ? 'ioc' : 'fok' },
      leftOver: { fillingModes: undefined },
    };
  }
  const said = { expiration: undefined };
  if (type === 'market' || expiration?.type === 'ORDER_TIME_GTC') return { stated: {}, leftOver: said };
  if (expiration?.type === 'ORDER_TIME_DAY') return { stated: { timeInForce: 'day' }, leftOver: said };
  const dated = expiration?.type === 'ORDER_TIME_SPECIFIED' && expiration.time;
  return dated ? { stated: { timeInForce: 'gtd', expiresAt: dated }, leftOver: said } : { stated: {}, leftOver: {} };
}

/** In one fixed order and with nothing absent, as they are fingerprinted. */
function optionsIn(trade: TradeBody, more: Native): Native | undefined {
  const options = JSON.stringify({ ...Object.fromEntries(OPTIONS.map((name) => [name, trade[name]])), ...more });
  return options === '{}' ? undefined : JSON.parse(options);
}
