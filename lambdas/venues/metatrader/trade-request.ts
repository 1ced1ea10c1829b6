import { type Decimal, DOUBLE_DIGITS, significantDigits } from '../../core/decimal.ts';
import type { FieldError } from '../../core/refusal.ts';
import type { Instruction } from '../../model/instruction.ts';
import { isResting } from '../../model/report.ts';
import { LEVELS, type Levels, type OrderType, type Terms, type TimeInForce, unlessZero } from '../../model/terms.ts';
import type { Command } from '../venue.ts';

export const ACTION_SUFFIX: Record<OrderType, string> = {
  market: '',
  limit: '_LIMIT',
  stop: '_STOP',
  stop_limit: '_STOP_LIMIT',
};

const FOR_MARKET: readonly TimeInForce[] = ['day', 'gtc', 'ioc', 'fok'];
/** A MetaTrader pending order always rests, so `ioc` and `fok` would not mean what they say. */
const FOR_PENDING: readonly TimeInForce[] = ['day', 'gtc', 'gtd'];

export function unsupported(instruction: Instruction): FieldError[] {
  switch (instruction.kind) {
    case 'place':
      return [...unsupportedTerms(instruction.terms), ...tooPrecise(instruction.terms)];
    case 'amend':
      if (!instruction.changes.quantity) return tooPrecise(instruction.changes);
      return [{ field: 'quantity', message: 'MetaTrader cannot amend it; replace the order instead' }];
    case 'close':
      // The broker would answer that there is no such position, and the caller would think the account flat.
      if (/^\d*$/.test(instruction.positionId)) return tooPrecise(instruction);
      return [
        {
          field: 'positionId',
          message: "must be the position's ticket, which is a number; liquidate closes by symbol",
        },
      ];
    case 'cancel':
      return [];
  }
}

function unsupportedTerms({ notional, extendedHours, type, timeInForce }: Terms): FieldError[] {
  const errors: FieldError[] = [];
  if (notional) errors.push({ field: 'notional', message: 'MetaTrader takes a quantity, in lots' });
  if (extendedHours) errors.push({ field: 'extendedHours', message: 'MetaTrader has no extended hours' });
  const offered = type === 'market' ? FOR_MARKET : FOR_PENDING;
  if (offered.includes(timeInForce)) return errors;
  return [...errors, { field: 'timeInForce', message: `MetaTrader offers ${offered.join(', ')} for a ${type} order` }];
}

const tooPrecise = (levels: Levels): FieldError[] =>
  LEVELS.filter((field) => significantDigits(levels[field] ?? '0') > DOUBLE_DIGITS).map((field) => ({
    field,
    message: `MetaTrader keeps ${DOUBLE_DIGITS} significant digits; round it first`,
  }));

/** Exact, because `unsupported` has refused what a double cannot hold. */
const number = (value: Decimal | undefined): number | undefined => (value === undefined ? undefined : Number(value));

/** The ref takes all 26 characters that `clientId` and `comment` share, so the caller's comment stays with us. */
export function tradeRequest(ref: string, command: Command): object {
  return { ...actionOf(ref, command), ...command.native };
}

function actionOf(clientId: string, command: Command): object {
  switch (command.kind) {
    case 'place': {
      const { terms } = command;
      const actionType = `ORDER_TYPE_${terms.side.toUpperCase()}${ACTION_SUFFIX[terms.type]}`;
      return {
        actionType,
        symbol: terms.symbol,
        volume: number(terms.quantity),
        ...entry(terms),
        ...exits(terms),
        clientId,
        ...lifetime(terms),
      };
    }
    case 'cancel':
      return { actionType: 'ORDER_CANCEL', orderId: command.venueOrderId };
    case 'amend': {
      // A level that is left out may be taken off, so each is sent, changed or not.
      const { current, changes } = command;
      const { terms } = current;
      const levels = {
        ...terms,
        stopLoss: unlessZero(terms?.stopLoss),
        takeProfit: unlessZero(terms?.takeProfit),
        ...changes,
      };
      const priced = terms?.type === 'market' ? { limitPrice: current.restingPrice } : levels;
      return isResting(current)
        ? { actionType: 'ORDER_MODIFY', orderId: current.venueOrderId, ...entry(priced), ...exits(levels) }
        : { actionType: 'POSITION_MODIFY', positionId: current.positionId, ...exits(levels) };
    }
    case 'close': {
      const { positionId, quantity, byPositionId } = command;
      if (byPositionId)
        return { actionType: 'POSITION_CLOSE_BY', positionId, closeByPositionId: byPositionId, clientId };
      return {
        actionType: quantity ? 'POSITION_PARTIAL' : 'POSITION_CLOSE_ID',
        positionId,
        volume: number(quantity),
        clientId,
      };
    }
  }
}

const entry = ({ stopPrice, limitPrice }: Levels): object => ({
  openPrice: number(stopPrice ?? limitPrice),
  stopLimitPrice: stopPrice && number(limitPrice),
});

const exits = ({ stopLoss, takeProfit }: Levels): object => ({
  stopLoss: number(stopLoss),
  takeProfit: number(takeProfit),
});

function lifetime({ type, timeInForce, expiresAt }: Terms): object {
  if (timeInForce === 'ioc') return { fillingModes: ['ORDER_FILLING_IOC'] };
  if (timeInForce === 'fok') return { fillingModes: ['ORDER_FILLING_FOK'] };
  if (timeInForce === 'gtd') return { expiration: { type: 'ORDER_TIME_SPECIFIED', time: expiresAt } };
  return timeInForce === 'day' && type !== 'market' ? { expiration: { type: 'ORDER_TIME_DAY' } } : {};
}
