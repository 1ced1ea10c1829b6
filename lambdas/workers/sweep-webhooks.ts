import { listAccounts, unlessDeleted } from '../accounts/account.ts';
import { hooksFor } from '../accounts/hooks/hook.ts';
import type { Organisation } from '../accounts/organisation.ts';
import type { Context } from '../domain/context.ts';
import { publicId } from '../domain/id.ts';
import { ensureWorkflow } from '../domain/workflows.ts';
import type { Workflows } from '../platform/aws/step-functions.ts';
import { DELIVERY_SHARDS } from '../platform/layout.ts';
import { SWEEP_EVERY_MS } from '../platform/timing.ts';
import { indexedItems, runAll, type SweepTask } from './sweep-tasks.ts';
import type { Delivery } from './webhooks/delivery.ts';
import { announceForcedCloses } from './webhooks/forced-closes.ts';

/** Wakes the deliveries that are due, and looks for closes that the venues made. Counts what it did not get to. */
export async function sweepWebhooks(
  context: Context,
  workflows: Workflows,
  listening: Organisation[],
): Promise<number> {
  if (listening.length === 0) return 0;
  const { clock } = context;

  const { items, unread } = await indexedItems<Delivery>(context, DELIVERY_SHARDS);
  const wakes = items
    .filter(({ nextAttemptAtMs = Infinity }) => nextAttemptAtMs < clock.nowMs() + SWEEP_EVERY_MS)
    .map(({ id, hookId }) => ({
      about: { hookId },
      run: () => ensureWorkflow(workflows, publicId('dlv', id), clock.nowMs()),
    }));
  // The wakes go first, so that a slow venue cannot hold them up.
  const watches = await Promise.all(listening.map((organisation) => watchChores(context, organisation)));
  return unread + (await runAll(context, [wakes, watches.flat()]));
}

async function watchChores(context: Context, { id, webhooks }: Organisation): Promise<SweepTask[]> {
  return (await listAccounts(context, id)).filter(unlessDeleted).flatMap((account) => {
    const hooks = hooksFor(webhooks, account.id);
    return hooks.length > 0
      ? [{ about: { accountId: account.id }, run: () => announceForcedCloses(context, account, hooks) }]
      : [];
  });
}
