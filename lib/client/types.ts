/** What the API takes and gives. In an answer, `null` is what the venue has not said. */

/** Exact, and without trailing zeros. */
export type Decimal = string;
/** A string is kept exactly. A number is sent as JavaScript prints it, so `0.1 + 0.2` is not 0.3. */
export type DecimalInput = string | number;
/** RFC 3339, with a zone. */
export type Time = string;
export type TimeInput = Time | Date;

export type Side = 'buy' | 'sell';
export type OrderType = 'market' | 'limit' | 'stop' | 'stop_limit';
export type TimeInForce = 'gtc' | 'day' | 'gtd' | 'ioc' | 'fok' | 'opg' | 'cls';

/** Only `rejected` is proof that it did not happen, and only then may a fresh attempt take a new key. */
export type SettledOutcome = 'applied' | 'partial' | 'no_change' | 'rejected';
/** `pending` and `unknown` settle by themselves. Neither is a failure. */
export type Outcome = SettledOutcome | 'pending' | 'unknown';

export type OrderStatus =
  | 'accepted'
  | 'pending_route'
  | 'acknowledged'
  | 'partially_filled'
  | 'filled'
  | 'canceled'
  | 'expired'
  | 'replaced'
  | 'rejected'
  | 'unknown';

// Trading requests

/** What follows when an order or a close is proven never to have arrived. */
export type IfLost = 'resend' | 'reject';

/** What any trade may carry. */
export interface TradeRequest {
  /** Yours. A new order's is unique in its account for good. */
  clientOrderId?: string;
  /** It is not sent to the venue after this time, however late a retry gets through. */
  sendBy?: TimeInput;
  /** Overrides `unresolved_duplicate` and `idempotency_key_expired`. */
  allowDuplicate?: boolean;
}

export interface Levels {
  quantity?: DecimalInput;
  limitPrice?: DecimalInput;
  stopPrice?: DecimalInput;
  /** In an amendment or a replacement, 0 takes it off. */
  stopLoss?: DecimalInput;
  takeProfit?: DecimalInput;
}

export interface OrderRequest extends TradeRequest, Levels {
  symbol: string;
  side: Side;
  /** In money, in place of `quantity`. */
  notional?: DecimalInput;
  /** `market` by default. */
  type?: OrderType;
  timeInForce?: TimeInForce;
  /** With `gtd`. */
  expiresAt?: TimeInput;
  extendedHours?: boolean;
  comment?: string;
  /** `reject` by default. A replacement does not take it. */
  ifLost?: IfLost;
}

export interface AmendRequest extends TradeRequest, Levels {}

export interface CloseRequest extends TradeRequest {
  /** All of the position by default. */
  quantity?: DecimalInput;
  /** `resend` by default. */
  ifLost?: IfLost;
}

export interface FlattenRequest extends TradeRequest {
  /** Every symbol by default. */
  symbol?: string;
}

export interface BatchOrder extends OrderRequest {
  accountId: string;
  /** 0 to 100. It waits until the earlier stages have settled. */
  stage?: number;
}

export interface BatchRequest extends Omit<TradeRequest, 'clientOrderId'> {
  /** 500 at most. */
  orders: BatchOrder[];
  /** For the orders that do not say. */
  ifLost?: IfLost;
}

export interface AllocationRequest extends Omit<OrderRequest, 'notional'> {
  quantity: DecimalInput;
  lotStep: DecimalInput;
  accounts: { accountId: string; weight: DecimalInput }[];
}

/** Only `key` is needed. `accountId` keeps it to one account; `action` and `target` say which call of that name is meant. */
export interface KeyName {
  key: string;
  accountId?: string;
  action?: string;
  target?: string;
}

export interface Resolution {
  /** It may be left out when `status` is given. */
  outcome?: 'applied' | 'rejected';
  /** How an order or a close stands. `filled` needs the `quantity` and average `price` of its fills. */
  status?: 'filled' | 'canceled' | 'acknowledged';
  quantity?: DecimalInput;
  price?: DecimalInput;
  /** How you know. It goes in the audit log. */
  evidence: string;
  venueOrderId?: string;
}

// Trading answers

