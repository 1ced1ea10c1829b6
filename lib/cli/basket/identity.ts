import { digestOf } from '../../../lambdas/platform/digest.ts';
import { type Batch, type BatchOrder, deriveKey, type Placement } from '../../client/index.ts';
import { BasketRefused } from '../exit.ts';
import { describeTerms } from '../outcome.ts';
import type { Row } from './read-basket.ts';

/**
 * A basket is one batch under a key made from its id, so an edited file cannot go out under that id. Each row also
 * has a `clientOrderId`, which outlasts the key. Both are stored format: a change would make a rerun trade twice.
 */

export interface Line extends Row {
  clientOrderId: string;
}

export interface Basket {
  id: string;
  key: string;
  /** In the order of the batch, which does not depend on the order of the file. */
  lines: Line[];
}

export async function identify(id: string, rows: Row[]): Promise<Basket> {
  // The id's letter case makes no difference.
  const name = id.normalize().toLowerCase();
  // A symbol's case, a comment and a stage do not make another order.
  const identified = rows.map((row) => {
    const identity = digestOf({ ...row.terms, symbol: row.terms.symbol.toUpperCase(), accountId: row.accountId });
    return { row, identity };
  });
  identified.sort((left, right) => compare(left.identity, right.identity) || left.row.stage - right.row.stage);

  // Identical rows are told apart by counting them, which gives the same names however they are sorted.
  const counts = new Map<string, number>();
  const lines: Line[] = [];
  for (const { row, identity } of identified) {
    const count = (counts.get(identity) ?? 0) + 1;
    counts.set(identity, count);
    lines.push({ ...row, clientOrderId: await deriveKey('basket', name, identity, count) });
  }
  return { id, key: await deriveKey('basket', name), lines };
}

/** By code unit, since a locale's order would differ between machines. */
const compare = (left: string, right: string): number => Number(left > right) - Number(left < right);

export function orderOf({ accountId, stage, terms, comment, clientOrderId }: Line): BatchOrder {
  return { accountId, stage, ...terms, comment, clientOrderId };
}

export const ordersOf = ({ lines }: Basket): BatchOrder[] => lines.map(orderOf);

export const inFileOrder = ({ lines }: Basket): Line[] => lines.toSorted((left, right) => left.number - right.number);

/** Pairs each row with its order in the batch. Throws if the file differs from the basket that was sent. */
export function legsByRow(basket: Basket, batch: Batch<Placement>): (Placement & { row: number })[] {
  const legs = new Map(batch.legs.map((leg) => [leg.order?.clientOrderId, leg]));
  const differences: string[] = [];
  const matched = inFileOrder(basket).flatMap(({ number, clientOrderId, terms, accountId }) => {
    const leg = legs.get(clientOrderId);
    legs.delete(clientOrderId);
    if (!leg)
      differences.push(`Row ${number} was not in the basket that was sent: ${describeTerms(terms)}, on ${accountId}.`);
    return leg ? [{ row: number, ...leg }] : [];
  });
  for (const { order, outcome } of legs.values())
    differences.push(`Sent, but missing from this file: ${describeTerms(order)}, on ${order.accountId} (${outcome}).`);
  if (differences.length === 0) return matched;

  // An edited row cannot be told from a new row. Sending it would trade on top of the order it was meant to correct.
  throw new BasketRefused(
    `The basket "${basket.id}" was sent at ${batch.createdAt} with different orders, which still stand. Nothing was sent now. To trade more, put only the new orders in a file with a new --id.`,
    differences,
  );
}
