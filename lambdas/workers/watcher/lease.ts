import { type Context, stopAtMs } from '../../domain/context.ts';
import { newToken } from '../../platform/ids.ts';
import { layout } from '../../platform/layout.ts';
import { CLOCK_SKEW_MS, SECOND_MS, SWEEP_EVERY_MS, WATCHER_LEASE_MS } from '../../platform/timing.ts';
import type { Position } from '../feed/feed.ts';
import type { Progress } from '../webhooks/delivery.ts';

/**
 * The right to be an organisation's watcher. A second watcher could do no harm to an order, as each write is conditional,
 * but it would spend the venues' limits and repeat webhooks. Stored format.
 */
export interface Lease extends Checkpoint {
  /** Each write is conditional on this, so a watcher that was frozen past its lease cannot store its old progress. */
  owner: string;
  /** Its holder reads the feed until then, even with nothing to do. */
  untilMs: number;
  /** When its holder must hand over. */
  endsAtMs: number;
}

/** What one watcher leaves to the next. */
export interface Checkpoint {
  /** How far it has read the feed. */
  position?: Position;
  webhooks?: Record<string, Progress>;
  /** When a webhook next has something to try. */
  wakeAtMs?: number;
}

export const readLease = ({ table }: Context, orgId: string): Promise<Lease | undefined> =>
  table.get(layout.watcher(orgId));

/** Its holder is sure to see whatever has been appended to the feed by now. */
export const isHeld = (lease: Lease | undefined, nowMs: number): boolean =>
  nowMs < (lease?.untilMs ?? 0) - CLOCK_SKEW_MS;

/** Its holder's time may end before the next sweep, so a successor must be standing by. */
export const isEnding = ({ endsAtMs }: Lease, nowMs: number): boolean =>
  endsAtMs < nowMs + SWEEP_EVERY_MS + WATCHER_LEASE_MS;

const STANDBY_POLL_MS = SECOND_MS / 2;

/** Waits if the holder is about to leave. Gives undefined if another watcher is at work, and will be for some time. */
export async function takeLease(context: Context, orgId: string): Promise<Lease | undefined> {
  const { table, clock, random } = context;
  const owner = newToken(random);
  // Work that is under way when it must hand over has time to finish.
  const endsAtMs = stopAtMs(context) - 2 * WATCHER_LEASE_MS;
  for (let lease = await readLease(context, orgId); lease?.owner !== owner; lease = await readLease(context, orgId)) {
    const nowMs = clock.nowMs();
    if (nowMs >= endsAtMs || (lease && isHeld(lease, nowMs) && !isEnding(lease, nowMs))) return undefined;
    if (lease && nowMs < lease.untilMs) {
      await clock.sleep(Math.min(STANDBY_POLL_MS, lease.untilMs - nowMs));
      continue;
    }
    const item = { ...lease, owner, untilMs: nowMs + WATCHER_LEASE_MS, endsAtMs };
    const condition = lease ? { owner: lease.owner, untilMs: lease.untilMs } : 'absent';
    if ((await table.write({ action: 'put', key: layout.watcher(orgId), item, if: condition })).written) return item;
  }
  // The write landed, and its reply was lost.
  return readLease(context, orgId).then((lease) => (lease?.owner === owner ? lease : undefined));
}

/** False if another watcher has taken over. */
export async function storeLease({ table }: Context, orgId: string, lease: Lease): Promise<boolean> {
  return (await table.write({ action: 'put', key: layout.watcher(orgId), item: lease, if: { owner: lease.owner } }))
    .written;
}
