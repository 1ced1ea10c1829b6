import type { Instruction } from '../../domain/instruction.ts';

export type CodeClass = 'applied' | 'provisional' | 'partial' | 'no_change' | 'never_sent' | 'rejected' | 'unknown';

const span = (first: number, last: number): number[] => Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** MetaQuotes does not class its return codes; this is our reading of them. MT5 first, then MT4, then MetaApi's own. */
const CLASSES: [CodeClass, number[]][] = [
  ['applied', [10009, 0]],
  ['provisional', [10008]],
  ['partial', [10010]],
  ['no_change', [10025]],
  ['never_sent', [-10]],
  ['rejected', [10004, 10006, 10007, ...span(10013, 10022), 10024, 10026, 10027, 10029, 10030]],
  ['rejected', [...span(10032, 10035), 10038, ...span(10040, 10046)]],
  ['rejected', [3, 4, 5, 7, 8, 9, 64, 65, ...span(129, 138), 140, 141, 144, 145, ...span(147, 150)]],
  ['rejected', [-9, -8, -6, -5, -4, 4753, 4754]],
];

const CLASS_OF = new Map(CLASSES.flatMap(([name, codes]) => codes.map((code) => [code, name] as const)));

export const POSITION_CLOSED = 10036;
const MT4_NO_RESULT = 1;
/** The terminal's own refusal of a request that names an order or a position which it does not have. */
const MT4_INVALID_TICKET = 4108;

/** A code that is not listed proves nothing, and nor does "no changes" of a new order. */
export function classOf(code: number | undefined, action: Instruction['kind']): CodeClass {
  if ((code === POSITION_CLOSED && action === 'close') || (code === MT4_NO_RESULT && action === 'amend'))
    return 'no_change';
  if (code === MT4_INVALID_TICKET && action !== 'place') return 'rejected';
  const listed = (code === undefined ? undefined : CLASS_OF.get(code)) ?? 'unknown';
  return listed === 'no_change' && action === 'place' ? 'unknown' : listed;
}

/** Refusals that can mean that there is no such position: "invalid request", "not found" and "invalid ticket". */
export const MAY_BE_MISSING: readonly unknown[] = [10013, 4753, 3, MT4_INVALID_TICKET];

/** Refusals whose cause passes: a requote or no quote, a closed market, a busy server, a frozen order. */
export const TEMPORARY: readonly unknown[] = [
  ...[10004, 10018, 10020, 10021, 10024, 10029],
  ...[4, 8, 132, 135, 136, 137, 138, 141, 145],
];
