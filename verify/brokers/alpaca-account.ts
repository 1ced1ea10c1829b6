import type { Arrival, BrokerOptions, LedgerFill, LedgerOrder, LevelChange, Side } from './simulated-broker.ts';

/** What one imitated Alpaca account holds. */

/** How the broker behaves. A test may change any of it at any time, through `state`. */
export interface Habits {
  /** A cancel or an amendment is carried out only by `confirm`. */
  manual: boolean;
  /** Otherwise it is carried out this long after it was asked for. */
  confirmAfterMs: number;
  /** Which generations of an amended leg its parent lists. */
  legsListed: 'first' | 'latest' | 'all';
  /** Whether the order that an amendment makes of a bracket's entry lists the legs too. */
  successorListsLegs: boolean;
  /** Whether `status=open` lists an order that is `held`, as a filled bracket's stop-loss is. Users report that it does not. */
  listsHeld: boolean;
  /** How a take-profit ends when its stop-loss fills. `replaced_by_winner` also names the stop-loss as its successor. */
  losingLeg: 'canceled' | 'replaced' | 'replaced_by_winner';
  /** A market order is refused while an order on the other side is open. */
  refusesWashTrades: boolean;
  /** While it is false, orders for shares stay `accepted`. Coins always trade. */
  marketOpen: boolean;
  /** The share of a bought coin that is kept as the fee. */
  coinFee: number;
}

export type AlpacaOptions = BrokerOptions & Habits;
export type Role = 'entry' | 'stop_loss' | 'take_profit';

/** An order as Alpaca shows it. */
export interface Row {
  id: string;
  client_order_id: string;
  symbol: string;
  asset_class: 'us_equity' | 'crypto';
  order_class: string;
  side: Side;
  type: LedgerOrder['type'];
  time_in_force: string;
  position_intent?: string;
  extended_hours?: boolean;
  qty: string | null;
  notional: string | null;
  limit_price: string | null;
  stop_price: string | null;
  filled_qty: string;
  filled_avg_price: string | null;
  status: string;
  replaces: string | null;
  replaced_by: string | null;
  submitted_at: string;
}

export interface FillRow {
  id: string;
  activity_type: 'FILL';
  order_id: string;
  side: Side;
  symbol: string;
  qty: string;
  price: string;
  transaction_time: string;
}

/** One message of `trade_updates`. Only a fill has the last four fields. */
export interface TradeUpdate {
  /** `fill`, `partial_fill`, `order_replace_rejected`, or the order's new status. */
  event: string;
  order: Row;
  timestamp: string;
  execution_id?: string;
  price?: string;
  qty?: string;
  position_qty?: string;
}

export type UpdateListener = (update: TradeUpdate) => void;

/** An entry or a leg, with every order that amendments have made of it. */
export interface Line {
  role: Role;
  group: Group;
  /** Oldest first, those that were rejected included. */
  rows: Row[];
  /** The one that is in force. */
  row: Row;
  filled: number;
  /** Its stop price has been reached. */
  triggered?: boolean;
}

/** An order with its legs. */
export interface Group {
  /** The entry comes first. */
  lines: Line[];
  positionId: string;
  ref?: string;
  placedAtMs: number;
  endedAtMs?: number;
}

/** A cancel or an amendment that has been taken, and not yet carried out. */
export interface Change {
  dueMs: number;
  arrival: number;
  line: Line;
  /** What the order goes back to if the amendment fails. */
  statusBefore: string;
  successor?: Row;
  doomed?: boolean;
}

export const FIRST_PRICE = 1.0849;
const ENDED = new Set(['filled', 'canceled', 'expired', 'replaced', 'rejected']);

export const isLive = ({ status }: Row): boolean => !ENDED.has(status);
export const rounded = (value: number): number => Number(value.toFixed(9));
export const signOf = (side: Side): number => (side === 'buy' ? 1 : -1);
export const entryOf = ({ lines }: Group): Line => lines[0] as Line;

