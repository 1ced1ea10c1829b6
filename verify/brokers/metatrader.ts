import type { Answer, Question } from '../exchange.ts';
import { Book } from './metatrader-book.ts';
import type { View } from './metatrader-lists.ts';
import type { Look, Platform, Terminal } from './metatrader-terminal.ts';
import {
  arrivalOf,
  CODES,
  defined,
  execute,
  type Trade,
  type TradeRequest,
  type TradeResult,
} from './metatrader-trades.ts';
import type { BrokerOptions, Ledger, SimulatedBroker } from './simulated-broker.ts';

export interface MetaTraderOptions extends BrokerOptions {
  /** MT4 has no stop-limit orders and no part fills. */
  platform: Platform;
  /** Reads show the state of this long ago, but for `/positions` and `/orders/{id}` with `refreshTerminalState`. */
  cacheLagMs: number;
}

export interface MetaTraderBroker extends SimulatedBroker {
  readonly login: { type: 'metatrader'; accountId: string; token: string };
  /** The next trade request is refused with this code. By default it is one whose cause does not pass. */
  refuseNext(numericCode?: number): void;
  /** The next trade request is answered 10008, and carried out this much later, or never. */
  answerPlaced(afterMs?: number): void;
  /** The next trade request's order is shown with these in place of its client id. */
  garbleNext(shown?: Pick<Look, 'clientId' | 'comment'>): void;
  /** The next trade request's order, with its deals and its position, is never shown. */
  hideNext(): void;
  /** A trade made at the terminal. Its orders and fills are in the ledger, but it is no arrival. */
  actOutside(request: TradeRequest): TradeResult;
}

/** What has been arranged for the next trade request. */
interface Arranged {
  refusal?: number;
  placedForMs?: number;
  lateMs?: number;
  look?: Look;
}

const MINUTE_MS = 60_000;
const PAGE_SIZE = 1_000;
export const CONTRACT_SIZE = 100_000;

const json = (status: number, body: object): Answer => ({ status, body: JSON.stringify(body) });
const failure = (status: number, error: string): Answer => json(status, { id: status, error, message: error });
const NOT_FOUND = failure(404, 'NotFoundError');

/** One account behind MetaApi's REST API. It deduplicates nothing. */
export function metaTraderBroker(options: Partial<MetaTraderOptions> = {}): MetaTraderBroker {
  const { nowMs = Date.now, fraction = Math.random, requestsPerMinute = Infinity } = options;
  const { platform = 'hedging', cacheLagMs = 0 } = options;
  const accountId = `mt-${Math.floor(fraction() * 2 ** 48).toString(36)}`;
  const root = `/users/current/accounts/${accountId}/`;
  const book = new Book(platform, 100_000_000 + Math.floor(fraction() * 800_000_000));
  const numberOf = (code: TradeResult['code']): number => CODES[code][platform === 'mt4' ? 1 : 0];
  const requestTimes: number[] = [];
  const promised: (Trade & { dueMs: number })[] = [];
  let next: Arranged = {};

  function carryOut(trade: Trade): TradeResult {
    const result = execute(book, trade);
    trade.arrival.executed = result.code.startsWith('DONE');
    trade.arrival.refused = !trade.arrival.executed && result.code !== 'NO_CHANGES';
    return result;
  }

  /** There is no timer, so what fell due is done when the account is next touched. */
  function catchUp(): void {
    const atMs = nowMs();
    for (let trade = promised[0]; trade && trade.dueMs <= atMs; trade = promised[0]) {
      promised.shift();
      book.advance(trade.dueMs);
      carryOut(trade);
    }
    book.advance(atMs);
  }

  function throttled(): Answer | undefined {
    if (requestsPerMinute === Infinity) return undefined;
    while ((requestTimes[0] ?? Infinity) <= book.nowMs - MINUTE_MS) requestTimes.shift();
    if (requestTimes.length < requestsPerMinute) return void requestTimes.push(book.nowMs);
    const metadata = { recommendedRetryTime: new Date((requestTimes[0] ?? book.nowMs) + MINUTE_MS).toISOString() };
    return json(429, { id: 429, error: 'TooManyRequestsError', message: 'Too many requests', metadata });
  }

  function tradeOf(request: TradeRequest, index: number, look?: Look): Trade | undefined {
    const arrival = arrivalOf(book, request);
    const { clientId, comment } = request;
    return arrival && { request, arrival, index, ticket: book.newTicket(), look: look ?? { clientId, comment } };
  }

  const reply = ({ code, ...ids }: TradeResult): Answer =>
    json(200, { numericCode: numberOf(code), stringCode: `TRADE_RETCODE_${code}`, message: code, ...ids });

  function answerTrade(request: TradeRequest): Answer {
    const { refusal, placedForMs, lateMs, look } = next;
    const trade = tradeOf(request, book.record.arrivals.length, look);
    if (!trade) return failure(400, 'ValidationError');
    next = {};
    const { arrival, ticket } = trade;
    book.record.arrivals.push(arrival);
    if (refusal !== undefined) {
      arrival.refused = true;
      return json(200, { numericCode: refusal, message: 'Refused' });
    }
    if (placedForMs === undefined) {
      book.advance(book.nowMs, lateMs);
      return reply(carryOut(trade));
    }
    if (placedForMs < Infinity) promised.push({ ...trade, dueMs: book.nowMs + placedForMs });
    promised.sort((left, right) => left.dueMs - right.dueMs);
    const closingTicket = platform === 'mt4' ? request.positionId : ticket;
    const orderId = arrival.kind === 'place' ? ticket : arrival.kind === 'close' ? closingTicket : request.orderId;
    return reply({ code: 'PLACED', orderId });
  }

  return {
    login: { type: 'metatrader', accountId, token: `token-of-${accountId}` },

    answer({ method, path, body }: Question): Answer {
      const start = path.indexOf(root);
      if (start < 0) return NOT_FOUND;
      catchUp();
      const rest = path.slice(start + root.length);
      const turnedAway = throttled();
      if (turnedAway) return turnedAway;
      if (method === 'GET' && rest.startsWith('symbols/')) return readSymbol(book, rest);
      if (method === 'GET') return read(book.terminal, rest, { nowMs: book.nowMs, asOfMs: book.nowMs - cacheLagMs });
      return rest === 'trade' ? answerTrade(JSON.parse(body ?? '{}')) : NOT_FOUND;
    },

    movePrice(price, symbol) {
      catchUp();
      book.movePrice(Number(price), symbol);
    },

    actOutside(request) {
      catchUp();
      const trade = tradeOf(request, -1);
      const result = trade ? carryOut(trade) : ({ code: 'INVALID' } as const);
      if (book.record.levelChanges.at(-1)?.arrival === -1) book.record.levelChanges.pop();
      return result;
    },

    fillPart(quantity) {
      if (platform !== 'mt4') book.nextFill = Number(quantity);
    },
    refuseNext(numericCode = numberOf('REJECT')) {
      next.refusal = numericCode;
    },
    showLate(ms) {
      next.lateMs = ms;
    },
    moveEquity(change) {
      book.terminal.equity += change;
    },
    answerPlaced(afterMs = Infinity) {
      next.placedForMs = afterMs;
    },
    garbleNext(shown = { comment: '[gateway]' }) {
      next.look = shown;
    },
    hideNext() {
      next.look = { hidden: true };
    },

    ledger(): Ledger {
      catchUp();
      return {
        ...book.record,
        orders: [...book.orders.values()].map(({ look, triggered, expiresAtMs, closes, position, ...order }) =>
          defined(order),
        ),
        positions: [...book.open].map(({ look, ticket, openPrice, openedAtMs, ...position }) => defined(position)),
      };
    },
  };
}

