import type { Priority } from '../../accounts/budget.ts';
import { updatedAtMsOf } from '../../domain/operation.ts';
import type { Reading } from '../../domain/venue.ts';
import { ANNOUNCE, layout, TTL_ATTRIBUTE } from '../../platform/layout.ts';
import { type Refusal, refuse } from '../../platform/refusal.ts';
import { collect } from '../../platform/table.ts';
import { MAX_LIMIT_READING_AGE_MS, MINUTE_MS, SECOND_MS } from '../../platform/timing.ts';
import { fillsOf } from '../books/fill-store.ts';
import { operationsOf } from '../store/list-operations.ts';
import type { Job } from './job.ts';
import { type MeteredJob, metered } from './meter.ts';

/** What the venue said the last time that a caller asked. Stored format. */
export interface Snapshot<T> {
  value: T;
  checkedAtMs: number;
}

/** Below DynamoDB's 400 KB. */
const MAX_BYTES = 300_000;
const MAX_AGE_MS = 15 * MINUTE_MS;

/** Why a caller's read of the venue failed. */
export function unreadable({ context, meter }: MeteredJob, message: string): Refusal {
  if (meter.roomAtMs === undefined) return refuse('venue_unreachable', message);
  const detail = "This account's rate limit at its venue has no room for a read just now. Orders and exits come first.";
  return { ...refuse('rate_limited', detail), retryAfterMs: meter.roomAtMs - context.clock.nowMs() };
}

type Read<T> = (job: Job) => Promise<Reading<T>>;

/** Reads the venue, and stores its answer under `name`. */
async function ask<T>(job: Job, name: string, read: Read<T>, priority: Priority): Promise<Snapshot<T> | Refusal> {
  const { table, clock } = job.context;
  const [asking, checkedAtMs] = [metered(job, priority), clock.nowMs()];
  const reading = await read(asking);
  if (reading.kind === 'failed') return unreadable(asking, reading.message);
  // As text, because DynamoDB keeps no order of members.
  const value = JSON.stringify(reading.value);
  const item = { value, checkedAtMs, [TTL_ATTRIBUTE]: Math.ceil((checkedAtMs + MAX_AGE_MS) / SECOND_MS) };
  if (Buffer.byteLength(value) <= MAX_BYTES)
    await table.write({ action: 'put', key: layout.snapshot(job.account.id, name), item });
  return { value: reading.value, checkedAtMs };
}

async function recall<T>({ context, account }: Job, name: string, maxAgeMs: number): Promise<Snapshot<T> | undefined> {
  const stored = await context.table.get<Snapshot<string>>(layout.snapshot(account.id, name));
  if (!stored || stored.checkedAtMs <= context.clock.nowMs() - maxAgeMs) return undefined;
  return { value: JSON.parse(stored.value), checkedAtMs: stored.checkedAtMs };
}

const foundNoRoom = (asked: Snapshot<unknown> | Refusal): boolean => 'code' in asked && asked.code === 'rate_limited';

/**
 * Reads the venue while the budget has room, and otherwise gives the last reading. One that Orderonce knows to be out of
 * date is never given, as a bot would trade on it: that read has a higher priority, and failing that is refused.
 */
export async function readOrRecall<T>(job: Job, name: string, read: Read<T>): Promise<Snapshot<T> | Refusal> {
  const asked = await ask(job, name, read, 'read');
  if (!foundNoRoom(asked)) return asked;
  const stored = await recall<T>(job, name, MAX_AGE_MS);
  return stored && stored.checkedAtMs > (await lastChangeMs(job)) ? stored : ask(job, name, read, 'refresh');
}

/**
 * The same for a cumulative limit, which can do with a recent reading however many orders have gone since. So a bot that
 * is refused again and again leaves the budget to orders and lookups. A reading younger than `reuseMs` saves asking.
 */
export async function readForLimit<T>(
  job: Job,
  name: string,
  read: Read<T>,
  reuseMs = 0,
): Promise<Snapshot<T> | Refusal> {
  const asked = (reuseMs > 0 && (await recall<T>(job, name, reuseMs))) || (await ask(job, name, read, 'read'));
  if (!foundNoRoom(asked)) return asked;
  return (await recall<T>(job, name, MAX_LIMIT_READING_AGE_MS)) ?? ask(job, name, read, 'order');
}

/** When Orderonce last recorded a fill on the account, or changed its latest operation. */
async function lastChangeMs({ context, account }: Job): Promise<number> {
  const [[fill], [operation]] = await Promise.all([
    collect(fillsOf(context, account.id, { limit: 1 }), 1),
    collect(operationsOf(context, account.id, { limit: 1 }), 1),
  ]);
  const recordedAtMs = (fill as { [ANNOUNCE.time]?: number } | undefined)?.[ANNOUNCE.time] ?? 0;
  return Math.max(recordedAtMs, operation ? updatedAtMsOf(operation) : 0);
}
