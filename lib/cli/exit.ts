import { isSettled, OutcomeUnknownError, RefusedError, type Trade, UnavailableError } from '../client/index.ts';
import { UserError } from '../user-error.ts';

/** Scripts act on these, so none may change its meaning. */
export const EXIT = {
  done: 0,
  failed: 1,
  misused: 2,
  /** This run sent nothing. */
  refused: 3,
  /** Proven not to have happened. */
  rejected: 4,
  unknown: 5,
  /** Kept apart from `rejected`, on which a script may well send everything again. */
  partlyRejected: 6,
} as const;

/** A command line that makes no sense. */
export class Misuse extends Error {}

/** A basket that is not sent, with every reason. */
export class BasketRefused extends Error {
  readonly faults: string[];

  constructor(message: string, faults: string[] = []) {
    super(message);
    this.faults = faults;
  }
}

export function exitCodeOf(trade: Trade): number {
  if (!isSettled(trade)) return EXIT.unknown;
  if (trade.outcome === 'rejected') return EXIT.rejected;
  return 'legs' in trade && trade.legs.some(({ outcome }) => outcome === 'rejected') ? EXIT.partlyRejected : EXIT.done;
}

export interface Failure {
  exitCode: number;
  /** For scripts, as the API's own codes are. */
  code: string;
  message: string;
  details?: string[];
  key?: string | null;
}

/** No shell changes such a key. Quotes would not help another: each shell has its own, and a changed key trades again. */
const PASTES_INTACT = /^[\w.:-]+$/;

export const rerunAdvice = (condition = 'unchanged'): string =>
  `To find out, run the command again, ${condition}. That sends nothing twice.`;

/** Undefined for a bug, which deserves its stack trace. */
export function failureOf(error: unknown, command: string): Failure | undefined {
  const { message, code } = error as NodeJS.ErrnoException;
  if (error instanceof Misuse || String(code).startsWith('ERR_PARSE_ARGS')) {
    const hint = `See "orderonce ${command} --help".`;
    return { exitCode: EXIT.misused, code: 'misuse', message: `${message.replace(/\.?$/, '.')} ${hint}` };
  }
  if (error instanceof OutcomeUnknownError) {
    const { key } = error;
    // A basket's key comes from its id, and an unusual one from the command line. Any other may have been made up.
    const names = command !== 'submit' && PASTES_INTACT.test(key ?? '');
    const details = [rerunAdvice(names ? `with --key=${key}` : undefined)];
    return { exitCode: EXIT.unknown, code: 'outcome_unknown', message, details, key };
  }
  if (error instanceof RefusedError) return { exitCode: EXIT.refused, code: error.code, message };
  if (error instanceof BasketRefused)
    return { exitCode: EXIT.refused, code: 'basket_refused', message, details: error.faults };
  if (error instanceof UserError || error instanceof UnavailableError)
    return { exitCode: EXIT.failed, code: 'failed', message };
  return undefined;
}