const TICK_SIZE = 0.00001;

/** A lot is 100,000 units, and the account is in dollars. Only a pair that ends in JPY is priced in another currency. */
function readSymbol(book: Book, path: string): Answer {
  const [, symbol = '', what] = path.split('/').map(decodeURIComponent);
  if (symbol === 'NOSUCH') return NOT_FOUND;
  if (what === 'specification') return json(200, { symbol, contractSize: CONTRACT_SIZE, tickSize: TICK_SIZE });
  const price = book.priceOf(symbol);
  const tickValue = symbol.endsWith('JPY') ? 1 / book.priceOf('USDJPY') : 1;
  return json(200, { symbol, bid: price, ask: price, profitTickValue: tickValue, lossTickValue: tickValue });
}

function read(terminal: Terminal, pathAndQuery: string, cached: View): Answer {
  const [path = '', queryText] = pathAndQuery.split('?');
  const [name, by = '', first = '', second = ''] = path.split('/').map(decodeURIComponent);
  const query = new URLSearchParams(queryText);
  const refreshed = query.get('refreshTerminalState') === 'true' ? { ...cached, asOfMs: cached.nowMs } : cached;
  const one = (body: string | undefined): Answer => (body ? { status: 200, body } : NOT_FOUND);
  const list = (rows: string[]): Answer => one(`[${rows.join(',')}]`);

  switch (name) {
    case 'account-information':
      return json(200, { currency: 'USD', balance: 100_000, equity: terminal.equity, freeMargin: 100_000 });
    case 'orders':
      return by ? one(terminal.orders.one(by, refreshed)) : list(terminal.orders.all(cached, cached));
    case 'positions':
      return by ? one(terminal.positions.one(by, cached)) : list(terminal.positions.all(refreshed, cached));
    case 'history-orders':
    case 'history-deals': {
      const history = name === 'history-deals' ? terminal.deals : terminal.historyOrders;
      if (by !== 'time') return list(history.having(by === 'ticket' ? 'id' : 'positionId', first, cached));
      const offset = Number(query.get('offset'));
      const limit = Math.min(Number(query.get('limit') ?? PAGE_SIZE), PAGE_SIZE);
      return list(history.between(Date.parse(first), Date.parse(second), cached).slice(offset, offset + limit));
    }
    default:
      return NOT_FOUND;
  }
}
