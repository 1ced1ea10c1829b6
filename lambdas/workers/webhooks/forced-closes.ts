import type { Account } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import type { Hook } from '../../accounts/hooks/hook.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import type { ForcedClose } from '../../domain/venue.ts';
import { layout } from '../../platform/layout.ts';
import { CLOSES_LONG_LOOK_EVERY_MS, CLOSES_OVERLAP_MS, VENUE_CLOCK_ERROR_MS } from '../../platform/timing.ts';
import { deliveryWrite, newDelivery } from './delivery.ts';

/** How far an account's history has been read for closes. Stored format. */
interface Watch {
  readAtMs: number;
  /** When it was last read far enough back for a broker whose clock is hours behind. */
  longLookAtMs?: number;
  /** Those that a later reading will meet again. */
  told: string[];
}

/** Announces the positions that the venue has closed by itself. No operation of ours would ever show those. */
export async function announceForcedCloses(context: Context, account: Account, hooks: Hook[]): Promise<void> {
  const { table, clock } = context;
  const venue = venueOf(context, account);
  if (!venue.forcedCloses) return;
  const key = layout.closesWatch(account.id);
  const { readAtMs = 0, longLookAtMs = 0, told = [] } = (await table.get<Watch>(key)) ?? {};

  const nowMs = clock.nowMs();
  const firstHookMs = Math.min(...hooks.map(({ createdAtMs }) => createdAtMs));
  const overlapMs = account.venue.settleAfterMs + CLOSES_OVERLAP_MS;
  const recentMs = Math.max(readAtMs - overlapMs, firstHookMs);
  const isFirst = longLookAtMs < firstHookMs;
  const isLong = isFirst || nowMs >= longLookAtMs + CLOSES_LONG_LOOK_EVERY_MS;
  const longMs = (isFirst ? recentMs : longLookAtMs) - overlapMs - VENUE_CLOCK_ERROR_MS;
  const reading = await venue.forcedCloses(isLong ? longMs : recentMs, stopAtMs(context));
  if (reading.kind === 'failed') throw new Error(reading.message);

  // The first long look only notes what is already there.
  const isNews = ({ id, time = '' }: ForcedClose): boolean =>
    !told.includes(id) && !(isFirst && Date.parse(time) < recentMs);
  for (const close of reading.value.filter(isNews)) {
    const { ref: _ref, ...execution } = close;
    const data = { accountId: account.id, ...execution };
    const event = { subject: `${account.id} ${close.id}`, type: 'position.closed', atMs: nowMs, data };
    for (const hook of hooks)
      await table.write(deliveryWrite(context, newDelivery(context, account.orgId, hook, event)));
  }
  const seen = reading.value.map(({ id }) => id);
  const item: Watch = isLong
    ? { readAtMs: nowMs, longLookAtMs: nowMs, told: seen }
    : { readAtMs: nowMs, longLookAtMs, told: [...new Set([...told, ...seen])] };
  await table.write({ action: 'put', key, item });
}
