import { ORDER_TYPES, SIDES, TIMES_IN_FORCE } from '../../../lambdas/domain/terms.ts';
import { type Field, squashed } from './columns.ts';
import { type NumberStyle, type Reading, readNumber } from './numbers.ts';

/** Readers undo what a spreadsheet does to numbers and words, so that saving the file again changes no row's identity. */

export interface Style extends NumberStyle {
  keepCase: boolean;
}

type Reader = (text: string, style: Style) => Reading<string | number | boolean | undefined>;

export const NUMERIC = ['quantity', 'notional', 'limitPrice', 'stopPrice', 'stopLoss', 'takeProfit'] as const;

const oneOf =
  (options: readonly string[]): Reader =>
  (text) => {
    const value = options.find((option) => squashed(option) === squashed(text));
    return value ? { value } : { fault: `is not one of ${options.join(', ')}` };
  };

/** Venues mind case. "eurusd" can only be EURUSD, but "xauusd.r" and "Gold" each have two likely spellings. */
function readSymbol(text: string, { keepCase }: Style): Reading<string> {
  if (keepCase || /^[^a-z]*$|^[^a-z]{2}/.test(text)) return { value: text };
  if (/^[a-z\d/]+$/.test(text)) return { value: text.toUpperCase() };
  return { fault: "may not be in the venue's own case; write it as the venue does, and if it is, give --keep-case" };
}

function readFlag(text: string): Reading<true | undefined> {
  if (/^(true|yes|y|1)$/i.test(text)) return { value: true };
  return /^(false|no|n|0)$/i.test(text) ? { value: undefined } : { fault: 'is not true or false' };
}

export const READERS: Record<Field, Reader> = {
  ...(Object.fromEntries(NUMERIC.map((field) => [field, readNumber])) as Record<
    (typeof NUMERIC)[number],
    typeof readNumber
  >),
  accountId: (text) => ({ value: text.toLowerCase() }),
  symbol: readSymbol,
  side: oneOf(SIDES),
  type: oneOf(ORDER_TYPES),
  timeInForce: oneOf(TIMES_IN_FORCE),
  // The API takes only a time with a zone, so 01/02/2027 is refused there and never guessed at.
  expiresAt: (text) => ({ value: text.toUpperCase() }),
  extendedHours: readFlag,
  stage: (text) =>
    /^\d{1,3}([.,]0{1,2})?$/.test(text) ? { value: Number.parseInt(text, 10) } : { fault: 'is not a whole number' },
  comment: (text) => ({ value: text.replace(/\s+/g, ' ') }),
};