export interface Terms {
  symbol: string;
  side: Side;
  type: OrderType;
  quantity?: Decimal;
  notional?: Decimal;
  limitPrice?: Decimal;
  stopPrice?: Decimal;
  stopLoss?: Decimal;
  takeProfit?: Decimal;
  timeInForce: TimeInForce;
  expiresAt?: Time;
  extendedHours?: boolean;
  clientOrderId?: string;
}

export interface Execution {
  id: string;
  quantity: Decimal;
  price: Decimal;
  time?: Time;
}

export interface Fills {
  filledQuantity: Decimal | null;
  averagePrice: Decimal | null;
  executions: Execution[];
  /** Orderonce's own name for it at the venue. */
  ref: string;
  venueOrderId: string | null;
  venueStatus: string | null;
  /** The venue's ids of further orders with this ref. */
  duplicates?: string[];
  /** It is working by Orderonce's record, and the venue has not shown it since then. */
  missingSince?: Time;
  /** Each time that the venue contradicted what had been reported. */
  breaks?: { time: Time; was: OrderStatus; became: OrderStatus }[];
}

/** A stop-loss or take-profit. */
export interface OrderLeg {
  role: 'stop_loss' | 'take_profit';
  status: 'waiting' | 'working' | 'filled' | 'canceled';
  price: Decimal;
  filledQuantity?: Decimal;
  averagePrice?: Decimal;
  venueOrderId?: string;
}

export interface Order extends Terms, Fills {
  id: string;
  /** Goes up with each change. Of two views of an order, keep the higher. */
  version: number;
  accountId: string;
  operationId: string;
  status: OrderStatus;
  comment?: string;
  positionId: string | null;
  legs: OrderLeg[];
  replaces?: string;
  replacedBy?: string;
  createdAt: Time;
}

/** What an operation and a batch share. */
export interface TradeRecord {
  operationId: string;
  outcome: Outcome;
  /** Null until it settles. */
  is_effective: boolean | null;
  createdAt: Time;
  idempotencyKey: string | null;
  /** Null while it is unsettled or its order is working. */
  keyExpiresAt: Time | null;
  audit: { actor: string; reason: string | null; key_id?: string };
}

/** One instruction, and what became of it. */
export interface Operation extends TradeRecord {
  kind: 'place' | 'cancel' | 'amend' | 'close';
  accountId: string;
  batchId?: string;
  /** How a rejection is known, as in `venue_refused`. */
  reason?: string;
  /** How often it has been sent. */
  attempts: number;
  message: string;
  /** The venue's own codes. */
  numericCode: number | null;
  stringCode: string | null;
  sendBy: Time | null;
  /** The order that it placed or acted on. */
  order?: Order;
  replacedOrder?: Order;
  positionId?: string;
  close?: Fills & { quantity: Decimal | null };
}

export interface Placement extends Operation {
  order: Order;
}

/** Its `outcome` is only a summary: each leg's own is what counts. */
export interface Batch<Leg extends Operation = Operation> extends TradeRecord {
  id: string;
  kind: 'orders' | 'cancel_all' | 'liquidate' | 'close_symbol';
  /** Why the legs may not be all that was asked for. */
  message?: string;
  /** On a settled liquidation: the positions that are still open. Null if the venue could not be read. */
  remaining?: { id: string; symbol: string; side: Side; quantity: Decimal }[] | null;
  legs: Leg[];
}

export type Trade = Operation | Batch;

/** `replayed` is true when an earlier request made it, which may be an earlier attempt of this same call. */
export type Answered<T> = T & { replayed: boolean };

export type Settled<T extends Trade> = T & { outcome: SettledOutcome };

export interface DryRun {
  dryRun: true;
  legs: { accountId: string; stage: number; order: Terms }[];
}

/** Either nothing has traded under the name and nothing will, or this is what did. */
export type Voiding =
  | { voided: true; expired?: Trade }
  | ({ voided: false } & Trade)
  /** The name is in use, but not by anything that this API key may see. */
  | { voided: false; operationId?: undefined };

export interface Trace {
  operation: Trade;
  related: Operation[];
  timeline: { time: Time; type: string; operationId: string; message: string; id?: string }[];
}

// Reads

export interface Page<T> {
  items: T[];
  nextCursor?: string | null;
}

