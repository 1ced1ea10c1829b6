export type DecimalMark = 'point' | 'comma';

/** A cell's value, or why the cell cannot be read. */
export type Parsed<T> = { value: T } | { error: string };

/** Thousands are groups of three digits, with the same separator throughout and no leading zero. */
const grammar = (mark: string, thousands: string): RegExp =>
  new RegExp(
    `^\\+?(?=.*\\d)(?<whole>\\d*|[1-9]\\d{0,2}([${thousands}'’ \\u00a0\\u202f])\\d{3}(?:\\2\\d{3})*)(?:[${mark}](?<fraction>\\d+))?$`,
  );

const GRAMMARS: Record<DecimalMark, RegExp> = { point: grammar('.', ','), comma: grammar(',', '.') };

/** Returns the canonical decimal string that the API would return. The number never passes through a float. */
function parseWith(mark: DecimalMark, text: string): string | undefined {
  const { whole, fraction = '' } = GRAMMARS[mark].exec(text)?.groups ?? {};
  if (whole === undefined) return undefined;
  return `${BigInt(whole.replace(/\D/g, ''))}.${fraction}`.replace(/\.?0*$/, '');
}

/**
 * Whether these numbers show that a point is the decimal mark, so that a price of 1.085 needs no option. A number
 * such as 1,000 is never inferred, because people type it by hand into sheets of any locale.
 */
export function provesPoint(texts: string[]): boolean {
  const needs = (mark: DecimalMark, other: DecimalMark): boolean =>
    texts.some((text) => parseWith(mark, text) !== undefined && parseWith(other, text) === undefined);
  return needs('point', 'comma') && !needs('comma', 'point');
}

export interface NumberStyle {
  /** From `--decimal`. */
  decimal?: DecimalMark;
  pointIsProven: boolean;
}

export function readNumber(text: string, { decimal, pointIsProven }: NumberStyle): Parsed<string> {
  const [point, comma] = [parseWith('point', text), parseWith('comma', text)];
  const value = decimal ? parseWith(decimal, text) : (point ?? comma);
  if (value === undefined) {
    const example = decimal === 'comma' ? '1250,5' : '1250.5';
    return { error: `is not a plain positive number such as ${example}` };
  }
  const isMarkKnown = decimal || (pointIsProven && !text.includes(','));
  if (point && comma && point !== comma && !isMarkKnown)
    return { error: `is ${point} with --decimal point, and ${comma} with --decimal comma; give one of those options` };
  return value === '0' ? { error: 'is zero' } : { value };
}
