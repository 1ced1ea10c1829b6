import { requireAccount } from '../../accounts/account.ts';
import { isBatch, type Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import type { Fill } from '../../domain/fill.ts';
import { accountIdOf } from '../../domain/id.ts';
import { targetOrderId } from '../../domain/instruction.ts';
import { isOrder, type Operation } from '../../domain/operation.ts';
import { hasFills } from '../../domain/report.ts';
import { exitsOf } from '../books/fill-store.ts';
import { catchUpForCaller } from '../books/list-fills.ts';
import { reconcileForCaller } from '../send/reconcile.ts';
import { actingOn } from '../store/links.ts';
import { readOperation } from '../store/operation-store.ts';
import { asChecked } from '../views/order.ts';

export interface Story {
  trade: Submission;
  /** The cancels, amendments, replacements and closes of its order, oldest first. */
  related: Operation[];
  exits: Fill[];
}

/** A cancel or an amendment is told as part of its order's story. */
export async function subjectOf(context: Context, trade: Submission): Promise<Submission> {
  const orderId = isBatch(trade) || isOrder(trade) ? undefined : targetOrderId(trade.instruction);
  return (orderId && (await readOperation(context, orderId))) || trade;
}

/** As a read of it does, this asks the venue about an order that may have changed. */
export async function storyOf(context: Context, subject: Submission): Promise<Story> {
  if (isBatch(subject)) return { trade: subject, related: [], exits: [] };
  const account = await requireAccount(context, subject.orgId, accountIdOf(subject.id));
  const job = { context, account, hurried: true };
  const trade = await reconcileForCaller(job, subject, { thorough: true });
  if (!isOrder(trade)) return { trade: asChecked(trade, account), related: [], exits: [] };
  // Its stop-loss may have been hit a moment ago.
  if (hasFills(trade.report)) await catchUpForCaller(job);

  const names = [trade.id, trade.report?.venueOrderId, trade.report?.positionId].filter((name) => name !== undefined);
  const ids = await Promise.all([...new Set(names)].map((name) => actingOn(context, trade.id, name)));
  const later = [...new Set(ids.flat())].sort();
  const related = await Promise.all(later.map((id) => readOperation(context, id)));
  return {
    trade: asChecked(trade, account),
    related: untilClosed(related.filter((operation) => operation !== undefined)),
    exits: await exitsOf(context, trade.id),
  };
}

/** At Alpaca a position's id is its symbol, so closes that come after a whole one are about other orders. */
function untilClosed(operations: Operation[]): Operation[] {
  const end = operations.findIndex(
    ({ instruction, progress }) =>
      instruction.kind === 'close' && !instruction.quantity && progress.state === 'applied',
  );
  return operations.filter(({ instruction }, index) => end < 0 || index <= end || instruction.kind !== 'close');
}
