import { type Account, FIRST_PRICE, heldForOrders, isLive, type Line, type Row, rounded } from './alpaca-account.ts';

/** What the imitation of Alpaca shows. */

export type Reply = [status: number, document?: unknown];

export const error = (status: number, code: number, message: string): Reply => [status, { code, message }];
export const ORDER_NOT_FOUND = error(404, 40410000, 'order not found');

function shown({ hiddenRows }: Account, row: Row): Row | undefined {
  const hidden = hiddenRows.get(row);
  return hidden ? hidden.was : row;
}

function generations({ state }: Account, { rows, row }: Line): Row[] {
  if (state.legsListed === 'all') return rows;
  return state.legsListed === 'first' ? rows.slice(0, 1) : [row];
}

function legsOf(account: Account, { id, replaces }: Row): Row[] {
  const line = account.byId.get(id)?.line;
  if (line?.role !== 'entry' || (replaces && !account.state.successorListsLegs)) return [];
  return line.group.lines.slice(1).flatMap((leg) => generations(account, leg));
}

export function withLegs(account: Account, row: Row, show = (leg: Row) => shown(account, leg)): object {
  const legs = legsOf(account, row).flatMap((leg) => show(leg) ?? []);
  return { ...row, legs: legs.length > 0 ? legs : null };
}

export function readOrder(account: Account, found: Row | undefined, nested: boolean): Reply {
  const row = found && shown(account, found);
  if (!row) return ORDER_NOT_FOUND;
  return [200, nested ? withLegs(account, row) : row];
}

/** The index of the first item whose time is past `time`. */
function firstAfter<T>(items: T[], timeOf: (item: T) => string, time: string | null): number {
  if (!time) return 0;
  const iso = new Date(time).toISOString();
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle] as T) > iso) high = middle;
    else low = middle + 1;
  }
  return low;
}

const justBefore = (time: string): string => new Date(Date.parse(time) - 1).toISOString();

export function listOrders(account: Account, query: URLSearchParams): Reply {
  const status = query.get('status') ?? 'open';
  const nested = query.get('nested') === 'true';
  const [symbols, side, until] = [query.get('symbols')?.split(','), query.get('side'), query.get('until')];
  const indexOf = (id: string | null): number | undefined => account.byId.get(id ?? '')?.index;
  const timeOf = (row: Row): string => row.submitted_at;
  const from = Math.max(
    (indexOf(query.get('after_order_id')) ?? -1) + 1,
    firstAfter(account.orders, timeOf, query.get('after')),
  );
  const to =
    indexOf(query.get('before_order_id')) ??
    (until ? firstAfter(account.orders, timeOf, justBefore(until)) : account.orders.length);

  const isOpen = (row: Row): boolean => isLive(row) && (account.state.listsHeld || row.status !== 'held');
  function isNested({ id }: Row): boolean {
    const { row, line } = account.byId.get(id) ?? {};
    return Boolean(row && line && line.role !== 'entry' && generations(account, line).includes(row));
  }
  const candidates =
    status === 'open'
      ? openIndexes(account).filter((index) => index >= from && index < to)
      : Array.from({ length: Math.max(0, to - from) }, (_, offset) => from + offset);
  if (query.get('direction') !== 'asc') candidates.reverse();

  const limit = Math.min(500, Number(query.get('limit') ?? 50));
  const page: object[] = [];
  for (const index of candidates) {
    const row = shown(account, account.orders[index] as Row);
    if (!row || (status !== 'all' && isOpen(row) !== (status === 'open')) || (nested && isNested(row))) continue;
    if ((symbols && !symbols.includes(row.symbol)) || (side && side !== row.side)) continue;
    if (page.push(nested ? withLegs(account, row) : row) === limit) break;
  }
  return [200, page];
}

/** Of every order that a read may show as open. */
function openIndexes({ working, changes, hiddenRows, byId }: Account): number[] {
  const rows = new Set(hiddenRows.keys());
  for (const { lines } of working) for (const { row } of lines) rows.add(row);
  for (const { successor } of changes) if (successor) rows.add(successor);
  return [...rows].map(({ id }) => byId.get(id)?.index ?? 0).sort((left, right) => left - right);
}

export function listFills(account: Account, query: URLSearchParams): Reply {
  const [orderId, token, until] = [query.get('order_id'), query.get('page_token'), query.get('until')];
  const fills = orderId ? (account.fillsByOrder.get(orderId) ?? []) : account.fills;
  const timeOf = (fill: (typeof fills)[number]): string => fill.transaction_time;
  const ascending = query.get('direction') === 'asc';
  const at = orderId ? fills.findIndex(({ id }) => id === token) : (account.fillIndex.get(token ?? '') ?? -1);
  const from = Math.max(firstAfter(fills, timeOf, query.get('after')), ascending ? at + 1 : 0);
  const end = until ? firstAfter(fills, timeOf, justBefore(until)) : fills.length;
  const to = ascending || at < 0 ? end : Math.min(end, at);
  const page = fills.slice(from, to).filter((fill) => !account.hiddenFills.has(fill));
  return [200, (ascending ? page : page.reverse()).slice(0, Math.min(100, Number(query.get('page_size') ?? 100)))];
}

export function readPositions(account: Account, id: string | undefined): Reply {
  const held = new Map(account.positions);
  for (const { positionId, change } of account.hiddenFills.values())
    held.set(positionId, rounded((held.get(positionId) ?? 0) - change));
  const positions = [...held]
    .filter(([symbol, quantity]) => quantity !== 0 && (id === undefined || id === symbol))
    .map(([symbol, quantity]) => ({
      symbol,
      asset_class: account.coins.has(symbol) ? 'crypto' : 'us_equity',
      exchange: account.coins.has(symbol) ? 'CRYPTO' : 'NASDAQ',
      avg_entry_price: String(FIRST_PRICE),
      unrealized_pl: '0',
      qty: String(quantity),
      qty_available: String(
        Math.sign(quantity) * Math.max(0, rounded(Math.abs(quantity) - heldForOrders(account, symbol))),
      ),
      side: quantity > 0 ? 'long' : 'short',
    }));
  if (id === undefined) return [200, positions];
  return positions[0] ? [200, positions[0]] : error(404, 40410000, 'position does not exist');
}
