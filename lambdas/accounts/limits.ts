import type { Context } from '../domain/context.ts';
import type { Terms } from '../domain/terms.ts';
import { compare, type Decimal } from '../platform/decimal.ts';
import { stated } from '../platform/digest.ts';
import type { Account } from './account.ts';
import { mayTrade } from './allowed-symbols.ts';

/** On an account or an agent key. Sizes are for one order. */
export interface Limits {
  symbols?: string[];
  maxQuantity?: Decimal;
  maxNotional?: Decimal;
  /** The largest net position, long or short: in every symbol, or in those that it lists. */
  maxPosition?: Decimal | Record<string, Decimal>;
  maxOrdersPerMinute?: number;
  maxDailyLoss?: Decimal;
}

/** `null` removes a limit, or all of them. What is left out stays. */
export type LimitChanges = { [Name in keyof Limits]?: Limits[Name] | null } | null;

export function withLimitChanges(limits: Limits | undefined, changes: LimitChanges | undefined): Limits | undefined {
  if (changes === null) return undefined;
  const kept = Object.entries({ ...limits, ...stated(changes ?? {}) }).filter(([, limit]) => limit !== null);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Why an order is beyond its key's limits or its account's, if it is. */
export async function limitFault(
  context: Context,
  account: Account,
  keyLimits: Limits | undefined,
  terms: Partial<Terms>,
  venueSymbol?: string,
): Promise<string | undefined> {
  for (const [whose, limits = {}] of [
    ['this key', keyLimits],
    ['the account', account.limits],
  ] as const) {
    const listed = await mayTrade(context, account, limits.symbols, terms.symbol, venueSymbol);
    const fault = listed ? oversize(limits, terms) : `${terms.symbol} is not among the symbols`;
    if (fault) return `${fault} that ${whose} allows`;
  }
  return undefined;
}

function oversize({ maxQuantity, maxNotional }: Limits, { quantity, notional }: Partial<Terms>): string | undefined {
  if ((maxQuantity ?? maxNotional) === undefined) return undefined;
  const [field, size, most] = notional ? ['notional', notional, maxNotional] : ['quantity', quantity, maxQuantity];
  if (size === undefined) return 'an order of unknown size cannot be held to the size';
  // With no price to convert by, an order in the other unit could be of any size.
  if (most === undefined) return `an order by ${field} cannot be held to the size`;
  return compare(size, most) > 0 ? `the ${field} is above the ${most}` : undefined;
}
