import Big from 'big.js';
import { mayTrade } from '../../accounts/allowed-symbols.ts';
import { venueOf } from '../../accounts/connection.ts';
import { type LimitScope, type Limits, limitExceeded, SCOPE_NAMES } from '../../accounts/limits.ts';
import { nativeEffectOf } from '../../domain/amendment-effect.ts';
import type { Instruction } from '../../domain/instruction.ts';
import type { Terms } from '../../domain/terms.ts';
import type { Quote } from '../../domain/venue.ts';
import { compare, type Decimal } from '../../platform/decimal.ts';
import type { Refusal } from '../../platform/refusal.ts';
import type { Job } from '../send/job.ts';
import { quoteOf } from './quotes.ts';

/** The limits that judge one order by itself: `symbols`, `maxQuantity` and `maxNotional`. */

/** A new order, or an order as an amendment would leave it. */
export interface ProposedOrder {
  terms: Partial<Terms>;
  venueSymbol?: string;
  /** Its price is a distance from another, which only the venue works out. */
  hasRelativePrice?: boolean;
  /** It was accepted earlier, and is about to be sent. */
  isQueued?: boolean;
  /** Its caller cannot wait for the venue, so what needs a quote is judged only when it is about to be sent. */
  skipsQuote?: boolean;
}

/** `terms` are those that the instruction would leave its order with. A replacement inherits no relative price. */
export function proposedOrder(
  { context, account }: Job,
  instruction: Instruction,
  terms: Partial<Terms>,
): ProposedOrder {
  const { venueSymbol, replaces } = instruction.kind === 'place' ? instruction : {};
  const hasRelativePrice =
    instruction.native && !replaces && nativeEffectOf(venueOf(context, account), instruction).price;
  return { terms, venueSymbol, hasRelativePrice };
}

/** `limit_exceeded` is final. Any other refusal says that the venue's quote could not be read just now. */
export async function refuseBeyondLimits(
  job: Job,
  keyLimits: Limits | undefined,
  order: ProposedOrder,
): Promise<Refusal | undefined> {
  const { context, account } = job;
  const scopes: [LimitScope, Limits][] = [
    ['key', keyLimits ?? {}],
    ['account', account.limits ?? {}],
  ];
  const { symbol } = order.terms;
  for (const [scope, { symbols }] of scopes) {
    if (!symbols || (await mayTrade(context, account, symbols, symbol, order.venueSymbol))) continue;
    const detail = `${symbol} is not among the symbols that ${SCOPE_NAMES[scope]} allows.`;
    return limitExceeded({ name: 'symbols', scope, value: symbols.join(', '), used: symbol }, detail);
  }

  // The size that the order states is judged first, as that needs no quote.
  for (const name of order.terms.notional ? SIZE_LIMITS.toReversed() : SIZE_LIMITS) {
    const set = scopes.flatMap(([scope, { [name]: value }]) => (value ? [{ name, scope, value }] : []));
    const [limit] = set.sort((left, right) => compare(left.value, right.value));
    const refusal = limit && (await refuseOversize(job, order, limit));
    if (refusal) return refusal;
  }
  return undefined;
}

const SIZE_LIMITS = ['maxQuantity', 'maxNotional'] as const;

interface SizeLimit {
  name: (typeof SIZE_LIMITS)[number];
  scope: LimitScope;
  value: Decimal;
}

/** `unknown` says why the size cannot be worked out. Undefined if that is left until later. */
type Size = Decimal | { unknown: string } | Refusal | undefined;

async function refuseOversize(job: Job, order: ProposedOrder, limit: SizeLimit): Promise<Refusal | undefined> {
  const { name, scope, value } = limit;
  const size = await (name === 'maxQuantity' ? quantityOf : notionalOf)(job, order);
  if (size === undefined) return undefined;
  const named = `the ${name} of ${value} that ${SCOPE_NAMES[scope]} allows`;
  if (typeof size === 'string') {
    const detail = `The order's ${name === 'maxQuantity' ? 'quantity' : 'value'} of ${size} is above ${named}.`;
    return compare(size, value) > 0 ? limitExceeded({ ...limit, used: size }, detail) : undefined;
  }
  const unchecked = `The order cannot be checked against ${named}.`;
  return 'unknown' in size
    ? limitExceeded(limit, `${unchecked} ${size.unknown}`)
    : { ...size, detail: `${unchecked} ${size.detail}` };
}

const NO_SIZE = { unknown: 'The venue does not show its size.' };

/** An order by `notional` is for as much as that buys at the venue's quote. */
async function quantityOf(job: Job, order: ProposedOrder): Promise<Size> {
  const { quantity, notional } = order.terms;
  if (!notional) return quantity ?? NO_SIZE;
  return byQuote(job, order, ({ price, contractSize }) =>
    new Big(notional).div(price).div(contractSize).round(9, Big.roundUp),
  );
}

/** In the account's currency. */
async function notionalOf(job: Job, order: ProposedOrder): Promise<Size> {
  const { symbol = '', side, quantity, notional, limitPrice, stopPrice } = order.terms;
  const venue = venueOf(job.context, job.account);
  const fixedSize = venue.fixedContractSize?.(order.venueSymbol ?? symbol);
  if (notional && (fixedSize || !venue.quote)) return notional;
  if (notional) return byQuote(job, order, ({ exchangeRate }) => new Big(notional).times(exchangeRate));
  if (!quantity) return NO_SIZE;
  if (order.hasRelativePrice) return { unknown: 'Its price is relative; give an absolute price.' };

  // Only a buy's limit caps what it trades at. A sell with a limit far below the market fills at the market.
  const cap = side === 'buy' ? limitPrice : undefined;
  if (cap && fixedSize) return new Big(quantity).times(cap).times(fixedSize).toFixed();
  return byQuote(job, order, ({ price: quoted, contractSize, exchangeRate }) => {
    const price = cap ?? [quoted, limitPrice ?? quoted, stopPrice ?? quoted].sort(compare).at(-1) ?? quoted;
    return new Big(quantity).times(price).times(contractSize).times(exchangeRate).round(VALUE_DECIMALS);
  });
}

/** Enough for an account that is kept in bitcoin. */
const VALUE_DECIMALS = 8;

async function byQuote(job: Job, order: ProposedOrder, work: (quote: Quote) => Big): Promise<Size> {
  const { terms, venueSymbol } = order;
  const symbol = venueSymbol ?? terms.symbol;
  const venue = venueOf(job.context, job.account);
  if (!venue.quote) return { unknown: "This account's venue gives no quotes." };
  if (order.skipsQuote) return undefined;
  // An order that turns out to be a stop-loss goes without a quote, so it must not wait long for one.
  const optional = venue.stopLossIsOrder && terms.stopPrice !== undefined;
  const quote = symbol === undefined ? undefined : await quoteOf({ ...job, optional }, symbol, order);
  if (!quote) return { unknown: `The venue has no quote for ${symbol ?? 'its symbol'}.` };
  return 'code' in quote ? quote : work(quote).toFixed();
}
