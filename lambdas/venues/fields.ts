import { isInteger, parse } from 'lossless-json';
import { compare, type Decimal, fromDouble, parseDecimal } from '../platform/decimal.ts';
import { excerpt } from '../platform/text.ts';

/** Lenient readers for the venue's JSON. A field that is missing or odd reads as absent. */

export type Row = Record<string, unknown>;

export const isRow = (value: unknown): value is Row =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A ticket too long for a double is kept as text. */
export function readJson(body: string): unknown {
  try {
    return parse(body, null, (numeral) =>
      isInteger(numeral) && !Number.isSafeInteger(Number(numeral)) ? numeral : Number(numeral),
    );
  } catch {
    return undefined;
  }
}

export const text = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? excerpt(value, 200) : undefined;

/** MetaTrader writes 0 where there is no ticket. */
export function ticket(value: unknown): string | undefined {
  const id = typeof value === 'number' ? String(value) : text(value);
  return id === '0' ? undefined : id;
}

export function integer(value: unknown): number | undefined {
  const number = typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : value;
  return Number.isSafeInteger(number) ? (number as number) : undefined;
}

/** A string is taken digit for digit, and a number as the decimal that its double stands for. */
export function signed(value: unknown): Decimal | undefined {
  const numeral = typeof value === 'number' && Number.isFinite(value) ? fromDouble(value) : value;
  const parsed = typeof numeral === 'string' ? parseDecimal(numeral) : undefined;
  return parsed && 'value' in parsed ? parsed.value : undefined;
}

export function amount(value: unknown): Decimal | undefined {
  const decimal = signed(value);
  return decimal?.startsWith('-') ? undefined : decimal;
}

export function positive(value: unknown): Decimal | undefined {
  const decimal = amount(value);
  return decimal === '0' ? undefined : decimal;
}

/** A side of the market that is empty is quoted as 0. */
export const higherPrice = (bid: unknown, ask: unknown): Decimal | undefined =>
  [bid, ask]
    .flatMap((side) => positive(side) ?? [])
    .sort(compare)
    .at(-1);
