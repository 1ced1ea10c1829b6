import type { Instruction } from '../../domain/instruction.ts';
import type { Report } from '../../domain/report.ts';
import { isResting } from '../../domain/report.ts';
import { LEVELS, type Levels, type Terms, type TimeInForce, unlessZero } from '../../domain/terms.ts';
import type { Command, SendResult, Verdict } from '../../domain/venue.ts';
import { COMMON_FIELDS } from '../../domain/venue.ts';
import { type Decimal, DOUBLE_DIGITS, significantDigits } from '../../platform/decimal.ts';
import type { HttpResult } from '../../platform/http-exchange.ts';
import type { FieldError } from '../../platform/refusal.ts';
import { integer, isRow, type Row, readJson, text, ticket } from '../fields.ts';
import { unanswered } from '../http-call.ts';
import { legsAt } from './legs.ts';
import { classOf, MAY_BE_MISSING, TEMPORARY } from './return-codes.ts';
import { ACTION_SUFFIX } from './rows.ts';

export const orderFields = COMMON_FIELDS.filter((field) => field !== 'notional' && field !== 'extendedHours');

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

/** MetaApi's own refusals, made before a request goes to the broker. The same status from a proxy proves nothing. */
const API_REFUSALS: Record<number, string> = {
  400: 'ValidationError',
  401: 'UnauthorizedError',
  403: 'ForbiddenError',
  404: 'NotFoundError',
};

export function readTradeReply(exchange: HttpResult, command: Command): SendResult {
  if (exchange.kind !== 'answered') return unanswered(exchange);
  const { status, retryAfterMs } = exchange;
  const json = readJson(exchange.body);
  const reply = isRow(json) ? json : {};
  const verdict: Verdict = {
    numericCode: integer(reply.numericCode),
    stringCode: text(reply.stringCode) ?? text(reply.error),
    message: text(reply.message) ?? `The venue answered HTTP ${status}.`,
  };
  // A second send here is a second trade, so a 429 counts only in a rate limiter's own words.
  const throttled = status === 429 && /too ?many ?requests/i.test(`${reply.error} ${reply.message}`);
  if (throttled) return { kind: 'not_sent', retryAfterMs, verdict };
  if (status === 200 || (status === 400 && verdict.numericCode !== undefined)) return byCode(reply, verdict, command);
  const refused = status in API_REFUSALS && reply.error === API_REFUSALS[status];
  // A login that has lapsed will be renewed, and the order is no more wanted then.
  if (refused && command.kind === 'cancel' && (status === 401 || status === 403))
    return { kind: 'refused', temporary: true, verdict };
  return refused ? { kind: 'refused', verdict, missing: status === 404 } : { kind: 'unclear', verdict };
}

function byCode(reply: Row, verdict: Verdict, command: Command): SendResult {
  const ids = { venueOrderId: ticket(reply.orderId), positionId: ticket(reply.positionId) };
  const leavesOrder = command.kind === 'place' || command.kind === 'close';
  const codeClass = classOf(verdict.numericCode, command.kind);
  if (command.kind === 'amend' && command.firstOfTwo && (codeClass === 'applied' || codeClass === 'no_change'))
    return { kind: 'part_done', verdict };
  switch (codeClass) {
    case 'applied':
      if (!leavesOrder) return { kind: 'accepted', verdict };
      return {
        kind: 'accepted',
        verdict,
        report: { ...ids, ...whenDone(command, (ids.venueOrderId ?? ids.positionId) !== undefined) },
      };
    case 'provisional': {
      // On MT4, the ticket in the reply to a close is the opening order's.
      const isNew = command.kind === 'place' || (command.kind === 'close' && ids.venueOrderId !== command.positionId);
      return { kind: 'unclear', verdict, provisional: true, venueOrderId: isNew ? ids.venueOrderId : undefined };
    }
    case 'partial':
      return leavesOrder
        ? { kind: 'accepted', verdict, report: { ...ids, status: 'partially_filled' } }
        : { kind: 'unclear', verdict };
    case 'no_change':
      return { kind: 'no_change', verdict };
    case 'rejected':
      return {
        kind: 'refused',
        verdict,
        missing: MAY_BE_MISSING.includes(verdict.numericCode),
        temporary: TEMPORARY.includes(verdict.numericCode),
      };
    case 'never_sent':
      return { kind: 'not_sent', verdict };
    case 'unknown':
      return { kind: 'unclear', verdict };
  }
}

/** "Done" with a ticket, as opposed to "done in part", is the venue's word that a market order filled whole. */
function whenDone(command: Command & { kind: 'place' | 'close' }, hasTicket: boolean): Report {
  if (command.kind === 'close')
    return hasTicket ? { status: 'filled', filledQuantity: command.quantity } : { status: 'acknowledged' };
  const { terms } = command;
  if (terms.type !== 'market') return { status: 'acknowledged', filledQuantity: '0', legs: legsAt(terms, 'waiting') };
  return hasTicket
    ? { status: 'filled', filledQuantity: terms.quantity, legs: legsAt(terms, 'working') }
    : { status: 'acknowledged' };
}
