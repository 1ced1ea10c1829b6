import type { Account } from '../../lambdas/accounts/account.ts';
import { venueOf } from '../../lambdas/accounts/connection.ts';
import type { Attribution } from '../../lambdas/domain/attribution.ts';
import { type Context, stopAtMs } from '../../lambdas/domain/context.ts';
import { type Id, idOfRef } from '../../lambdas/domain/id.ts';
import type { Operation } from '../../lambdas/domain/operation.ts';
import { type StatedTerms, withDefaults } from '../../lambdas/domain/terms.ts';
import { transition } from '../../lambdas/domain/transition.ts';
import type { PastOrder } from '../../lambdas/domain/venue.ts';
import { queryFor } from '../../lambdas/orders/send/lookup.ts';
import { reportEvent } from '../../lambdas/orders/send/reports.ts';
import { operationsOf } from '../../lambdas/orders/store/list-operations.ts';
import { readOperation } from '../../lambdas/orders/store/operation-store.ts';
import { concurrently } from '../../lambdas/platform/concurrently.ts';
import { collect } from '../../lambdas/platform/table.ts';
import { UserError } from '../user-error.ts';

export const BY_RECOVERY: Attribution = { actor: 'iam', route: 'orderonce recover' };
export const CONCURRENCY = 50;

/** An operation from the period that the restore may have lost. */
export interface RecentOperation {
  account: Account;
  operation: Operation;
  /** The venue has the order, and the table does not. */
  lost: boolean;
  positionId?: string;
}

/** An account's operations since `sinceMs`: those that the table has, and those that only the venue remembers. */
export async function recentOperations(
  context: Context,
  account: Account,
  sinceMs: number,
): Promise<RecentOperation[]> {
  const venue = venueOf(context, account);
  const history = await venue.pastOrders?.(sinceMs, stopAtMs(context));
  if (history?.kind !== 'read') {
    const cause = history?.message ?? `The ${account.venue.type} adapter has no pastOrders.`;
    throw new UserError(
      `The orders of ${account.id} could not be read. ${cause} Run this again, or with "--skip ${account.id}" to leave the account undeployed.`,
    );
  }
  const ours = history.value.flatMap((order) => {
    const id = idOfRef(account.id, order.ref);
    return id ? [{ id, order }] : [];
  });
  const stored = await concurrently(ours, CONCURRENCY, ({ id }) => readOperation(context, id));
  const lost = ours
    .filter((_, index) => !stored[index])
    .map(({ id, order }) => ({ operation: rebuilt(context, account, id, order), positionId: order.positionId }));

  // An order that cannot be read now stays unknown, and the workflow settles it.
  const askedAtMs = context.clock.nowMs();
  const results = await venue.lookUp(
    lost.map(({ operation }) => queryFor(operation)),
    stopAtMs(context),
  );
  const kept = await collect(operationsOf(context, account.id, { fromMs: sinceMs }));
  return [
    ...kept.map((operation) => ({ account, operation, lost: false, positionId: operation.report?.positionId })),
    ...lost.map(({ operation, positionId }, index) => {
      const event = reportEvent({ context, account }, operation, {
        finding: results[index] ?? { kind: 'undecided' },
        askedAtMs,
      });
      return { account, operation: transition(operation, event, context.clock.nowMs()), lost: true, positionId };
    }),
  ];
}

/** A venue cannot say whether an order was meant as a close, so every order is rebuilt as a placement. */
function rebuilt({ settings, clock }: Context, account: Account, id: Id, { terms }: PastOrder): Operation {
  const attempt = { token: 'lost', deadlineMs: clock.nowMs(), quietUntilMs: clock.nowMs() };
  return {
    id,
    orgId: account.orgId,
    version: 1,
    instruction: { kind: 'place', terms: withDefaults(terms as StatedTerms) },
    retentionMs: settings.keyRetentionMs,
    by: BY_RECOVERY,
    leads: true,
    progress: { state: 'unknown', attempt },
  };
}
