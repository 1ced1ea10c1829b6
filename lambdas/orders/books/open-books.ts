import type { Account } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import type { Context } from '../../domain/context.ts';
import { heldSymbol, isDated, signed, timeMsOf } from '../../domain/fill.ts';
import { mapReading, type Reading } from '../../domain/venue.ts';
import type { Change } from '../../idempotency/change.ts';
import { type Decimal, subtract, sum } from '../../platform/decimal.ts';
import { VENUE_CLOCK_ERROR_MS } from '../../platform/timing.ts';
import { type Job, lookUntilMs } from '../send/job.ts';
import { readFills } from '../send/lookup.ts';
import { type Books, booksWrite } from './fill-store.ts';

/** Books that begin at about `sinceMs`. Whatever the account held before then is their opening position. */
export async function newBooks(job: Job, sinceMs: number): Promise<Reading<Books>> {
  const venue = venueOf(job.context, job.account);
  // A broker's clock can be behind, so the books begin just after the last earlier fill, and not at `sinceMs` itself.
  const earliestMs = sinceMs - VENUE_CLOCK_ERROR_MS;
  const positions = await venue.positions(lookUntilMs(job), true);
  if (positions.kind === 'failed') return positions;
  return mapReading(await readFills(job, earliestMs), (all) => {
    const fills = all.filter(isDated);
    const earlier = fills.map(timeMsOf).filter((atMs) => atMs < sinceMs);
    const fromMs = earlier.reduce((latest, atMs) => Math.max(latest, atMs + 1), earliestMs);
    const opening = new Map<string, Decimal>();
    const add = (symbol: string, quantity: Decimal) => opening.set(symbol, sum([opening.get(symbol) ?? '0', quantity]));
    for (const position of positions.value) add(heldSymbol(venue, position.symbol), signed(position));
    for (const fill of fills.filter((one) => timeMsOf(one) >= fromMs))
      add(heldSymbol(venue, fill.symbol), subtract('0', signed(fill)));
    const held = [...opening].filter(([, quantity]) => quantity !== '0');
    return { version: 0, fromMs, opening: Object.fromEntries(held), totals: {}, totalledToMs: fromMs };
  });
}

/** Opens a new account's books along with it. If its venue is slow just now, the first sweep does so instead. */
export async function withBooks(context: Context, creation: Change<Account>): Promise<Change<Account>> {
  const account = creation.value;
  if (account.version > 0) return creation;
  const made = await newBooks({ context, account, optional: true }, account.createdAtMs);
  return made.kind === 'read'
    ? { ...creation, writes: [...creation.writes, booksWrite(account.id, made.value)] }
    : creation;
}
