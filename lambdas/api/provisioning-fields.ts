import { symbolNameFault, unlistedSymbolFault } from '../accounts/symbol-names.ts';
import { MAX_SETTLE_AFTER_MS, MAX_VENUE_TIMEOUT_MS } from '../platform/timing.ts';
import {
  accountId,
  Fault,
  field,
  flag,
  integer,
  list,
  mapped,
  object,
  oneOrByName,
  optional,
  positiveDecimal,
  removable,
  satisfying,
  text,
} from './schema.ts';

/** Fields that several provisioning routes share. */

const MAX_URL_CHARACTERS = 500;

const parseUrl = (value: string): URL | Fault => {
  const url = value.length <= MAX_URL_CHARACTERS && URL.canParse(value) ? new URL(value) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return new Fault('must be a URL that starts with https://');
  // It is stored and shown in clear, so it must carry no secret.
  return url.username || url.password || url.search || url.hash
    ? new Fault('must have no login, query or fragment')
    : url;
};

const webAddress = field({ type: 'string', format: 'uri', maxLength: MAX_URL_CHARACTERS }, parseUrl);

export const hookUrl = mapped(webAddress, ({ href }) => href);
export const baseUrl = mapped(webAddress, ({ origin, pathname }) => origin + pathname.replace(/\/+$/, ''));

const SECRET = /^[!-~]{1,8192}$/;

/** It goes into a header. A MetaApi token is a JWT of some 2,000 characters. */
export const secret = field({ type: 'string', format: 'password', pattern: SECRET.source }, (raw) => {
  const value = raw.trim();
  return SECRET.test(value) ? value : new Fault('must be 1 to 8192 ASCII characters, with no spaces');
});

export const TUNING = {
  timeoutMs: optional(integer(100, MAX_VENUE_TIMEOUT_MS)),
  settleAfterMs: optional(integer(0, MAX_SETTLE_AFTER_MS)),
  requestsPerMinute: optional(integer(10, 1_000_000)),
};

export const name = text(100);

const asSet = (values: string[]): string[] => [...new Set(values)].sort();

export const accountIdSet = mapped(list(accountId, 100), asSet);
export const accountIds = optional(accountIdSet);

/** A symbol that a limit names. */
export const limitSymbol = satisfying(text(64), symbolNameFault);

const MAX_SYMBOLS = 500;

const symbols = mapped(list(limitSymbol, MAX_SYMBOLS), asSet);

const maxPosition = oneOrByName(positiveDecimal, limitSymbol, MAX_SYMBOLS);

/** Each order reads the orders of the last minutes, so the highest rate bounds that read. */
const maxOrdersPerMinute = integer(1, 1_000);

/** A key's, which are set once. */
export const limits = optional(
  satisfying(
    object({
      symbols: optional(symbols),
      maxQuantity: optional(positiveDecimal),
      maxNotional: optional(positiveDecimal),
      maxPosition: optional(maxPosition),
      maxOrdersPerMinute: optional(maxOrdersPerMinute),
      maxDailyLoss: optional(positiveDecimal),
      ownOrdersOnly: optional(flag),
    }),
    unlistedSymbolFault,
  ),
);

/** An account's, which are changed one by one. */
export const limitChanges = satisfying(
  object({
    symbols: removable(symbols),
    maxQuantity: removable(positiveDecimal),
    maxNotional: removable(positiveDecimal),
    maxPosition: removable(maxPosition),
    maxOrdersPerMinute: removable(maxOrdersPerMinute),
    maxDailyLoss: removable(positiveDecimal),
    ownOrdersOnly: removable(flag),
  }),
  unlistedSymbolFault,
);
