import type { Account } from '../accounts/account.ts';
import { venueOf } from '../accounts/connection.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { CLOSES_OVERLAP_MS } from '../core/timing.ts';
import type { Hook } from '../hooks/hook.ts';
import { layout } from '../store/layout.ts';
import { deliveryWrite, newDelivery } from './delivery.ts';

/** How far an account's history has been read for closes. Stored format. */
interface Watch {
  readAtMs: number;
  /** Those that the next reading will meet again. */
  told: string[];
}

/** Announces the positions that the venue has closed by itself. No operation of ours would ever show those. */
export async function announceForcedCloses(context: Context, account: Account, hooks: Hook[]): Promise<void> {
  const { table, clock } = context;
  const venue = venueOf(context, account);
  if (!venue.forcedCloses) return;
  const key = layout.closesWatch(account.id);
  const { readAtMs = 0, told = [] } = (await table.get<Watch>(key)) ?? {};

  const nowMs = clock.nowMs();
  const firstHookMs = Math.min(...hooks.map(({ createdAtMs }) => createdAtMs));
  const fromMs = Math.max(readAtMs - account.venue.settleAfterMs - CLOSES_OVERLAP_MS, firstHookMs);
  const reading = await venue.forcedCloses(fromMs, stopAtMs(context));
  if (reading.kind === 'failed') throw new Error(reading.message);

  for (const close of reading.value.filter(({ id }) => !told.includes(id))) {
    const { ref: _ref, ...execution } = close;
    const data = { accountId: account.id, ...execution };
    const event = { subject: `${account.id} ${close.id}`, type: 'position.closed', atMs: nowMs, data };
    for (const hook of hooks)
      await table.write(deliveryWrite(context, newDelivery(context, account.orgId, hook, event)));
  }
  await table.write({
    action: 'put',
    key,
    item: { readAtMs: nowMs, told: reading.value.map(({ id }) => id) } satisfies Watch,
  });
}
