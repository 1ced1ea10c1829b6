import type { Mutant } from './mutant.ts';

/** The guards on one order or one key: `maxNotional`, `ownOrdersOnly` and expiry. */
export const GUARD_MUTANTS: Mutant[] = [
  {
    rule: 'limits',
    flaw: 'maxNotional leaves out the contract size',
    file: 'orders/risk/order-limits.ts',
    from: '.times(price).times(contractSize)',
    to: '.times(price)',
    theme: 'restrictions',
    caughtBy: /request went despite limit_exceeded/,
  },
  {
    rule: 'limits',
    flaw: "ownOrdersOnly lets a key change another's order",
    file: 'orders/risk/own-orders.ts',
    from: "return reading.value ? undefined : notOwn(owner, 'It did not place this order.');",
    to: 'return undefined;',
    theme: 'owners',
    caughtBy: /changed an order that it did not place/,
  },
  {
    rule: 'limits',
    flaw: 'ownOrdersOnly lets a key close all of a shared position',
    file: 'orders/risk/own-orders.ts',
    from: 'least(stake.share, command.quantity)',
    to: 'command.quantity',
    theme: 'owners',
    caughtBy: /closed more than it had opened/,
  },
  {
    rule: 'limits',
    flaw: "a key's expiry is not read again",
    file: 'orders/risk/recheck.ts',
    from: '  if (rules.expired) return EXPIRED;',
    to: '',
    theme: 'restrictions',
    caughtBy: /queued request went despite key_expired/,
  },
];
