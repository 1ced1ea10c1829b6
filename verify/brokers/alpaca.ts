import type { Answer, Question } from '../exchange.ts';
import {
  type Account,
  type AlpacaOptions,
  entryOf,
  type Habits,
  isLive,
  leftOf,
  newAccount,
  rounded,
  type UpdateListener,
} from './alpaca-account.ts';
import { ledgerOf } from './alpaca-ledger.ts';
import { catchUp, end, match, priceOf } from './alpaca-market.ts';
import { error, listFills, listOrders, type Reply, readOrder, readPositions } from './alpaca-reads.ts';
import { amend, cancel, place } from './alpaca-trades.ts';
import type { SimulatedBroker } from './simulated-broker.ts';

const MINUTE_MS = 60_000;
const BALANCE = { status: 'ACTIVE', currency: 'USD', cash: '1000.50', buying_power: '2001' };
const USUAL: Habits = {
  manual: false,
  confirmAfterMs: 0,
  legsListed: 'all',
  successorListsLegs: false,
  listsHeld: false,
  losingLeg: 'canceled',
  refusesWashTrades: false,
  marketOpen: true,
  coinFee: 0.0025,
};

export type AlpacaBroker = ReturnType<typeof alpacaBroker>;

/**
 * One account at Alpaca's Trading API, as its SDK's models, its documentation and its users' reports describe it. An
 * order is answered before it fills, a repeated client id is a 422, and a cancel or an amendment is only a request.
 * Any symbol but NOSUCH trades. One with a slash is a coin, and what pays for it is not counted.
 */
export function alpacaBroker(options: Partial<AlpacaOptions> = {}) {
  const { nowMs = Date.now, fraction = Math.random, requestsPerMinute = Infinity, ...habits } = options;
  const account = newAccount({ nowMs, fraction, requestsPerMinute }, { ...USUAL, ...habits });
  const { state, next } = account;
  const accountId = account.newId();
  const login = { type: 'alpaca', keyId: `PK${account.newId()}`, secretKey: account.newId() };
  const recent: number[] = [];

  function answer({ method, path, headers = {}, body }: Question): Answer {
    if (headers['apca-api-key-id'] !== login.keyId || headers['apca-api-secret-key'] !== login.secretKey)
      return asAnswer([403, { message: 'forbidden.' }]);
    while ((recent[0] ?? Infinity) <= nowMs() - MINUTE_MS) recent.shift();
    if (recent.length >= requestsPerMinute) {
      state.throttled++;
      const reset = Math.ceil(((recent[0] ?? nowMs()) + MINUTE_MS) / 1_000);
      return { ...asAnswer(error(429, 42910000, 'rate limit exceeded')), headers: { 'x-ratelimit-reset': `${reset}` } };
    }
    if (requestsPerMinute < Infinity) recent.push(nowMs());
    catchUp(account);
    return asAnswer(route(account, accountId, { method, path, body }));
  }

  /** For what happens at the market: the changes that were due come first. */
  const upToDate =
    <Given extends unknown[], Result>(act: (...given: Given) => Result) =>
    (...given: Given): Result => {
      catchUp(account);
      return act(...given);
    };
  function matchAll(symbol?: string): void {
    for (const group of account.working)
      if (!symbol || entryOf(group).row.symbol === symbol) match(account, group, nowMs());
  }

  const simulated = {
    login,
    answer,
    /** With no symbol, every price moves. */
    movePrice: upToDate((price: number | string, symbol?: string) => {
      if (symbol) account.prices.set(symbol, Number(price));
      else {
        account.prices.clear();
        state.price = Number(price);
      }
      matchAll(symbol);
    }),
    fillPart: (quantity) => void Object.assign(next, { atMost: Number(quantity) }),
    refuseNext: () => void Object.assign(next, { refused: true }),
    showLate: (lateMs) => void Object.assign(next, { lateMs }),
    moveEquity: (change) => void Object.assign(state, { equity: state.equity + change }),
    ledger: upToDate(() => ledgerOf(account)),
  } satisfies SimulatedBroker;

  return {
    ...simulated,
    /** Every order as Alpaca shows it, legs and successors included. */
    orders: account.orders,
    fills: account.fills,
    state,
    headers: () => ({ 'apca-api-key-id': login.keyId, 'apca-api-secret-key': login.secretKey }),
    /** Returns a function that unsubscribes. The listener is called in mid-change, so it must not call the broker. */
    onUpdate(listener: UpdateListener): () => void {
      account.listeners.add(listener);
      return () => void account.listeners.delete(listener);
    },
    /** The imitation has no timer. This carries out the cancels and amendments that have fallen due. */
    catchUp: () => catchUp(account),
    changeSecret: (secretKey: string) => void Object.assign(login, { secretKey }),
    /** Carries out every cancel and amendment that is under way, and the cancel of an order that a test has marked. */
    confirm(): void {
      catchUp(account, Infinity);
      for (const { row, line } of account.byId.values())
        if (row.status === 'pending_cancel') end(account, line.group, 'canceled', nowMs());
    },
    /** The next amendment that is taken is a 200 whose new order is then rejected, or a 422 that replaces all the same. */
    nextPatch: (patch: NonNullable<typeof next.patch>) => void Object.assign(next, { patch }),
    closeMarket: upToDate(() => void Object.assign(state, { marketOpen: false })),
    openMarket: upToDate(() => {
      state.marketOpen = true;
      matchAll();
    }),
    /** The broker ends an order by itself. It is named by any of its ids, or by its client id. */
    endOrder: upToDate((id: string, status: 'canceled' | 'expired' | 'rejected' = 'canceled') => {
      const found = account.byId.get(account.byClientId.get(id)?.id ?? id);
      if (found) end(account, found.line.group, status, nowMs());
    }),
    book: upToDate(() => ({
      working: [...account.working]
        .map(entryOf)
        .filter(({ row }) => isLive(row))
        .map((line) => ({ price: Number(line.row.limit_price), left: leftOf(line) })),
      held: rounded([...account.positions.values()].reduce((total, held) => total + held, 0)),
    })),
  };
}

