import type { Answered, Batch, Placement } from '../../client/index.ts';
import { exitCodeOf } from '../exit.ts';
import { describeTerms, follow, OPERATION_COLUMNS } from '../outcome.ts';
import type { Session } from '../session.ts';
import { note, table } from '../terminal.ts';
import { type Basket, inFileOrder, legsByRow } from './identity.ts';

export type Sent = Answered<Batch<Placement>>;

export const planOf = (basket: Basket): object => ({
  dryRun: true,
  idempotencyKey: basket.key,
  orders: inFileOrder(basket).map(({ number, accountId, stage, terms, comment, clientOrderId }) => ({
    row: number,
    accountId,
    stage,
    ...terms,
    comment,
    clientOrderId,
  })),
});

export function preview(basket: Basket): string[] {
  const isStaged = basket.lines.some(({ stage }) => stage > 0);
  return table(inFileOrder(basket), {
    row: ({ number }) => number,
    stage: ({ stage }) => (isStaged ? stage : undefined),
    order: ({ terms }) => describeTerms(terms),
    account: ({ accountId }) => accountId,
    comment: ({ comment }) => comment,
  });
}

/** Follows the basket to its outcomes, and returns the exit code. */
export async function report(session: Session, basket: Basket, sent: Sent, waitMs: number): Promise<number> {
  // An edited file is refused now, and not after the wait.
  legsByRow(basket, sent);
  if (sent.replayed)
    note(
      session.terminal,
      `"${basket.id}" was accepted at ${sent.createdAt}, and was not sent again. To trade again, give a new --id.`,
    );
  const batch = await follow(session, sent, waitMs);
  const legs = legsByRow(basket, batch);
  session.show({ ...batch, legs }, table(legs, { row: ({ row }) => row, ...OPERATION_COLUMNS }));
  return exitCodeOf(batch);
}
