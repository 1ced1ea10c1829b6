import type { Mutant } from './mutant.ts';

const FOLDER = 'orders/risk/cumulative';

const MUTANTS: Omit<Mutant, 'rule' | 'theme'>[] = [
  {
    flaw: 'maxPosition is checked on a read, and nothing is reserved',
    file: `${FOLDER}/reservations.ts`,
    from: 'room === undefined ? undefined : total + inUnits(room, Big.roundDown)',
    to: 'undefined',
    caughtBy: /place passed maxPosition/,
  },
  {
    flaw: 'maxPosition leaves out an order that is unknown',
    file: 'domain/commitment.ts',
    from: " || progress.state === 'unknown'",
    to: '',
    caughtBy: /place passed maxPosition/,
  },
  {
    flaw: 'maxPosition leaves out an order that rests',
    file: 'domain/commitment.ts',
    from: 'isResting(report) || isInDoubt',
    to: 'isInDoubt',
    caughtBy: /place passed maxPosition/,
  },
  {
    flaw: "maxPosition trusts the broker's list to show a recent fill",
    file: 'domain/exposure.ts',
    from: 'greatest(shown, caughtUp)',
    to: 'shown',
    caughtBy: /place passed maxPosition/,
  },
  {
    flaw: 'maxPosition does not hold for an amendment',
    file: `${FOLDER}/demand.ts`,
    from: 'raisesQuantity: growth > 0',
    to: 'raisesQuantity: false',
    caughtBy: /amend passed maxPosition/,
  },
  {
    flaw: 'maxPosition goes on counting an order that has ended',
    file: 'domain/commitment.ts',
    from: 'open: mayFill ?',
    to: 'open: true ?',
    also: { file: 'domain/commitment.ts', from: 'return isOpen(operation) ||', to: 'return true ||' },
    caughtBy: /maxPosition stays reserved/,
  },
  {
    flaw: 'maxOrdersPerMinute is checked on a read, and nothing is reserved',
    file: `${FOLDER}/judge.ts`,
    from: 'isExempt ? undefined : String(room)',
    to: 'undefined',
    caughtBy: /orders passed maxOrdersPerMinute/,
  },
  {
    flaw: 'no cumulative limit is checked when a queued order is about to go',
    file: `${FOLDER}/on-send.ts`,
    from: 'if (!demand) return ready;',
    to: 'return ready;',
    caughtBy: /passed max/,
  },
  {
    flaw: 'maxOrdersPerMinute never frees a slot',
    file: `${FOLDER}/order-rate.ts`,
    from: 'const SLOT_MS = MINUTE_MS +',
    to: 'const SLOT_MS = 60 * MINUTE_MS +',
    caughtBy: /maxOrdersPerMinute stays reserved/,
  },
  {
    flaw: 'maxDailyLoss is counted from the latest reading',
    file: `${FOLDER}/daily-loss.ts`,
    from: 'if (stored && dayOf(stored.atMs) >= dayOf(atMs)) return stored;',
    to: '',
    caughtBy: /passed maxDailyLoss/,
  },
  {
    flaw: 'maxPosition lets an order go when the broker cannot be read',
    file: `${FOLDER}/judge.ts`,
    from: "return unevaluated(holder, 'maxPosition', usage.positions as Refusal);",
    to: 'return undefined;',
    caughtBy: /place passed maxPosition/,
  },
];

/** The guards of the cumulative limits. */
export const CUMULATIVE_MUTANTS: Mutant[] = MUTANTS.map((mutant) => ({ ...mutant, rule: 'limits', theme: 'runaways' }));
