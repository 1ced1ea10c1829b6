import Big from 'big.js';
import { type Decimal, MAX_FRACTION_DIGITS } from '../platform/decimal.ts';

const units = (value: Decimal): bigint => BigInt(new Big(value).times(`1e${MAX_FRACTION_DIGITS}`).toFixed());

/**
 * Splits `quantity` by weight into whole lots that sum to it exactly; undefined if it is not itself whole lots. Each
 * share is rounded down, and the lots left over go to the largest remainders, the earlier first where they are equal.
 */
export function allocate(quantity: Decimal, lotStep: Decimal, weights: Decimal[]): Decimal[] | undefined {
  if (units(quantity) % units(lotStep) !== 0n) return undefined;
  const lots = units(quantity) / units(lotStep);
  const total = weights.reduce((sum, weight) => sum + units(weight), 0n);
  const shares = weights.map((weight) => ({
    lots: (lots * units(weight)) / total,
    remainder: (lots * units(weight)) % total,
  }));

  const leftOver = Number(shares.reduce((left, share) => left - share.lots, lots));
  const byRemainder = shares.toSorted((left, right) => Number(right.remainder - left.remainder));
  for (const share of byRemainder.slice(0, leftOver)) share.lots++;
  return shares.map((share) => new Big(lotStep).times(String(share.lots)).toFixed());
}
