import { type Priority, pollsPerMinute } from '../../accounts/budget.ts';
import { venueOf } from '../../accounts/connection.ts';
import type { Context } from '../../domain/context.ts';
import type { Quote } from '../../domain/venue.ts';
import { layout, TTL_ATTRIBUTE } from '../../platform/layout.ts';
import type { Refusal } from '../../platform/refusal.ts';
import type { Table } from '../../platform/table.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../platform/timing.ts';
import { type Job, lookUntilMs } from '../send/job.ts';
import { type MeteredJob, metered } from '../send/meter.ts';
import { type Snapshot, unreadable } from '../send/snapshots.ts';

/** The quotes by which orders are valued. */

/** While the budget is short, a quote this old will do. */
const MAX_AGE_MS = MINUTE_MS;
const CONTRACT_MAX_AGE_MS = HOUR_MS;
/** Every read reserves its place in one item, so more of them at once would only lose races. */
const READS_AT_ONCE = 4;
/** The symbol's contract, and its price. */
const READS_PER_QUOTE = 2;

/** Stored format. */
interface StoredQuote extends Snapshot<Quote> {
  contractReadAtMs: number;
}

/** Undefined if the venue has no price for the symbol. A refusal if the venue could not be asked just now. */
export type QuoteResult = Quote | undefined | Refusal;

/** The reads that one invocation has under way, by account and symbol. */
const underWay = new WeakMap<Context, Map<string, Map<string, Promise<QuoteResult>>>>();

/** The legs of a batch ask all at once. Those in one symbol share a read, and the rest take turns. */
export function quoteOf(job: Job, symbol: string, { isQueued = false }): Promise<QuoteResult> {
  const accounts = underWay.get(job.context) ?? new Map<string, Map<string, Promise<QuoteResult>>>();
  const reads = accounts.get(job.account.id) ?? new Map<string, Promise<QuoteResult>>();
  underWay.set(job.context, accounts.set(job.account.id, reads));
  const reading =
    reads.get(symbol) ??
    Promise.allSettled([[...reads.values()].at(-READS_AT_ONCE)])
      .then(() => (isQueued ? readWithinBudget : recallOrRead)(job, symbol))
      .finally(() => reads.delete(symbol));
  reads.set(symbol, reading);
  return reading;
}

/** A symbol is read no more often than the watcher may poll, however many orders there are in it. */
const reuseMs = ({ context, account }: Job): number => MINUTE_MS / pollsPerMinute(context, account);

function unlessOlder({ context }: Job, stored: StoredQuote | undefined, maxAgeMs: number): Quote | undefined {
  return stored && context.clock.nowMs() - stored.checkedAtMs < maxAgeMs ? stored.value : undefined;
}

/** The last read that this function instance made outside the budget, by account. */
const lastDirect = new WeakMap<Table, Map<string, DirectRead>>();

interface DirectRead {
  symbol: string;
  askedAtMs: number;
  quote?: StoredQuote;
}

/**
 * A single order that goes at once reserves nothing in the account's budget, and nor does its quote, so that the order
 * takes no further DynamoDB call. An instance reads one quote every few seconds in that way, and any others within the budget.
 */
async function recallOrRead(job: Job, symbol: string): Promise<QuoteResult> {
  const { context, account } = job;
  const byAccount = lastDirect.get(context.table) ?? new Map<string, DirectRead>();
  const [last, askedAtMs] = [byAccount.get(account.id), context.clock.nowMs()];
  const remembered = last?.symbol === symbol ? last.quote : undefined;
  if (last && askedAtMs - last.askedAtMs < reuseMs(job))
    return unlessOlder(job, remembered, reuseMs(job)) ?? readWithinBudget(job, symbol);

  lastDirect.set(context.table, byAccount.set(account.id, { symbol, askedAtMs }));
  const quote = await read(metered(job, 'order', READS_PER_QUOTE), symbol, remembered);
  if (!quote || 'code' in quote) return quote;
  byAccount.set(account.id, { symbol, askedAtMs, quote });
  return quote.value;
}

/** All instances share what this reads. */
async function readWithinBudget(job: Job, symbol: string): Promise<QuoteResult> {
  const { table } = job.context;
  const key = layout.snapshot(job.account.id, `quote ${symbol}`);
  const stored = await table.get<StoredQuote>(key);

  async function ask(priority: Priority): Promise<QuoteResult> {
    const quote = await read(metered(job, priority), symbol, stored);
    if (!quote || 'code' in quote) return quote;
    const ttl = Math.ceil((quote.checkedAtMs + CONTRACT_MAX_AGE_MS) / SECOND_MS);
    await table.write({ action: 'put', key, item: { ...quote, [TTL_ATTRIBUTE]: ttl } });
    return quote.value;
  }

  const result = unlessOlder(job, stored, reuseMs(job)) ?? (await ask('refresh'));
  const hasNoRoom = result && 'code' in result && result.code === 'rate_limited';
  return hasNoRoom ? (unlessOlder(job, stored, MAX_AGE_MS) ?? ask('order')) : result;
}

/** An `earlier` quote may save the read of the contract. */
async function read(
  job: MeteredJob,
  symbol: string,
  earlier: StoredQuote | undefined,
): Promise<StoredQuote | undefined | Refusal> {
  const checkedAtMs = job.context.clock.nowMs();
  const known = earlier && checkedAtMs - earlier.contractReadAtMs < CONTRACT_MAX_AGE_MS ? earlier : undefined;
  const reading = await venueOf(job.context, job.account).quote?.({ symbol, contract: known?.value }, lookUntilMs(job));
  if (reading?.kind === 'failed') return unreadable(job, reading.message);
  const contractReadAtMs = known?.contractReadAtMs ?? checkedAtMs;
  return reading?.value && { value: reading.value, checkedAtMs, contractReadAtMs };
}
