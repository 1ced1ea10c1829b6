import type { Ledger, LedgerOrder, Levels } from '../brokers/simulated-broker.ts';
import type { FeedEvent, View } from './views.ts';

/** All that the auditor is given about one account. It shares no code with the product, and never sees the table. */
export interface Evidence extends BrokerEvidence {
  intents: Intent[];
  restrictions: Restriction[];
  cumulative?: Cumulative;
  /** Since before the first order, the token may change and close only what it opened. */
  ownOrdersOnly?: boolean;
  /** The operations that a person tried to settle by hand. */
  resolved: string[];
  /** Every operation and every batch, as the API showed them at `nowMs`. */
  operations: View[];
  batches: View[];
  /** What a bot that follows the feed had been told by then, if there is one. */
  feed?: FeedEvent[];
  /** The events that a webhook had taken by then, if there is one. It asks for every type. */
  deliveredIds?: string[];
  connectionState?: string;
  nowMs: number;
  /** When the faults stopped. */
  calmAtMs: number;
  /** The longest that can pass from a function's start until its request arrives. */
  flightMs: number;
  /** The longest that can pass from a function's start until its write lands, whatever has become of the function. */
  commitMs: number;
  /** How far a function's clock may be off. */
  skewMs: number;
}

export const PLATFORMS = ['hedging', 'netting', 'mt4', 'alpaca'] as const;
export type Platform = (typeof PLATFORMS)[number];

export interface BrokerEvidence {
  platform: Platform;
  settleAfterMs: number;
  ledger: Ledger;
  /** The first id of each position that has had another. */
  positionIds: Record<string, string>;
  /** Requests with a ref that left Orderonce and never arrived. */
  lostRequests: { ref: string; atMs: number }[];
  /** When the broker was told to refuse the next request for good. */
  refusalsAtMs: number[];
  /** Each price that the market has had. The ledger does not say when a stop was triggered. */
  prices: { symbol: string; price: number; atMs: number }[];
  /** The refs that the broker shows garbled. */
  garbledRefs: string[];
  requestsPerMinute?: number;
  /** When each request of Orderonce's own work left, in order. Only the simulator can tell those from a caller's. */
  ownRequestsAtMs?: number[];
}

export type Terms = Pick<LedgerOrder, 'symbol' | 'side' | 'type' | 'quantity'> & Levels;

/** A stop-loss or take-profit of 0 is one to take off. */
export type Changes = Levels & { quantity?: number };

export const CHANGEABLE = ['quantity', 'limitPrice', 'stopPrice', 'stopLoss', 'takeProfit'] as const;

/** `resends` says that it is to be sent again if it is proven lost. */
export interface Place {
  kind: 'place';
  terms: Terms;
  resends: boolean;
  stage?: number;
}

/** What one operation should do. A `target` is the ref of an order, or else the broker's id for it. */
export type Instruction =
  | Place
  | { kind: 'replace'; target: string; changes: Changes }
  | { kind: 'cancel'; target: string }
  /** With `positionId` it is for that position alone. */
  | { kind: 'amend'; target: string; changes: Changes; positionId?: string }
  | { kind: 'close'; positionId: string; quantity?: number; resends: boolean };

export type Wish =
  | Instruction
  | { kind: 'batch'; legs: Place[]; stopOnRejection?: boolean }
  | { kind: 'cancel_all' | 'liquidate' | 'close_symbol'; symbol?: string };

/** Something that a bot wanted done once, and all that it heard of it. */
export interface Intent {
  key: string;
  wish: Wish;
  route: 'v1' | 'metatrader';
  /** A token may only trade, and may be revoked. */
  credential: 'owner' | 'token';
  askedAtMs: number;
  sendByMs?: number;
  heard: Heard[];
}

/** What the API said. It was true at some moment between the two times. */
export interface Claim {
  view: View;
  askedAtMs: number;
  heardAtMs: number;
}

export interface Heard extends Claim {
  status: number;
  replayed: boolean;
  /** The request, a different one under the same key, or a void of the key. */
  after: 'request' | 'misuse' | 'void';
  /** No other request had been made under this key by the time of this answer. */
  alone: boolean;
}

/** A kill switch, the revocation or expiry of the token, or a limit, named by the reason that it gives a rejection. */
export interface Restriction {
  reason: 'account_undeployed' | 'key_revoked' | 'key_expired' | 'limit_exceeded';
  limits?: { symbols?: string[]; maxQuantity?: number; maxNotional?: number };
  askedAtMs: number;
  /** Infinity if it never was. */
  answeredAtMs: number;
  /** When its lifting was first asked for. */
  liftedAtMs: number;
}

/** The cumulative limits that an account has had since before its first order. */
export interface Cumulative {
  maxPosition?: number;
  maxOrdersPerMinute?: number;
  maxDailyLoss?: number;
  /** When its equity fell by `maxDailyLoss`. */
  lostAtMs?: number;
}
