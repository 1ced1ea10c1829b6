import {
  type Account,
  activeLine,
  addRow,
  entryOf,
  type Group,
  heldForOrders,
  isLive,
  type Line,
  type Role,
  type Row,
  rounded,
  signOf,
  update,
} from './alpaca-account.ts';
import { stated } from './alpaca-ledger.ts';
import { catchUp, match } from './alpaca-market.ts';
import { error, ORDER_NOT_FOUND, type Reply, withLegs } from './alpaca-reads.ts';
import type { Arrival } from './simulated-broker.ts';

/** The three requests that change something at the imitation of Alpaca. */

export type Patch = Partial<Pick<Row, 'qty' | 'limit_price' | 'stop_price' | 'client_order_id'>>;

export type NewOrder = Patch &
  Pick<Row, 'symbol' | 'side' | 'type' | 'time_in_force'> &
  Partial<Pick<Row, 'notional' | 'order_class' | 'position_intent' | 'extended_hours'>> & {
    stop_loss?: { stop_price: string };
    take_profit?: { limit_price: string };
  };

const UNFILLED = { filled_qty: '0', filled_avg_price: null, replaced_by: null };
const REPEATED_ID = error(422, 40010001, 'client_order_id must be unique');
const unprocessable = (message: string): Reply => error(422, 42210000, message);

/** Puts a request in the ledger, and serves it unless it is the one that was to be refused. */
function receive(
  account: Account,
  request: Omit<Arrival, 'atMs' | 'executed' | 'refused'>,
  serve: (arrival: Arrival) => Reply,
): Reply {
  const { next } = account;
  const arrival = { ...request, atMs: account.nowMs(), executed: false, refused: false };
  account.arrivals.push(arrival);
  account.hidingUntilMs = next.lateMs === undefined ? undefined : arrival.atMs + next.lateMs;
  const reply = next.refused ? error(403, 40310000, 'account is not authorized to trade') : serve(arrival);
  catchUp(account);
  arrival.refused = reply[0] >= 400;
  account.hidingUntilMs = next.lateMs = next.refused = undefined;
  return reply;
}

export function place(account: Account, order: NewOrder): Reply {
  const { symbol, side, type, client_order_id: ref } = order;
  const levels = stated({
    quantity: order.qty,
    limitPrice: order.limit_price,
    stopPrice: order.stop_price,
    stopLoss: order.stop_loss?.stop_price,
    takeProfit: order.take_profit?.limit_price,
  });
  return receive(account, { kind: 'place', ref, symbol, side, type, ...levels }, (arrival) => {
    const name = symbol.toUpperCase();
    // A coin's pair with the dollar may be written without its slash.
    const pair = account.coins.has(name) ? name.replace(/USD$/, '/USD') : name;
    const positionId = pair.replace(/\/.*/, 'USD');
    const refusal = objection(account, { ...order, symbol: pair }, positionId);
    if (refusal) return refusal;

    const group = open(account, { ...order, symbol: pair }, positionId);
    const { row } = entryOf(group);
    Object.assign(arrival, { executed: true, orderId: row.id });
    // As at Alpaca, the answer comes before any fill.
    const answer = withLegs(account, row, (leg) => ({ ...leg }));
    match(account, group, arrival.atMs);
    return [200, answer];
  });
}

function objection(account: Account, order: NewOrder, positionId: string): Reply | undefined {
  const { symbol, side, qty, position_intent: intent } = order;
  if (account.byClientId.has(order.client_order_id ?? '')) return REPEATED_ID;
  if (symbol === 'NOSUCH') return unprocessable('asset "NOSUCH" not found');
  if (!(Number(qty ?? order.notional) > 0)) return error(422, 40010001, 'qty must be > 0');

  const position = account.positions.get(positionId) ?? 0;
  const closes = position * signOf(side) < 0;
  const inferred = `${side}_to_${closes ? 'close' : 'open'}`;
  if (intent && intent !== inferred)
    return unprocessable(`position intent mismatch, inferred: ${inferred}, specified: ${intent}`);
  // No order takes a position through zero, and no coin is sold short.
  if (closes || (side === 'sell' && symbol.includes('/'))) {
    const available = Math.max(0, rounded(Math.abs(position) - heldForOrders(account, positionId)));
    if (Number(qty) > available)
      return error(403, 40310000, `insufficient qty available for order (requested: ${qty}, available: ${available})`);
  }
  const isOpposite = (group: Group): boolean => group.positionId === positionId && activeLine(group)?.row.side !== side;
  return account.state.refusesWashTrades && order.type === 'market' && [...account.working].some(isOpposite)
    ? error(403, 40310000, 'potential wash trade detected. use complex orders')
    : undefined;
}

