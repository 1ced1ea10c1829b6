import Big from 'big.js';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { allocate } from '../../lambdas/domain/allocate.ts';

const decimal = fc
  .tuple(fc.bigInt(1n, 10n ** 9n), fc.nat(9))
  .map(([digits, places]) => new Big(`${digits}e-${places}`));

test('shares are whole lots, sum exactly, and are each within one lot of their weight', async () => {
  await fc.assert(
    fc.property(
      decimal,
      fc.integer({ min: 1, max: 1_000_000 }),
      fc.array(decimal, { minLength: 1, maxLength: 40 }),
      (step, lots, weights) => {
        const quantity = step.times(lots);
        const shares = allocate(
          quantity.toFixed(),
          step.toFixed(),
          weights.map((weight) => weight.toFixed()),
        ).map((share) => new Big(share));
        const total = (values) => values.reduce((sum, value) => sum.plus(value));
        expect(total(shares).toFixed()).toBe(quantity.toFixed());
        for (const [index, share] of shares.entries()) {
          expect(share.mod(step).toFixed()).toBe('0');
          expect(
            share
              .times(total(weights))
              .minus(quantity.times(weights[index]))
              .abs()
              .lt(step.times(total(weights))),
          ).toBe(true);
        }
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test('lots left over go to the largest remainders, and a quantity that is not whole lots is not split', () => {
  expect(allocate('10', '1', ['1', '2', '4'])).toEqual(['1', '3', '6']);
  expect(allocate('0.15', '0.1', ['1'])).toBeUndefined();
});
