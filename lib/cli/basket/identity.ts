import { digestOf } from '../../../lambdas/platform/digest.ts';
import { type Batch, type BatchOrder, deriveKey, type Placement } from '../../client/index.ts';
import { BasketRefused } from '../exit.ts';
import { describeTerms } from '../outcome.ts';
import type { Row } from './read-basket.ts';

/**
 * A basket is one batch under a key made from its id, so an edited file cannot go out under that id. Each row also
 * has a `clientOrderId`, which outlasts the key. Both are stored format: a change would send a rerun again.
 */

export interface Line extends Row {
  clientOrderId: string;
}

export interface Basket {
  id: string;
  key: string;
  /** In the order of the batch, which owes nothing to the order of the file. */
  lines: Line[];
}

export async function identify(id: string, rows: Row[]): Promise<Basket> {
  // Typed again with a capital, it is still the same basket.
  const name = id.normalize().toLowerCase();
  // A symbol's case, a comment and a stage do not make another order.
  const identified = rows.map((row) => {
    const identity = digestOf({ ...row.terms, symbol: row.terms.symbol.toUpperCase(), accountId: row.accountId });
    return { row, identity };
  });
  identified.sort((one, other) => compare(one.identity, other.identity) || one.row.stage - other.row.stage);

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
const compare = (one: string, other: string): number => Number(one > other) - Number(one < other);

export const ordersOf = ({ lines }: Basket): BatchOrder[] =>
  lines.map(({ terms, accountId, stage, comment, clientOrderId }) => ({
    ...terms,
    accountId,
    stage,
    comment,
    clientOrderId,
  }));

export const inFileOrder = ({ lines }: Basket): Line[] => lines.toSorted((one, other) => one.number - other.number);

/** Each row's leg, in the order of the file. It refuses a file that is not the one that was sent. */
export function legsByRow(basket: Basket, batch: Batch<Placement>): (Placement & { row: number })[] {
  const legs = new Map(batch.legs.map((leg) => [leg.order?.clientOrderId, leg]));
  const differences: string[] = [];
  const matched = inFileOrder(basket).flatMap(({ number, clientOrderId, terms, accountId }) => {
    const leg = legs.get(clientOrderId);
    legs.delete(clientOrderId);
    if (!leg) differences.push(`Row ${number} was not in it: ${describeTerms(terms)}, on ${accountId}.`);
    return leg ? [{ row: number, ...leg }] : [];
  });
  for (const { order, outcome } of legs.values())
    differences.push(`It had, and the file has not: ${describeTerms(order)}, on ${order.accountId} (${outcome}).`);
  if (differences.length === 0) return matched;

  // An edited row looks just like a new one, and sending it would add to the order that it was meant to correct.
  throw new BasketRefused(
    `The basket "${basket.id}" was sent at ${batch.createdAt} with other orders, and those stand. Nothing was sent now. To trade more, put only the new orders in a file with a new --id.`,
    differences,
  );
}
