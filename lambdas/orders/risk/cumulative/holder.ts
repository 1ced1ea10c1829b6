import type { Account } from '../../../accounts/account.ts';
import type { Grant } from '../../../accounts/credentials/credential.ts';
import type { Limits, LimitUse } from '../../../accounts/limits.ts';

/** An account or an API key, with its limits. */
export interface Holder {
  scope: 'account' | 'key';
  /** What its use is filed under. */
  id: string;
  limits: Limits;
}

export const accountHolder = ({ id, limits = {} }: Account): Holder => ({ scope: 'account', id, limits });

/** A narrowed token shares the use of the key that it comes from. Otherwise a bot could mint itself a fresh budget. */
export const keyHolder = (credentialId: string, { ancestors, limits = {} }: Grant): Holder => ({
  scope: 'key',
  id: ancestors?.[0]?.id ?? credentialId,
  limits,
});

export const CUMULATIVE_LIMITS = ['maxPosition', 'maxOrdersPerMinute', 'maxDailyLoss'] as const;

const isCumulative = ({ limits }: Holder): boolean => CUMULATIVE_LIMITS.some((name) => limits[name] !== undefined);

/** Whose cumulative limits a key's order on this account comes under. */
export const holdersOf = (account: Account, key: Holder | undefined): Holder[] =>
  [...(key ? [key] : []), accountHolder(account)].filter(isCumulative);

/** A limit beside its use. */
export interface CumulativeUse extends LimitUse {
  name: (typeof CUMULATIVE_LIMITS)[number];
  symbol?: string;
  used: string;
  /** When the equity was read from which a daily loss is counted. */
  since?: string;
}
