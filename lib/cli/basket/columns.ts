import { ORDER_FIELDS, type OrderField } from '../order-fields.ts';
import { type NumberStyle, type Parsed, readNumber } from './numbers.ts';

export type Field = keyof typeof ORDER_FIELDS | 'accountId' | 'stage' | 'comment';

type Format = OrderField['format'] | 'account' | 'stage';

export const COLUMNS: Record<Field, { format: Format; aliases?: string[] }> = {
  accountId: { format: 'account', aliases: ['account'] },
  ...ORDER_FIELDS,
  stage: { format: 'stage' },
  comment: { format: 'text', aliases: ['comments', 'note', 'notes', 'remarks'] },
};

export const FIELDS = Object.keys(COLUMNS) as Field[];

/** Drops case, spaces and punctuation. Signs such as % and $ stay, since "Qty %" is not a quantity. */
export const normalised = (heading: string): string => heading.toLowerCase().replace(/[\s_./-]/g, '');

const FIELD_OF = new Map(
  FIELDS.flatMap((field) =>
    [field, ...(COLUMNS[field].aliases ?? [])].map((name): [string, Field] => [normalised(name), field]),
  ),
);

export const fieldOf = (heading: string): Field | undefined => FIELD_OF.get(normalised(heading));

/** A spreadsheet's name for a column: A for 0, AA for 26. */
export const columnName = (index: number): string =>
  (index < 26 ? '' : columnName(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));

export interface Style extends NumberStyle {
  keepCase?: boolean;
}

type Reader = (text: string, style: Style) => Parsed<unknown>;

/** Normalises the cell, so that a row keeps its identity when a spreadsheet reformats its numbers and words. */
export function readCell(field: Field, text: string, style: Style): Parsed<unknown> {
  const { format } = COLUMNS[field];
  if (typeof format === 'string') return READERS[format](text, style);
  const value = format.find((word) => normalised(word) === normalised(text));
  return value ? { value } : { error: `is not one of ${format.join(', ')}` };
}

/** Symbols are case-sensitive. "eurusd" can only be EURUSD, but "xauusd.r" and "Gold" each have two likely spellings. */
function readSymbol(text: string, { keepCase }: Style): Parsed<string> {
  if (keepCase || /^[^a-z]*$|^[^a-z]{2}/.test(text)) return { value: text };
  if (/^[a-z\d/]+$/.test(text)) return { value: text.toUpperCase() };
  return { error: 'may be in the wrong case; write it as the venue does, or give --keep-case to send it as it is' };
}

function readBoolean(text: string): Parsed<true | undefined> {
  if (/^(true|yes|y|1)$/i.test(text)) return { value: true };
  return /^(false|no|n|0)$/i.test(text) ? { value: undefined } : { error: 'is not true or false' };
}

const READERS: Record<Extract<Format, string>, Reader> = {
  decimal: readNumber,
  account: (text) => ({ value: text.toLowerCase() }),
  symbol: readSymbol,
  // The API takes only a time with a zone, so 01/02/2027 is refused there and never guessed at.
  time: (text) => ({ value: text.toUpperCase() }),
  boolean: readBoolean,
  stage: (text) =>
    /^\d{1,3}([.,]0{1,2})?$/.test(text) ? { value: Number.parseInt(text, 10) } : { error: 'is not a whole number' },
  text: (text) => ({ value: text.replace(/\s+/g, ' ') }),
};
