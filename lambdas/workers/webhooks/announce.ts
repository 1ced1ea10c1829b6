import { requireAccount } from '../../accounts/account.ts';
import { hooksFor } from '../../accounts/hooks/hook.ts';
import { readOrganisation } from '../../accounts/organisation.ts';
import type { Context } from '../../domain/context.ts';
import type { EventType } from '../../domain/events.ts';
import { accountIdOf } from '../../domain/id.ts';
import type { Operation } from '../../domain/operation.ts';
import { refreshOne } from '../../orders/send/lookup.ts';
import { submissionView } from '../../orders/views/submission.ts';
import { attempt } from './deliver.ts';
import { deliveryWrite, newDelivery } from './delivery.ts';

/** Tells the webhooks what one write of an operation made known. What does not arrive at once is stored, to be retried. */
export async function announce(context: Context, written: Operation, events: EventType[], atMs: number): Promise<void> {
  const { id, orgId, version } = written;
  const hooks = hooksFor((await readOrganisation(context, orgId)).webhooks, accountIdOf(id));
  if (hooks.length === 0) return;

  const operation = events.includes('order.filled') ? await withPrice(context, written) : written;
  const data = await submissionView(context, operation);
  const results = await Promise.allSettled(
    hooks.map(async (hook) => {
      // In turn, so that they usually arrive in order. After one failure, the rest do not wait to fail as well.
      let reachable = true;
      for (const type of events) {
        const delivery = newDelivery(context, orgId, hook, { subject: `${id} ${version}`, type, atMs, data });
        const left = reachable ? await attempt(context, hook, delivery) : delivery;
        if (!left) continue;
        reachable = false;
        await context.table.write(deliveryWrite(context, left));
      }
    }),
  );
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

/** MetaTrader's reply has no price, and a bot that hears of a fill should not have to ask for it. */
async function withPrice(context: Context, order: Operation): Promise<Operation> {
  if (order.report?.averagePrice !== undefined) return order;
  const account = await requireAccount(context, order.orgId, accountIdOf(order.id));
  return account.sealedSecrets ? (await refreshOne({ context, account, hurried: true }, order)).order : order;
}
