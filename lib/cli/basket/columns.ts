/**
 * What a column may be headed, without case, spaces or punctuation. "Price", "Amount" and "Stop" are not here on
 * purpose: each could mean two of these.
 */
const ALIASES = {
  accountId: ['account'],
  symbol: ['ticker', 'instrument'],
  side: ['action', 'direction', 'buysell'],
  quantity: ['qty', 'shares', 'lots', 'volume', 'units'],
  notional: [],
  type: ['ordertype'],
  limitPrice: ['limit', 'lmtprice'],
  stopPrice: [],
  stopLoss: ['sl'],
  takeProfit: ['tp'],
  timeInForce: ['tif'],
  expiresAt: [],
  extendedHours: [],
  stage: [],
  comment: ['comments', 'note', 'notes', 'remarks'],
} satisfies Record<string, string[]>;

export type Field = keyof typeof ALIASES;

export const FIELDS = Object.keys(ALIASES) as Field[];

/** Signs such as % and $ stay, since "Qty %" is not a quantity. */
export const squashed = (heading: string): string => heading.toLowerCase().replace(/[\s_./-]/g, '');

const FIELD_OF = new Map(
  FIELDS.flatMap((field) => [field, ...ALIASES[field]].map((name): [string, Field] => [squashed(name), field])),
);

export const fieldOf = (heading: string): Field | undefined => FIELD_OF.get(squashed(heading));

/** A spreadsheet's name for a column: A for 0, AA for 26. */
export const columnName = (index: number): string =>
  (index < 26 ? '' : columnName(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
