import { isSameSymbol } from '../domain/terms.ts';
import type { LimitChanges } from './limits.ts';

/** An entry of a limit that is not one symbol's name would match nothing, and its owner would not find out. */

/** A broker's name with spaces has a number or an ordinary word in it, as "US 500" and "Volatility 75 Index" do. */
const WORD_OF_A_NAME = /^\(?\d|^\p{Lu}\p{Ll}/u;

/** Why `name` cannot be one symbol, if it cannot. */
export function symbolNameFault(name: string): string | undefined {
  if (/[,;|]/.test(name)) return 'must be one symbol, with no comma, semicolon or bar; give each symbol separately';
  if (/[*?]/.test(name)) return 'must be a whole symbol, as wildcards are not supported';
  if (/^['"[]|['"]$/.test(name)) return 'must have no quotes or brackets around it';
  if (/[{}]/.test(name)) return 'must be the symbol itself, and not a placeholder';
  if (/^\w{6,}\/\w{6,}$/.test(name)) return 'looks like several symbols; give each separately';
  if (!/[\p{L}\p{N}]/u.test(name)) return 'must have a letter or a digit';
  const words = name.split(/\s+/);
  return words.length === 1 || words.some((word) => WORD_OF_A_NAME.test(word))
    ? undefined
    : 'looks like several symbols; give each separately. Write one name of several words as in "Crude Oil": it matches in any letter case';
}

/** A limit on a symbol that may not be traded is a slip, which would leave the symbol that was meant with no limit. */
export function unlistedSymbolFault({ symbols, maxPosition }: NonNullable<LimitChanges>): string | undefined {
  const names = typeof maxPosition === 'string' ? [] : Object.keys(maxPosition ?? {});
  const stray = symbols && names.find((name) => !symbols.some((symbol) => isSameSymbol(symbol, name)));
  return stray ? `has a maxPosition for ${stray}, which is not among its symbols` : undefined;
}
