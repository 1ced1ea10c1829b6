import type { Violation } from '../audit/violation.ts';
import type { ThemeName } from './themes.ts';

/** The product with one of its rules taken out. Each must be caught, or the simulator's silence would mean nothing. */

export interface Mutant {
  rule: number;
  flaw: string;
  /** Under `lambdas/`. The text must stand there exactly once. */
  file: string;
  from: string;
  to: string;
  /** The worlds in which it is hunted. */
  theme: ThemeName;
  /** Only these count, so that a mutant which merely breaks the product is not taken as caught. */
  caughtAs: Violation['kind'][];
}

export const MUTANTS: Mutant[] = [
  {
    rule: 1,
    flaw: 'the effect is written first, and the key after it',
    file: 'idempotency/key-store.ts',
    from: 'write<KeyRecord>(this.#put(record), ...effects)',
    to: `write<KeyRecord>(...(effects.length ? effects : [this.#put(record)])).then((first) =>
      effects.length && first.written ? this.#context.table.write(this.#put(record)) : first)`,
    theme: 'keys',
    caughtAs: ['two answers', 'duplicate'],
  },
  {
    rule: 2,
    flaw: 'a commit is not fenced by its claim',
    file: 'idempotency/key-store.ts',
    from: 'item, if: unchanged(this.#seen) }',
    to: 'item, if: this.#seen?.owner === this.#owner ? undefined : unchanged(this.#seen) }',
    theme: 'keys',
    caughtAs: ['two answers', 'duplicate'],
  },
  {
    rule: 3,
    flaw: 'whoever meets `sending` sends, whatever its token',
    file: 'routing/send.ts',
    from: ' && operation.progress.attempt.token === attempt.token',
    to: '',
    theme: 'usual',
    caughtAs: ['duplicate'],
  },
  {
    rule: 3,
    flaw: 'a lost answer is taken for a request that never left',
    file: 'venues/caller.ts',
    from: "kind === 'unsent'\n",
    to: 'true\n',
    theme: 'losses',
    caughtAs: ['duplicate'],
  },
  {
    rule: 4,
    flaw: 'a failed lookup counts as finding nothing',
    file: 'venues/metatrader/lookup.ts',
    from: "this.#failure === undefined ? { kind: 'absent' }",
    to: "true ? { kind: 'absent' }",
    theme: 'losses',
    caughtAs: ['false outcome'],
  },
  {
    rule: 4,
    flaw: 'one empty lookup rejects, with no quiet period',
    file: 'model/transition.ts',
    from: 'if (event.startedAtMs < attempt.quietUntilMs) return undefined;',
    to: "return rejected('not_found_at_venue', { message: '' });",
    theme: 'losses',
    caughtAs: ['false outcome'],
  },
  {
    rule: 5,
    flaw: 'the sweep leaves unsettled operations alone',
    file: 'background/sweep.ts',
    from: 'each(unsettled, (operation) => rescue(context, workflows, operation))',
    to: '[]',
    theme: 'usual',
    caughtAs: ['unsettled'],
  },
  {
    rule: 6,
    flaw: 'retention starts at acceptance',
    file: 'trading/trading-command.ts',
    from: 'expiresAtMs: keyExpiresAtMs(value)',
    to: 'expiresAtMs: (value.attemptedAtMs ?? Infinity) + value.retentionMs',
    theme: 'keys',
    caughtAs: ['two answers'],
  },
  {
    rule: 7,
    flaw: 'an operation is overwritten, whatever its version',
    file: 'operations/operation-store.ts',
    from: "'absent' : { version: version - 1 }",
    to: "'absent' : undefined",
    theme: 'usual',
    caughtAs: ['duplicate', 'false outcome', 'two answers'],
  },
  {
    rule: 8,
    flaw: 'a refusal does not read the key again',
    file: 'idempotency/run-once.ts',
    from: '(await store.hasChanged()) ? RACED : plan',
    to: 'plan',
    theme: 'keys',
    caughtAs: ['two answers'],
  },
  {
    rule: 9,
    flaw: 'a writer does not know its own write',
    file: 'idempotency/key-store.ts',
    from: 'met?.owner === this.#owner &&',
    to: 'false &&',
    theme: 'keys',
    caughtAs: ['two answers'],
  },
  {
    rule: 11,
    flaw: "a lookup matches only the ref's hash",
    file: 'venues/metatrader/lookup.ts',
    from: 'this.#byRef.get(refIn(row))',
    to: 'this.searches.find(({ wanted }) => wanted.ref && refIn(row)?.startsWith(wanted.ref.slice(0, 15)))',
    theme: 'usual',
    caughtAs: ['false outcome', 'unsettled'],
  },
];
