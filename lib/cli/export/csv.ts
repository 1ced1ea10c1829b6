import { stringify } from 'csv-stringify/sync';
import { withoutUnprintable } from '../../../lambdas/platform/text.ts';
import type { AccountExecution } from '../../client/index.ts';

export type DecimalMark = 'point' | 'comma';
type Format = 'text' | 'number' | 'time';

/** Every field of an execution, under the API's name for it. */
const COLUMNS: Record<keyof AccountExecution, Format> = {
  time: 'time',
  accountId: 'text',
  symbol: 'text',
  side: 'text',
  quantity: 'number',
  price: 'number',
  commission: 'number',
  swap: 'number',
  profit: 'number',
  cause: 'text',
  orderId: 'text',
  operationId: 'text',
  clientOrderId: 'text',
  venueOrderId: 'text',
  positionId: 'text',
  id: 'text',
  version: 'number',
};
const FIELDS = Object.keys(COLUMNS) as (keyof AccountExecution)[];

/** Covers formulas, signs and currencies, and the apostrophe itself, so that the mark can be removed without doubt. */
const STARTS_WITH_SYMBOL = /^[^\p{L}\p{N}]/u;
/** The only letters in what a spreadsheet converts, as in 1E5, MAR1, 2 PM and 2027-01-04T14:30Z. */
const LETTERS_IN_VALUES = /(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m|[etz]/gi;

const looksLikeValue = (text: string): boolean =>
  /^(true|false)$/i.test(text) || (/\d/.test(text) && !/\p{L}/u.test(text.replace(LETTERS_IN_VALUES, '')));

/** Quoting does not stop a spreadsheet from running `=A1`, rounding a long ticket or dropping zeros. An apostrophe does. */
const asText = (text: string): string => (STARTS_WITH_SYMBOL.test(text) || looksLikeValue(text) ? `'${text}` : text);

function cellOf(value: string, format: Format, decimal: DecimalMark): string {
  if (format === 'text') return asText(withoutUnprintable(value));
  return format === 'number' && decimal === 'comma' ? value.replace('.', ',') : value;
}

export function* csvLines(executions: AccountExecution[], decimal: DecimalMark): Generator<string> {
  // A spreadsheet may be set to split at a semicolon as well as at a comma.
  const options = { delimiter: decimal === 'comma' ? ';' : ',', quoted_match: /;/ };
  // Excel needs a byte order mark to read UTF-8, but the mark trips up simpler readers, so plain ASCII gets none.
  const bom = executions.some((execution) => /[^ -~]/.test(Object.values(execution).join('')));
  yield stringify([FIELDS], { ...options, bom });
  for (const execution of executions)
    yield stringify([FIELDS.map((field) => cellOf(String(execution[field] ?? ''), COLUMNS[field], decimal))], options);
}
