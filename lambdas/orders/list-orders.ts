import type { Context } from '../core/context.ts';
import { encodeTime } from '../core/ids.ts';
import { layout } from '../store/layout.ts';
import { collect, withPrefix } from '../store/table.ts';
import { type Order, type Outcome, outcomeOf } from './order.ts';
import { acceptedAtMs, serialOf } from './order-id.ts';

export interface OrderFilter {
  outcome?: Outcome;
  /** Acceptance time: `fromMs` inclusive, `toMs` exclusive. */
  fromMs?: number;
  toMs?: number;
}

export interface Paging {
  limit: number;
  cursor?: string;
}

/** How many orders one page looks through for an outcome. It bounds the cost of a page that finds little. */
const MAX_EXAMINED = 500;

export function matches(order: Order, { outcome, fromMs = 0, toMs = Infinity }: OrderFilter): boolean {
  const atMs = acceptedAtMs(order.id);
  return atMs >= fromMs && atMs < toMs && (outcome === undefined || outcome === outcomeOf(order));
}

/** Newest first across the accounts. A page may be short, or empty, and still have a cursor. */
export async function listOrders(
  { table }: Context,
  accountIds: string[],
  filter: OrderFilter,
  { limit, cursor }: Paging,
): Promise<{ orders: Order[]; nextCursor: string | undefined }> {
  const examine = filter.outcome ? MAX_EXAMINED : limit;
  // One for the cursor's own order, which the range includes, and one to see whether more follow.
  const pageSize = examine + 2;
  const before = cursor ?? (filter.toMs === undefined ? undefined : encodeTime(filter.toMs));

  const perAccount = accountIds.map((accountId) => {
    const all = withPrefix(layout.order(accountId, ''));
    const from = layout.order(accountId, encodeTime(filter.fromMs ?? 0)).sk;
    const to = before === undefined ? all.to : layout.order(accountId, before).sk;
    return collect(table.query<Order>({ ...all, from, to, descending: true, pageSize }), pageSize);
  });
  const candidates = (await Promise.all(perAccount))
    .flat()
    .filter((order) => serialOf(order.id) !== cursor)
    .sort((left, right) => (serialOf(left.id) < serialOf(right.id) ? 1 : -1));

  const examined = candidates.slice(0, examine);
  const orders = examined.filter((order) => matches(order, filter)).slice(0, limit);
  const last = orders.length === limit ? orders.at(-1) : examined.at(-1);
  return { orders, nextCursor: last && last !== candidates.at(-1) ? serialOf(last.id) : undefined };
}
