import type { TradeBody } from '../api/metatrader/trade-body.ts';
import { compare, type Decimal } from '../platform/decimal.ts';
import { DAY_MS } from '../platform/timing.ts';
import type { Book, Change } from './book.ts';
import type { Struck } from './faults.ts';
import { exitLevels, withLevels } from './levels.ts';
import { closeOut, entryPrice, expire, isTriggered, match } from './matching.ts';
import { heldVolume, isResting, type PaperOrder, sideOf } from './model.ts';

export const CODES = {
  REJECT: [10006, 'Request rejected'],
  DONE: [10009, 'Request completed'],
  DONE_PARTIAL: [10010, 'Only part of the request was completed'],
  INVALID: [10013, 'No such working order, or open position on the right side'],
  INVALID_PRICE: [10015, 'Invalid price in the request'],
  INVALID_STOPS: [10016, 'The paper venue has no trailing stops, and no levels in money'],
  INVALID_EXPIRATION: [10022, 'Invalid order expiration date in the request'],
  NO_CHANGES: [10025, 'No changes in request'],
  POSITION_CLOSED: [10036, 'The position has already been closed'],
  INVALID_CLOSE_VOLUME: [10038, 'The close volume exceeds the position'],
} as const;

/** The first change is of the order that the reply names. */
export interface Execution {
  code: keyof typeof CODES;
  message?: string;
  changes?: Change[];
}

export interface Desk {
  book: Book;
  faults: Struck;
  nowMs: number;
  ticket(): string;
}

/** Keeps the closes of one request within one transaction. */
const MAX_CLOSES = 18;

/** Reads the book and decides. It writes nothing. */
export async function execute(trade: TradeBody, desk: Desk): Promise<Execution> {
  const inMoney = [trade.stopLossUnits, trade.takeProfitUnits, trade.openPriceUnits, trade.stopLimitPriceUnits].some(
    (units) => /CURRENCY|BALANCE/.test(units ?? ''),
  );
  if (inMoney || trade.trailingStopLoss) return { code: 'INVALID_STOPS' };

  const { book, nowMs } = desk;
  const named = await book.order(trade.orderId ?? trade.positionId ?? '');
  const order = named && expire(named, nowMs);
  const price = await book.price(order?.symbol ?? trade.symbol ?? '');
  const resting = order && isResting(order) ? order : undefined;
  const held = order && heldVolume(order) !== '0' ? order : undefined;

  switch (trade.actionType) {
    case 'ORDER_CANCEL':
      return resting
        ? { code: 'DONE', changes: [[named, { ...resting, state: 'CANCELED', doneAtMs: nowMs }]] }
        : { code: 'INVALID' };
    case 'ORDER_MODIFY':
      return resting && price ? modify(resting, withLevels(resting, trade, price), price, nowMs) : { code: 'INVALID' };
    case 'POSITION_MODIFY':
      return held && price
        ? modify(held, { ...held, ...exitLevels(held, trade, entryPrice(held)) }, price, nowMs)
        : { code: 'INVALID' };
    case 'POSITION_CLOSE_ID':
    case 'POSITION_PARTIAL':
      return held && price
        ? close([held], trade.volume ?? heldVolume(held), price, trade, desk)
        : { code: 'POSITION_CLOSED' };
    case 'POSITION_CLOSE_BY': {
      const other = await book.order(trade.closeByPositionId ?? '');
      if (!held || !price) return { code: 'POSITION_CLOSED' };
      if (!other || heldVolume(other) === '0' || other.symbol !== held.symbol || sideOf(other) === sideOf(held))
        return { code: 'INVALID' };
      return close([held, other], [heldVolume(held), heldVolume(other)].sort(compare)[0], price, trade, desk);
    }
    case 'POSITIONS_CLOSE_SYMBOL': {
      const all = (await book.list('HELD')).filter(({ symbol }) => symbol === trade.symbol);
      if (all.length === 0 || !price) return { code: 'POSITION_CLOSED' };
      const closed = close(all.slice(0, MAX_CLOSES), undefined, price, trade, desk);
      return all.length > MAX_CLOSES ? { ...closed, code: 'DONE_PARTIAL' } : closed;
    }
    default:
      return price
        ? open(trade, price, desk)
        : { code: 'INVALID', message: `The paper venue does not list ${trade.symbol}. Give it a price first.` };
  }
}

