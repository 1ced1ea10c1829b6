import type { Context } from '../core/context.ts';
import { layout } from '../store/layout.ts';
import type { Key } from '../store/table.ts';
import type { Order } from './order.ts';
import { accountIdOf, type OrderId } from './order-id.ts';
import { type Terms, termsHash } from './terms.ts';

/**
 * For each set of terms on an account, the orders that have gone `unknown`: one attribute each. It is a hint, kept
 * apart from the order's own write, so a reader confirms it against the order.
 */
const keyOf = (accountId: string, terms: Terms): Key => layout.unresolved(accountId, termsHash(terms));

export async function readUnresolved({ table }: Context, accountId: string, terms: Terms): Promise<OrderId[]> {
  return Object.keys((await table.get<object>(keyOf(accountId, terms))) ?? {});
}

export async function noteUnresolved({ table, log }: Context, before: Order, after: Order): Promise<void> {
  const unknown = after.progress.state === 'unknown';
  if (unknown === (before.progress.state === 'unknown')) return;
  const key = keyOf(accountIdOf(after.id), after.terms);
  const change = unknown ? { set: { [after.id]: true } } : { remove: [after.id] };
  await table
    .write({ action: 'update', key, ...change })
    .catch((error: unknown) => log.warn('duplicate guard not updated', { ref: after.ref, error }));
}