export interface Period {
  from?: TimeInput;
  to?: TimeInput;
}

export interface OperationFilter extends Period {
  accountId?: string;
  outcome?: Outcome;
  /** Only the working orders and closes that their venue has stopped showing. */
  missing?: true;
}

export interface OrderFilter extends Period {
  status?: OrderStatus | 'open';
  symbol?: string;
  side?: Side;
}

export interface Position {
  id: string;
  symbol: string;
  side: Side;
  quantity: Decimal;
  averagePrice?: Decimal;
  stopLoss?: Decimal;
  takeProfit?: Decimal;
  unrealizedProfit?: Decimal;
}

/** The ids are null for a trade that was made outside Orderonce. */
export interface AccountExecution extends Execution {
  symbol?: string;
  side?: Side;
  venueOrderId?: string;
  positionId?: string;
  operationId: string | null;
  orderId: string | null;
}

export interface Balance {
  currency: string | null;
  balance: Decimal | null;
  equity: Decimal | null;
  /** Free margin, or buying power. */
  available: Decimal | null;
}

export interface Traces {
  items: Trace[];
  /** More than these go by the id. Give `accountId`. */
  truncated: boolean;
}

export interface AuditEntry {
  time: Time;
  /** As in `account.created`. */
  type: string;
  actor: string;
  reason: string | null;
  route: string;
  idempotencyKey: string | null;
  key_id: string | null;
  outcome?: Outcome | 'refused';
  /** Each type has details of its own. */
  [detail: string]: unknown;
}

// Accounts, keys and hooks

export type DeploymentState = 'DEPLOYED' | 'UNDEPLOYED';

export interface Limits {
  symbols?: string[];
  maxQuantity?: DecimalInput;
  maxNotional?: DecimalInput;
}

export interface Venue {
  /** `paper`, `metatrader`, `alpaca`, or one of your own. */
  type: string;
  baseUrl?: string;
  secondUrl?: string;
  accountId?: string;
  timeoutMs: number;
  settleAfterMs: number;
  requestsPerMinute: number;
}

export interface VenueRequest extends Partial<Omit<Venue, 'secondUrl'>> {
  /** The venue's secrets, such as `token`, or `keyId` and `secretKey`. */
  [secret: string]: string | number | undefined;
}

export interface AccountRequest {
  name: string;
  venue?: VenueRequest;
  /** In a change, a limit that is left out stays, and `null` removes it. */
  limits?: { [Name in keyof Limits]?: Limits[Name] | null } | null;
  provisioningProfileId?: string;
}

export interface Account {
  id: string;
  name: string;
  state: DeploymentState;
  venue: Venue;
  reliability: 'regular' | 'high';
  provisioningProfileId: string | null;
  limits: Limits | null;
  /** Whether it has limits. They always hold. */
  riskManagementApiEnabled: boolean;
  createdAt: Time;
}

export interface Organisation {
  id: string;
  name: string;
  state: DeploymentState;
}

export type ApiKeyRole = 'admin' | 'token' | 'agent' | 'sandbox' | 'readonly' | 'narrowed';

export interface ApiKeyRequest {
  name?: string;
  /** Every account by default. */
  accountIds?: string[];
  /** For an agent key. */
  limits?: Limits;
  /** For a narrowed token. */
  readOnly?: boolean;
}

export interface ApiKey {
  id: string;
  role: ApiKeyRole;
  name: string | null;
  access: 'read' | 'trade' | 'manage' | 'own';
  accountIds: string[] | null;
  limits?: Limits;
  parentId?: string;
  createdAt: Time;
}

/** A pre-trade hook or a webhook. */
export interface HookRequest {
  url: string;
  name?: string;
  accountIds?: string[];
}

export interface Hook {
  id: string;
  name: string | null;
  url: string;
  accountIds: string[] | null;
  createdAt: Time;
}

/** A secret is shown once. If that answer was lost, the retry has null and a `notice`: rotate it to get another. */
export type WithSecret<T> = T & { secret: string | null; notice?: string };

/** An RFC 9457 document. Some codes add facts, such as the `operationId` that a duplicate repeats. */
export interface Problem {
  code: string;
  detail: string;
  errors?: { field: string; message: string }[];
  [fact: string]: unknown;
}