const labelsOf = ({ clientId, comment, magic }: TradeBody, { ticket, faults, nowMs }: Desk) => ({
  ticket: ticket(),
  clientId,
  comment,
  magic,
  visibleAtMs: nowMs + (faults.show_late?.ms ?? 0),
});

function open(trade: TradeBody, price: Decimal, desk: Desk): Execution {
  const { actionType: type, symbol = '', volume = '0', fillingModes = [], expiration } = trade;
  const { faults, nowMs } = desk;
  const endOfDay = (ms: number): number => (Math.floor(ms / DAY_MS) + 1) * DAY_MS;
  const statedMs = expiration?.time === undefined ? nowMs : Date.parse(expiration.time);
  const expiresAtMs =
    !expiration || expiration.type === 'ORDER_TIME_GTC'
      ? undefined
      : expiration.type.endsWith('DAY')
        ? endOfDay(statedMs)
        : statedMs;
  const bare: PaperOrder = {
    ...labelsOf(trade, desk),
    version: 0,
    type,
    state: 'PLACED',
    symbol,
    volume,
    fills: [],
    placedAtMs: nowMs,
    expiresAtMs,
  };
  const placed = withLevels(bare, trade, price);

  if (isTriggered(placed, price) || compare(placed.openPrice ?? price, '0') <= 0) return { code: 'INVALID_PRICE' };
  if (expiresAtMs !== undefined && expiresAtMs <= nowMs) return { code: 'INVALID_EXPIRATION' };
  const order = match(placed, price, nowMs, faults.partial_fill?.volume);
  if (order.state !== 'PARTIAL') return { code: 'DONE', changes: [[undefined, order]] };
  if (fillingModes[0] === 'ORDER_FILLING_FOK') return { code: 'REJECT' };
  const dropsRest = fillingModes[0] === 'ORDER_FILLING_IOC';
  return {
    code: 'DONE_PARTIAL',
    changes: [[undefined, dropsRest ? { ...order, state: 'CANCELED', doneAtMs: nowMs } : order]],
  };
}

function modify(before: PaperOrder, after: PaperOrder, price: Decimal, nowMs: number): Execution {
  const levels = ['openPrice', 'stopLimitPrice', 'stopLoss', 'takeProfit'] as const;
  if (levels.every((name) => before[name] === after[name])) return { code: 'NO_CHANGES' };
  const repriced = before.openPrice !== after.openPrice;
  if (repriced && isTriggered(after, price)) return { code: 'INVALID_PRICE' };
  return { code: 'DONE', changes: [[before, repriced ? match(after, price, nowMs) : after]] };
}

function close(
  positions: PaperOrder[],
  asked: Decimal | undefined,
  price: Decimal,
  trade: TradeBody,
  desk: Desk,
): Execution {
  if (positions.some((position) => compare(asked ?? '0', heldVolume(position)) > 0))
    return { code: 'INVALID_CLOSE_VOLUME' };
  const atMost = desk.faults.partial_fill?.volume;
  const short = asked !== undefined && atMost !== undefined && compare(atMost, asked) < 0;
  const changes = positions.flatMap((position): Change[] => {
    const volume = short ? atMost : (asked ?? heldVolume(position));
    const [opening, closing] = closeOut(position, {
      ...labelsOf(trade, desk),
      volume,
      price,
      atMs: desk.nowMs,
      reason: 'EXPERT',
    });
    return [
      [undefined, short ? { ...closing, volume: asked, state: 'CANCELED' } : closing],
      [position, opening],
    ];
  });
  return { code: short ? 'DONE_PARTIAL' : 'DONE', changes };
}
