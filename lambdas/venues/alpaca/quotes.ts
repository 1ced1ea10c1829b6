import type { Quote, Reading } from '../../domain/venue.ts';
import { mapReading } from '../../domain/venue.ts';
import type { Decimal } from '../../platform/decimal.ts';
import { higherPrice } from '../fields.ts';
import { type Answer, type Ask, readingOf } from './client.ts';
import type { Apis } from './sdk.ts';

const TRADING_HOSTS = ['api.alpaca.markets', 'paper-api.alpaca.markets'];

/** Alpaca serves market data from a host of its own. Any other address is a proxy, and the secrets stay with it. */
export const marketDataUrl = (baseUrl: string): string =>
  TRADING_HOSTS.includes(new URL(baseUrl).hostname) ? 'https://data.alpaca.markets' : baseUrl;

/** An OCC symbol: the root, the expiry, call or put, and the strike. */
const OPTION = /^[A-Z0-9]{1,6}\d{6}[CP]\d{8}$/;
const SHARES_PER_OPTION = '100';

/** A pair may be written without its slash. No share's ticker has six letters. */
const PAIR = /^(.+)\/(.+)$|^(?=.{6})([A-Z0-9]+?)(BTC|USD[CT]?)$/;

interface Instrument {
  /** As the market data API spells it. */
  name: string;
  contractSize: Decimal;
  /** The pair that gives the dollar price of what this is priced in. A dollar's stablecoin counts as a dollar. */
  ratePair?: string;
  latestQuotes(apis: Apis, symbols: string): Promise<LatestQuotes>;
}

interface LatestQuotes {
  quotes?: Record<string, { bp?: number; ap?: number }>;
}

function instrumentOf(symbol: string): Instrument {
  const name = symbol.toUpperCase();
  if (OPTION.test(name)) {
    return {
      name,
      contractSize: SHARES_PER_OPTION,
      latestQuotes: ({ optionData }, symbols) => optionData.optionLatestQuotes({ symbols }),
    };
  }
  const [coin, currency] = PAIR.exec(name)?.slice(1).filter(Boolean) ?? [];
  if (!currency)
    return {
      name,
      contractSize: '1',
      latestQuotes: ({ stockData }, symbols) => stockData.stockLatestQuotes({ symbols }),
    };
  return {
    name: `${coin}/${currency}`,
    contractSize: '1',
    ratePair: /^USD[CT]?$/.test(currency) ? undefined : `${currency}/USD`,
    latestQuotes: ({ cryptoData }, symbols) => cryptoData.cryptoLatestQuotes({ loc: 'us', symbols }),
  };
}

export function fixedContractSize(symbol: string): Decimal | undefined {
  const { contractSize, ratePair } = instrumentOf(symbol);
  return ratePair ? undefined : contractSize;
}

/** `ask` goes to the market data API, which leaves a symbol that it does not know out of its answer. */
export async function readQuote(ask: Ask, symbol: string): Promise<Reading<Quote | undefined>> {
  const { name, contractSize, ratePair, latestQuotes } = instrumentOf(symbol);
  const answer: Answer<LatestQuotes> = await ask((apis) => latestQuotes(apis, ratePair ? `${name},${ratePair}` : name));
  return mapReading(readingOf(`the quote for ${name}`, answer), ({ quotes = {} }) => {
    const priceOf = (of: string): Decimal | undefined => higherPrice(quotes[of]?.bp, quotes[of]?.ap);
    const [price, exchangeRate] = [priceOf(name), ratePair ? priceOf(ratePair) : '1'];
    return price && exchangeRate ? { price, contractSize, exchangeRate } : undefined;
  });
}
