import type { Decimal } from '../platform/decimal.ts';
import { stated } from '../platform/digest.ts';
import { type Refusal, refuse } from '../platform/refusal.ts';

/** On an account or an agent key. Sizes are for one order. */
export interface Limits {
  symbols?: string[];
  maxQuantity?: Decimal;
  maxNotional?: Decimal;
  /** The largest net position, long or short: in every symbol, or in those that it lists. */
  maxPosition?: Decimal | Record<string, Decimal>;
  maxOrdersPerMinute?: number;
  maxDailyLoss?: Decimal;
  /** A key may change and close only what it opened. */
  ownOrdersOnly?: boolean;
}

/** `null` removes a limit, or all of them. What is left out stays. */
export type LimitChanges = { [Name in keyof Limits]?: Limits[Name] | null } | null;

export function withLimitChanges(limits: Limits | undefined, changes: LimitChanges | undefined): Limits | undefined {
  if (changes === null) return undefined;
  const kept = Object.entries({ ...limits, ...stated(changes ?? {}) }).filter(([, limit]) => limit !== null);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

export type LimitScope = 'key' | 'account';

export const SCOPE_NAMES: Record<LimitScope, string> = { key: 'this key', account: 'the account' };

/** Which limit refused a request, what it is set to, and what the request would have used, if that is known. */
export interface LimitUse {
  name: keyof Limits;
  scope: LimitScope;
  value: string;
  used?: string;
}

export const limitExceeded = (limit: LimitUse, detail: string): Refusal => refuse('limit_exceeded', detail, { limit });
