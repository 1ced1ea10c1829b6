import type { Account } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import type { Context } from '../../domain/context.ts';
import { type DatedExecution, type Fill, fillSerial, heldSymbol, timeMsOf } from '../../domain/fill.ts';
import { isSameSymbol } from '../../domain/terms.ts';
import { isoTime } from '../../platform/clock.ts';
import { type Page, type Paging, pageOf } from '../../platform/paging.ts';
import { collect } from '../../platform/table.ts';
import { VENUE_CLOCK_ERROR_MS } from '../../platform/timing.ts';
import type { Job } from '../send/job.ts';
import { metered } from '../send/meter.ts';
import { operationsOf } from '../store/list-operations.ts';
import { fillView } from '../views/fill.ts';
import type { FillView } from '../views/schemas.ts';
import { fillsOf, readBooks } from './fill-store.ts';
import { Origins } from './origins.ts';
import { Bookkeeper } from './record-fills.ts';

/** Brings the books up to the moment if the venue is quick and the budget has room. Otherwise it gives the cause. */
export async function catchUpForCaller(job: Job): Promise<string | undefined> {
  const { deletedAtMs, connection } = job.account;
  if (deletedAtMs !== undefined) return undefined;
  if (connection?.isDown) return 'its venue is down';
  const pass = await new Bookkeeper().catchUp(metered({ ...job, optional: true }, 'read'));
  return pass.kind === 'failed' ? pass.message : undefined;
}

/** Catches up, and says what a list of the account's books from `fromMs` on may still lack. */
export async function gapsIn(job: Job, fromMs: number): Promise<{ accountId: string; message: string }[]> {
  const { context, account } = job;
  const cause = await catchUpForCaller(job);
  // An account from an earlier release traded before it had books.
  const beginMs = (await readBooks(context, account.id))?.fromMs ?? context.clock.nowMs();
  const earlier = operationsOf(context, account.id, { fromMs, toMs: beginMs, limit: 1 });
  const hasTraded = fromMs < beginMs && (await collect(earlier, 1)).length > 0;
  return [
    hasTraded && `The books begin at ${isoTime(beginMs)}. Earlier fills are at /v1/accounts/${account.id}/executions.`,
    cause && `The latest fills may be missing: ${cause}`,
  ].flatMap((message) => (message ? [{ accountId: account.id, message }] : []));
}

/** Any name for a coin finds its position, and every fill that went into it. */
export function hasSymbol(
  { context, account }: Job,
  wanted: string | undefined,
): (item: { symbol?: string }) => boolean {
  const venue = wanted && account.sealedSecrets ? venueOf(context, account) : {};
  return (item) => !wanted || isSameSymbol(heldSymbol(venue, wanted), heldSymbol(venue, item.symbol));
}

/** From the books of these accounts, oldest first. */
export function listFills(context: Context, accounts: Account[], paging: Paging, symbol?: string): Promise<Page<Fill>> {
  const oldestFirst = { ...paging, oldestFirst: true };
  const filters = new Map(accounts.map((account) => [account.id, hasSymbol({ context, account }, symbol)]));
  // With many accounts, each gives only a few fills to a page.
  const limit = Math.ceil(paging.limit / accounts.length);
  return pageOf(
    accounts.map(({ id }) => fillsOf(context, id, { ...oldestFirst, limit })),
    (fill) => fillSerial(fill.accountId, fill),
    oldestFirst,
    (fill) => filters.get(fill.accountId)?.(fill) ?? false,
  );
}

/** Says whose each of the venue's fills is: from the books, or for one that is older than they are, from the table. */
export async function withOrigins(job: Job, shown: DatedExecution[]): Promise<FillView[]> {
  const { context, account } = job;
  if (shown.length === 0) return [];
  const times = shown.map(timeMsOf);
  const range = { fromMs: Math.min(...times), toMs: Math.max(...times) + 1 };
  const read = async () => new Map((await collect(fillsOf(context, account.id, range))).map((fill) => [fill.id, fill]));
  let recorded = await read();
  if (shown.some(({ id }) => !recorded.has(id))) recorded = await catchUpForCaller(job).then(read);

  const origins = new Origins(job, { asksVenue: false, beforeMs: range.toMs + VENUE_CLOCK_ERROR_MS });
  const views: FillView[] = [];
  for (const execution of shown) {
    const known = recorded.get(execution.id);
    const found = known ? undefined : await origins.of(execution);
    const { cause, operationId, orderId, clientOrderId } =
      known ?? (found?.kind === 'read' ? found.value : ({} as Partial<Fill>));
    // Where a fill has no ref, an old order of ours looks just like an outside trade.
    const isGuess =
      !known &&
      cause === 'external' &&
      venueOf(context, account).fillsLackRefs &&
      timeMsOf(execution) >= account.createdAtMs;
    const origin = { cause: isGuess ? undefined : cause, operationId, orderId, clientOrderId };
    views.push(fillView({ ...execution, ...origin, accountId: account.id, version: known?.version ?? 1 }));
  }
  return views;
}
