import { requireAccount } from '../../accounts/account.ts';
import { isBatch, type Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { accountIdOf } from '../../domain/id.ts';
import { targetOrderId } from '../../domain/instruction.ts';
import { isOrder, type Operation } from '../../domain/operation.ts';
import { reconcile } from '../send/reconcile.ts';
import { actingOn } from '../store/links.ts';
import { readOperation } from '../store/operation-store.ts';

export interface Story {
  trade: Submission;
  /** The cancels, amendments, replacements and closes of its order, oldest first. */
  related: Operation[];
}

/** A cancel or an amendment is told as part of its order's story. */
export async function subjectOf(context: Context, trade: Submission): Promise<Submission> {
  const orderId = isBatch(trade) || isOrder(trade) ? undefined : targetOrderId(trade.instruction);
  return (orderId && (await readOperation(context, orderId))) || trade;
}

/** As a read of it does, this asks the venue about an order that may have changed. */
export async function storyOf(context: Context, subject: Submission): Promise<Story> {
  if (isBatch(subject)) return { trade: subject, related: [] };
  const account = await requireAccount(context, subject.orgId, accountIdOf(subject.id));
  const trade = await reconcile({ context, account, hurried: true }, subject, { thorough: true });
  if (!isOrder(trade)) return { trade, related: [] };

  const names = [trade.id, trade.report?.venueOrderId, trade.report?.positionId].filter((name) => name !== undefined);
  const ids = await Promise.all([...new Set(names)].map((name) => actingOn(context, trade.id, name)));
  const later = [...new Set(ids.flat())].sort();
  const related = await Promise.all(later.map((id) => readOperation(context, id)));
  return { trade, related: untilClosed(related.filter((operation) => operation !== undefined)) };
}

/** At Alpaca a position's id is its symbol, so closes that come after a whole one are about other orders. */
function untilClosed(operations: Operation[]): Operation[] {
  const end = operations.findIndex(
    ({ instruction, progress }) =>
      instruction.kind === 'close' && !instruction.quantity && progress.state === 'applied',
  );
  return operations.filter(({ instruction }, index) => end < 0 || index <= end || instruction.kind !== 'close');
}
