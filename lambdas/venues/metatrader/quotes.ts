import Big from 'big.js';
import type { Quote, QuoteQuery, Reading } from '../../domain/venue.ts';
import type { Decimal } from '../../platform/decimal.ts';
import { higherPrice, positive, type Row } from '../fields.ts';

/** A 404 reads as undefined. */
export type ReadRow = (path: string) => Promise<Reading<Row | undefined>>;

const NOT_QUOTED = { kind: 'read', value: undefined } as const;

/** Two reads, or one if the contract is known. */
export async function readQuote(read: ReadRow, { symbol, contract }: QuoteQuery): Promise<Reading<Quote | undefined>> {
  // A URL drops a segment of dots.
  if (/^\.+$/.test(symbol)) return NOT_QUOTED;
  const path = `/symbols/${encodeURIComponent(symbol)}`;
  const specification = contract ? ({ kind: 'read', value: contract } as const) : await read(`${path}/specification`);
  if (specification.kind === 'failed') return specification;
  if (!specification.value) return NOT_QUOTED;
  const [contractSize, tickSize] = [positive(specification.value.contractSize), positive(specification.value.tickSize)];
  if (!contractSize || !tickSize)
    return { kind: 'failed', message: `The specification of ${symbol} lacks its contract size or its tick size.` };

  const current = await read(`${path}/current-price`);
  if (current.kind === 'failed') return current;
  const { bid, ask, lossTickValue } = current.value ?? {};
  const [price, tickValue] = [higherPrice(bid, ask), positive(lossTickValue)];
  if (!price || !tickValue) return NOT_QUOTED;
  return {
    kind: 'read',
    value: { price, contractSize, tickSize, exchangeRate: exchangeRateOf(tickValue, tickSize, contractSize) },
  };
}

/** The tick value is what one tick on one lot is worth in the account's currency, whatever the symbol is priced in. */
const exchangeRateOf = (tickValue: Decimal, tickSize: Decimal, contractSize: Decimal): Decimal =>
  new Big(tickValue).div(new Big(tickSize).times(contractSize)).toFixed();
