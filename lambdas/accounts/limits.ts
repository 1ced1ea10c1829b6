import { compare, type Decimal } from '../core/decimal.ts';
import { stated } from '../core/stated.ts';
import type { Terms } from '../model/terms.ts';

/** On an account or an agent key. Sizes are for one order. */
export interface Limits {
  symbols?: string[];
  maxQuantity?: Decimal;
  maxNotional?: Decimal;
}

/** `null` removes a limit, or all of them. What is left out stays. */
export type LimitChanges = { [Name in keyof Limits]?: Limits[Name] | null } | null;

export function withLimitChanges(limits: Limits | undefined, changes: LimitChanges | undefined): Limits | undefined {
  if (changes === null) return undefined;
  const kept = Object.entries({ ...limits, ...stated(changes ?? {}) }).filter(([, limit]) => limit !== null);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Why an order is beyond these limits, if it is. Its symbol may go by several `names`. */
export function breach(
  { symbols, maxQuantity, maxNotional }: Limits,
  names: string[],
  { quantity, notional }: Partial<Terms>,
): string | undefined {
  if (symbols && !names.some((name) => symbols.includes(name))) return `${names[0]} is not among the symbols`;
  const [field, size, most] = notional ? ['notional', notional, maxNotional] : ['quantity', quantity, maxQuantity];
  if (size === undefined || (maxQuantity ?? maxNotional) === undefined) return undefined;
  // With no price to convert by, an order in the other unit could be of any size.
  if (most === undefined) return `an order by ${field} cannot be held to the size`;
  return compare(size, most) > 0 ? `the ${field} is above the ${most}` : undefined;
}
