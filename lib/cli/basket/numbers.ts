export type DecimalMark = 'point' | 'comma';

/** What a cell says, or why that cannot be told. */
export type Reading<T> = { value: T } | { fault: string };

/** Thousands come in threes, parted alike, and never after a leading zero. */
const grammar = (mark: string, thousands: string): RegExp =>
  new RegExp(
    `^\\+?(?=.*\\d)(?<whole>\\d*|[1-9]\\d{0,2}([${thousands}'’ \\u00a0\\u202f])\\d{3}(?:\\2\\d{3})*)(?:[${mark}](?<fraction>\\d+))?$`,
  );

const GRAMMARS: Record<DecimalMark, RegExp> = { point: grammar('.', ','), comma: grammar(',', '.') };

/** In one spelling, as the API gives it back. It is never a float. */
function under(mark: DecimalMark, text: string): string | undefined {
  const { whole, fraction = '' } = GRAMMARS[mark].exec(text)?.groups ?? {};
  if (whole === undefined) return undefined;
  return `${BigInt(whole.replace(/\D/g, ''))}.${fraction}`.replace(/\.?0*$/, '');
}

/**
 * Whether these numbers show that a point is the decimal mark, so that a price of 1.085 needs no option. Nothing is
 * ever taken to show what 1,000 is: people type that by hand into any sheet.
 */
export function provesPoint(texts: string[]): boolean {
  const needs = (mark: DecimalMark, other: DecimalMark): boolean =>
    texts.some((text) => under(mark, text) !== undefined && under(other, text) === undefined);
  return needs('point', 'comma') && !needs('comma', 'point');
}

export interface NumberStyle {
  /** The user's word for it. */
  decimal?: DecimalMark;
  pointIsProven: boolean;
}

export function readNumber(text: string, { decimal, pointIsProven }: NumberStyle): Reading<string> {
  const [point, comma] = [under('point', text), under('comma', text)];
  const value = decimal ? under(decimal, text) : (point ?? comma);
  if (value === undefined) {
    const example = decimal === 'comma' ? '1250,5' : '1250.5';
    return { fault: `is not a plain positive number such as ${example}` };
  }
  const isSettled = decimal || (pointIsProven && !text.includes(','));
  if (point && comma && point !== comma && !isSettled)
    return { fault: `is ${point} with --decimal point, and ${comma} with --decimal comma; give one` };
  return value === '0' ? { fault: 'is zero' } : { value };
}
