export const VIOLATIONS = [
  'duplicate',
  'lost',
  'wrong trade',
  'false outcome',
  'false reason',
  'two answers',
  'late',
  'exit dropped',
  'not flat',
  'guard passed',
  'unsettled',
  'missed event',
  'wrong books',
  'over limit',
  'leak',
  'bug',
] as const;

export interface Violation {
  kind: (typeof VIOLATIONS)[number];
  /** What is wrong, in words that are the same each time, so that violations can be counted by it. */
  check: string;
  detail: string;
}

export type Violations = Generator<Violation>;

export const violation = (kind: Violation['kind'], check: string, facts: unknown = ''): Violation => ({
  kind,
  check,
  detail: typeof facts === 'string' ? facts : JSON.stringify(facts),
});
