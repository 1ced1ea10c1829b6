import { VIOLATIONS, type Violation } from './audit/violation.ts';
import type { Faults } from './chance.ts';
import type { Verdict } from './load/floor.ts';

type Counts = Record<string, number>;

/** What a run came to. */
export interface Tally {
  totals: Counts;
  /** By kind of operation and final outcome. */
  outcomes: Counts;
  faults: Counts;
  violations: Violation[];
}

const EXAMPLES_OF_EACH = 2;

export const emptyTally = (): Tally => ({ totals: {}, outcomes: {}, faults: {}, violations: [] });

/** `origin` goes before each violation, to say how it can be seen again. */
export function tallyOf(
  { violations, operations, intents, sends, resolved }: Verdict,
  faults: Faults,
  origin = '',
): Tally {
  const outcomes: Counts = {};
  for (const { kind, outcome } of operations) add(outcomes, { [`${kind}: ${outcome}`]: 1 });
  const orders = operations.filter(({ kind }) => kind === 'place').length;
  return {
    totals: { runs: 1, intents, operations: operations.length, orders, sends, 'resolved by hand': resolved },
    outcomes,
    faults: faults.struck,
    violations: violations.map((one) => ({ ...one, detail: origin + one.detail })),
  };
}

export function addTally(sum: Tally, more: Tally): void {
  for (const part of ['totals', 'outcomes', 'faults'] as const) add(sum[part], more[part]);
  sum.violations.push(...more.violations);
}

function add(sum: Counts, more: Counts): void {
  for (const [name, count] of Object.entries(more)) sum[name] = (sum[name] ?? 0) + count;
}

/** Prints it, and sets the exit code. */
export function report({ totals, outcomes, faults, violations }: Tally, json = false): void {
  process.exitCode = violations.length > 0 ? 1 : 0;
  const byKind = Object.fromEntries(
    VIOLATIONS.map((kind) => [kind, violations.filter((one) => one.kind === kind).length]),
  );
  const tables = { 'Faults injected': faults, Outcomes: outcomes, Totals: totals, Violations: byKind };
  if (json) console.log(JSON.stringify({ totals, outcomes, faults, violations }));
  else {
    for (const [title, counts] of Object.entries(tables)) {
      console.log(`\n${title}`);
      for (const [name, count] of Object.entries(counts).sort())
        console.log(`${count.toLocaleString('en').padStart(12)}  ${name}`);
    }
  }
  for (const [name, alike] of Map.groupBy(violations, ({ kind, check }) => `${kind.toUpperCase()}: ${check}`)) {
    console.error(`\n${name} (${alike.length})`);
    for (const { detail } of alike.slice(0, EXAMPLES_OF_EACH)) console.error(`  ${detail}`);
  }
}
