import { updatedAtMsOf } from '../../domain/operation.ts';
import type { Reading } from '../../domain/venue.ts';
import { ANNOUNCE, layout, TTL_ATTRIBUTE } from '../../platform/layout.ts';
import { type Refusal, refuse } from '../../platform/refusal.ts';
import { collect } from '../../platform/table.ts';
import { MINUTE_MS, SECOND_MS } from '../../platform/timing.ts';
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

/**
 * Reads the venue while the budget has room, and otherwise gives the last reading. One that Orderonce knows to be out of
 * date is never given, as a bot would trade on it: that read has a higher priority, and failing that is refused.
 */
export async function readOrRecall<T>(
  job: Job,
  name: string,
  read: (job: Job) => Promise<Reading<T>>,
): Promise<Snapshot<T> | Refusal> {
  const { table, clock } = job.context;
  const key = layout.snapshot(job.account.id, name);
  async function ask(priority: 'read' | 'refresh'): Promise<Snapshot<T> | Refusal> {
    const [asking, checkedAtMs] = [metered(job, priority), clock.nowMs()];
    const reading = await read(asking);
    if (reading.kind === 'failed') return unreadable(asking, reading.message);
    const json = JSON.stringify(reading.value);
    const ttl = Math.ceil((checkedAtMs + MAX_AGE_MS) / SECOND_MS);
    // As text, because DynamoDB keeps no order of members.
    if (Buffer.byteLength(json) <= MAX_BYTES)
      await table.write({ action: 'put', key, item: { value: json, checkedAtMs, [TTL_ATTRIBUTE]: ttl } });
    return { value: reading.value, checkedAtMs };
  }

  const asked = await ask('read');
  if (!('code' in asked) || asked.code !== 'rate_limited') return asked;
  const stored = await table.get<Snapshot<string>>(key);
  const isCurrent = stored && stored.checkedAtMs > Math.max(clock.nowMs() - MAX_AGE_MS, await lastChangeMs(job));
  return isCurrent ? { value: JSON.parse(stored.value), checkedAtMs: stored.checkedAtMs } : ask('refresh');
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