export function newAccount({ nowMs, fraction }: BrokerOptions, habits: Habits) {
  const hex = (digits: number): string =>
    Math.floor(fraction() * 16 ** digits)
      .toString(16)
      .padStart(digits, '0');
  let serial = 0;
  return {
    nowMs,
    /** The serial keeps ids apart even where `fraction` is constant. */
    newId: (): string => `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${(++serial).toString(16).padStart(12, '0')}`,
    state: { ...habits, price: FIRST_PRICE, throttled: 0, equity: 1000.5 },
    prices: new Map<string, number>(),
    /** What the next request of the right kind meets. */
    next: {} as { atMost?: number; refused?: boolean; lateMs?: number; patch?: 'rejected' | 'refused_yet_replaced' },

    orders: [] as Row[],
    byId: new Map<string, { row: Row; line: Line; index: number }>(),
    byClientId: new Map<string, Row>(),
    /** Those with an order that has not ended. */
    working: new Set<Group>(),
    changes: [] as Change[],
    fills: [] as FillRow[],
    fillIndex: new Map<string, number>(),
    fillsByOrder: new Map<string, FillRow[]>(),
    /** Below 0 if short. */
    positions: new Map<string, number>(),
    coins: new Set<string>(),

    /** While a request that shows late is being served: until when. */
    hidingUntilMs: undefined as number | undefined,
    /** What reads show in place of these orders; nothing, for one that is new. */
    hiddenRows: new Map<Row, { untilMs: number; was?: Row }>(),
    hiddenFills: new Map<FillRow, { untilMs: number; positionId: string; change: number }>(),

    listeners: new Set<UpdateListener>(),

    groups: [] as Group[],
    arrivals: [] as Arrival[],
    ledgerFills: [] as LedgerFill[],
    levelChanges: [] as LevelChange[],
  };
}

export type Account = ReturnType<typeof newAccount>;

export function addRow(account: Account, line: Line, row: Row): void {
  line.rows.push(row);
  account.byId.set(row.id, { row, line, index: account.orders.push(row) - 1 });
  account.byClientId.set(row.client_order_id, row);
  if (account.hidingUntilMs !== undefined) account.hiddenRows.set(row, { untilMs: account.hidingUntilMs });
  announce(account, row, { event: row.status });
}

/** The stream tells of a change at once, even while reads hide it. */
export function announce(account: Account, row: Row, news: Partial<TradeUpdate> & { event: string }): void {
  for (const listener of account.listeners)
    listener({ order: { ...row }, timestamp: new Date(account.nowMs()).toISOString(), ...news });
}

/** Every change to an order goes through here, so that it can be hidden from reads. A fill is announced once it is booked. */
export function update(account: Account, row: Row, fields: Partial<Row>, event = fields.status): void {
  const { hidingUntilMs: untilMs, hiddenRows } = account;
  if (untilMs !== undefined && !hiddenRows.has(row)) hiddenRows.set(row, { untilMs, was: { ...row } });
  Object.assign(row, fields);
  if (event && !fields.filled_qty) announce(account, row, { event });
}

/** What a line may still trade. The legs of a bracket share one quantity. */
export function leftOf({ role, group, row, filled }: Line): number {
  if (role === 'entry') return rounded(Number(row.qty) - filled);
  return rounded(group.lines.reduce((left, line) => left + (line.role === 'entry' ? line.filled : -line.filled), 0));
}

/** The one live order of a group that can trade now. Of two legs it is either. */
export function activeLine(group: Group): Line | undefined {
  const entry = entryOf(group);
  return isLive(entry.row) ? entry : group.lines.find(({ row }) => isLive(row));
}

/** How much of a position its open closing orders hold. */
export function heldForOrders(account: Account, positionId: string): number {
  const side = (account.positions.get(positionId) ?? 0) > 0 ? 'sell' : 'buy';
  let held = 0;
  for (const group of account.working) {
    const line = group.positionId === positionId ? activeLine(group) : undefined;
    if (line?.row.side === side && line.row.qty) held += leftOf(line);
  }
  return rounded(held);
}
