import { isSettled, OutcomeUnknownError, RefusedError, type Trade, UnavailableError } from '../client/index.ts';
import { UserError } from '../user-error.ts';

/** Scripts act on these, so none may change its meaning. */
export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  /** This run sent nothing. */
  refused: 3,
  /** Proven not to have happened. */
  rejected: 4,
  unknown: 5,
  /** Distinct from `rejected`, after which a script may send the whole basket again. */
  partlyRejected: 6,
  /** From `reconcile`. Like a partly rejected basket, it needs a person, and running it again will not help. */
  unexplained: 6,
} as const;

export class UsageError extends Error {}

/** The client reports a bad argument with a `TypeError`. */
export function asUsage<T>(call: () => T): T {
  try {
    return call();
  } catch (cause) {
    throw cause instanceof TypeError ? new UsageError(cause.message, { cause }) : cause;
  }
}

export class BasketRefused extends Error {
  readonly details: string[];

  constructor(message: string, details: string[] = []) {
    super(message);
    this.details = details;
  }
}

export function exitCodeOf(result: Trade): number {
  if (!isSettled(result)) return EXIT.unknown;
  if (result.outcome === 'rejected') return EXIT.rejected;
  return 'legs' in result && result.legs.some(({ outcome }) => outcome === 'rejected')
    ? EXIT.partlyRejected
    : EXIT.done;
}

export interface Failure {
  exitCode: number;
  /** For scripts, as the API's own codes are. */
  code: string;
  message: string;
  details?: string[];
  key?: string | null;
}

/** Keys that need no quoting. Shells differ in their quoting, and a key that is changed by pasting trades again. */
const SHELL_SAFE = /^[\w.:-]+$/;

export const rerunAdvice = (condition = 'unchanged'): string =>
  `To learn the outcome, run the command again, ${condition}. Nothing will be sent twice.`;

/** Returns undefined for a bug, so that its stack trace is shown. */
export function failureOf(error: unknown, command: string): Failure | undefined {
  const { message } = error as Error;
  if (error instanceof UsageError) {
    // Usage errors quote what was typed, which may be a misplaced API key.
    const sentence = message.replace(/\book_\w+/g, 'ook_...').replace(/(?<![.)])$/, '.');
    return { exitCode: EXIT.usage, code: 'usage', message: `${sentence} See "orderonce ${command} --help".` };
  }
  if (error instanceof OutcomeUnknownError) {
    const { key } = error;
    // The key may be random, so the advice names it. A basket's key, or a key that needs quoting, is never random.
    const showsKey = command !== 'submit' && SHELL_SAFE.test(key ?? '');
    const details = [rerunAdvice(showsKey ? `with --key=${key}` : undefined)];
    return { exitCode: EXIT.unknown, code: 'outcome_unknown', message, details, key };
  }
  if (error instanceof RefusedError) return { exitCode: EXIT.refused, code: error.code, message };
  if (error instanceof BasketRefused)
    return { exitCode: EXIT.refused, code: 'basket_refused', message, details: error.details };
  if (error instanceof UserError || error instanceof UnavailableError)
    return { exitCode: EXIT.failed, code: 'failed', message };
  return undefined;
}
