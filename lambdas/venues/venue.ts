import type { Decimal } from '../core/decimal.ts';
import type { FieldError } from '../core/refusal.ts';
import type { Terms } from '../orders/terms.ts';

/** A broker, as routing sees it. No method throws for a fault of the venue or the network, and none retries. */
export interface Venue {
  /** What in these terms the venue cannot honour exactly. */
  unsupported(terms: Terms): FieldError[];
  checkLogin(untilMs: number): Promise<Login>;
  /** Makes at most one request. */
  place(order: { ref: string; terms: Terms }, untilMs: number): Promise<SendResult>;
  /** One pass over the account. Answers in the order asked. */
  lookUp(wanted: Wanted[], untilMs: number): Promise<Sighting[]>;
}

export interface VenueConnection {
  baseUrl: string;
  accountId: string;
  token: string;
  /** For each request. */
  timeoutMs: number;
}

export type Login = { kind: 'ok' } | { kind: 'refused' | 'unreachable'; message: string };

/** The venue's words, or ours where it gave none. */
export interface Verdict {
  numericCode?: number;
  stringCode?: string;
  message: string;
}

export type SendResult = { verdict: Verdict } & (
  | { kind: 'accepted'; report: Report }
  /** The venue itself said no. */
  | { kind: 'refused' }
  /** Proof that the order never arrived, so that it may be sent again. */
  | { kind: 'not_sent'; retryAfterMs?: number }
  /** Anything else. It may have traded. */
  | { kind: 'unclear' }
);

export interface Wanted {
  ref: string;
  terms: Terms;
  /** The order cannot have reached the venue before this. */
  sinceMs: number;
  venueOrderId?: string;
}

export type Sighting =
  | { kind: 'found'; report: Report }
  /** Every list was read to its end, and the ref is in none. */
  | { kind: 'absent' }
  /** The ref is there, but not yet in a state that says whether it took effect. */
  | { kind: 'undecided' }
  | { kind: 'failed'; message: string };

export interface Execution {
  id: string;
  quantity: Decimal;
  price: Decimal;
  time?: string;
}

/** What the venue has said of an order. What it has not said is absent, never guessed. */
export interface Report {
  status: 'acknowledged' | 'partially_filled' | 'filled' | 'canceled' | 'expired' | 'rejected';
  filledQuantity?: Decimal;
  averagePrice?: Decimal;
  executions?: Execution[];
  venueOrderId?: string;
  positionId?: string;
  /** The state in the venue's own record of the order. Absent until that record has been read. */
  venueStatus?: string;
}
