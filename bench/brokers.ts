import { alpacaBroker } from '../verify/brokers/alpaca.ts';
import { metaTraderBroker } from '../verify/brokers/metatrader.ts';

export const VENUES = ['MetaTrader', 'Alpaca'] as const;
export type VenueName = (typeof VENUES)[number];

/** The imitations, each with the rate limit that its adapter assumes. */
export const BROKERS = {
  MetaTrader: { imitate: metaTraderBroker, requestsPerMinute: 600 },
  Alpaca: { imitate: alpacaBroker, requestsPerMinute: 200 },
};

/** MetaApi's example plan has 432,000 credits in six hours, and a read costs 50. */
export const METAAPI_READS_IN_SIX_HOURS = 432_000 / 50;

/** A resting order is a buy at `limit`, below the price that the market usually has. */
export const PRICE = { usual: 1.1, limit: 1.05 };

export const marketOrder = (quantity = 1): object => ({ symbol: 'ACME', side: 'buy', quantity });

export const restingOrder = (quantity = 1): object => ({
  ...marketOrder(quantity),
  type: 'limit',
  limitPrice: PRICE.limit,
});