const asAnswer = ([status, document]: Reply): Answer => ({ status, body: document ? JSON.stringify(document) : '' });

const LATEST_QUOTES =
  /\/(v2\/stocks\/quotes\/latest|v1beta3\/crypto\/us\/latest\/quotes|v1beta1\/options\/quotes\/latest)\?(.*)$/;

/** The market data API, which a proxy serves at the same address. Each of its lists knows only its own kind of symbol. */
function latestQuotes(account: Account, list: string, query: URLSearchParams): Reply {
  const listOf = (symbol: string): string =>
    symbol.includes('/') ? 'crypto' : /\d{8}$/.test(symbol) ? 'options' : 'stocks';
  const known = (query.get('symbols') ?? '').split(',').filter((one) => one !== 'NOSUCH' && list.includes(listOf(one)));
  const quotes = known.map((symbol) => [symbol, { bp: priceOf(account, symbol), ap: priceOf(account, symbol) }]);
  return [200, { quotes: Object.fromEntries(quotes) }];
}

function route(account: Account, accountId: string, { method, path, body }: Question): Reply {
  const [, list, symbols] = LATEST_QUOTES.exec(path) ?? [];
  if (list) return latestQuotes(account, list, new URLSearchParams(symbols));
  const [, resource, rest, search] = /\/v2\/([^/?]+)(?:\/([^?]+))?(?:\?(.*))?$/.exec(path) ?? [];
  const id = rest && decodeURIComponent(rest);
  const query = new URLSearchParams(search);
  switch (`${method} ${resource}`) {
    case 'GET account':
      return id
        ? listFills(account, query)
        : [200, { id: accountId, ...BALANCE, equity: account.state.equity.toFixed(2) }];
    case 'GET positions':
      return readPositions(account, id);
    case 'GET orders:by_client_order_id':
      return readOrder(account, account.byClientId.get(query.get('client_order_id') ?? ''), false);
    case 'GET orders':
      return id
        ? readOrder(account, account.byId.get(id)?.row, query.get('nested') === 'true')
        : listOrders(account, query);
    case 'POST orders':
      return place(account, JSON.parse(body ?? ''));
    case 'DELETE orders':
      return cancel(account, id ?? '');
    case 'PATCH orders':
      return amend(account, id ?? '', JSON.parse(body ?? ''));
    default:
      return [404, { message: 'Not Found' }];
  }
}
