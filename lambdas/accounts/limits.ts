import { compare, type Decimal } from '../core/decimal.ts';
import type { Terms } from '../model/terms.ts';

/** On an account or an agent key. Sizes are for one order. */
export interface Limits {
  symbols?: string[];
  maxQuantity?: Decimal;
  maxNotional?: Decimal;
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