function open(account: Account, { stop_loss, take_profit, ...order }: NewOrder, positionId: string): Group {
  const group: Group = { lines: [], positionId, ref: order.client_order_id, placedAtMs: account.nowMs() };
  const { symbol, time_in_force, qty = null, order_class = '' } = order;
  const isCoin = symbol.includes('/');
  function add(role: Role, fields: Pick<Row, 'side' | 'type' | 'status'> & Partial<Row>): void {
    const row: Row = {
      id: account.newId(),
      client_order_id: fields.client_order_id ?? account.newId(),
      symbol,
      asset_class: isCoin ? 'crypto' : 'us_equity',
      order_class,
      time_in_force,
      qty,
      notional: null,
      limit_price: null,
      stop_price: null,
      replaces: null,
      submitted_at: new Date(group.placedAtMs).toISOString(),
      ...UNFILLED,
      ...fields,
    };
    const line: Line = { role, group, rows: [], row, filled: 0 };
    group.lines.push(line);
    addRow(account, line, row);
  }
  const leg = { side: order.side === 'buy' ? 'sell' : 'buy', status: 'held' } as const;
  add('entry', { ...order, status: 'accepted' });
  if (take_profit) add('take_profit', { ...leg, type: 'limit', ...take_profit });
  if (stop_loss) add('stop_loss', { ...leg, type: 'stop', ...stop_loss });
  if (isCoin) account.coins.add(positionId);
  account.groups.push(group);
  account.working.add(group);
  return group;
}

const firstIdOf = (line: Line | undefined): string | undefined => line && entryOf(line.group).rows[0]?.id;

/** The successor of an amendment that is under way is in mid-change too. */
function inTheWay(row: Row): Reply | undefined {
  if (row.status === 'pending_cancel') return unprocessable('order pending cancel');
  if (row.status.startsWith('pending')) return unprocessable('order pending replacement');
  return isLive(row) ? undefined : unprocessable(`order is already in "${row.status}" state`);
}

function promise(account: Account, line: Line, status: string, more: { successor?: Row; doomed?: boolean } = {}): void {
  const dueMs = account.nowMs() + account.state.confirmAfterMs;
  account.changes.push({ dueMs, arrival: account.arrivals.length - 1, line, statusBefore: line.row.status, ...more });
  update(account, line.row, { status });
}

export function cancel(account: Account, id: string): Reply {
  const { row, line } = account.byId.get(id) ?? {};
  return receive(account, { kind: 'cancel', orderId: firstIdOf(line) }, () => {
    if (!row || !line) return ORDER_NOT_FOUND;
    const refusal = inTheWay(row);
    if (!refusal) promise(account, line, 'pending_cancel');
    return refusal ?? [204];
  });
}

export function amend(account: Account, id: string, patch: Patch): Reply {
  const { row, line } = account.byId.get(id) ?? {};
  const { qty: quantity, limit_price: limitPrice, stop_price: stopPrice, client_order_id: ref } = patch;
  const levels =
    line && line.role !== 'entry'
      ? stated({ quantity, stopLoss: stopPrice, takeProfit: limitPrice })
      : stated({ quantity, limitPrice, stopPrice });
  return receive(account, { kind: 'amend', ref, orderId: firstIdOf(line), ...levels }, ({ atMs }) => {
    if (!row || !line) return ORDER_NOT_FOUND;
    if (account.byClientId.has(ref ?? '')) return REPEATED_ID;
    if (row.status === 'accepted') return unprocessable('cannot replace order in accepted status');
    if (row.notional) return unprocessable('cannot replace a notional order');
    const refusal = inTheWay(row);
    if (refusal) return refusal;

    const fate = account.next.patch;
    account.next.patch = undefined;
    const successor: Row = {
      ...row,
      ...patch,
      ...UNFILLED,
      id: account.newId(),
      client_order_id: ref ?? account.newId(),
      replaces: row.id,
      status: 'pending_new',
      submitted_at: new Date(atMs).toISOString(),
    };
    addRow(account, line, successor);
    promise(account, line, 'pending_replace', { successor, doomed: fate === 'rejected' });
    return fate === 'refused_yet_replaced' ? unprocessable('order is not open') : [200, { ...successor }];
  });
}
