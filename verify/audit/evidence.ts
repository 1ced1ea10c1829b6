/** All that the auditor is given. It shares no code with the product, and never sees the table. */

/** A trade request that the venue did not turn away, and whether it carried it out. */
export interface Arrival {
  accountId: string;
  atMs: number;
  executed: boolean;
  actionType: string;
  clientId?: string;
  orderId?: string;
  positionId?: string;
  volume?: number;
  openPrice?: number;
  stopLoss?: number;
}

export interface VenueOrder {
  id: string;
  clientId?: string;
  state: string;
  volume: number;
  currentVolume: number;
}

export interface Ledger {
  arrivals: Arrival[];
  orders: VenueOrder[];
  /** Those that are still open. */
  positions: { id: string }[];
}

export interface OrderView {
  id: string;
  ref: string;
  type: string;
  status: string;
  quantity: string;
  filledQuantity: string | null;
  venueOrderId: string | null;
  positionId: string | null;
}

/** An operation, a batch, a void or a refusal, as the API showed it. */
export interface View {
  operationId?: string;
  kind?: string;
  outcome?: string;
  code?: string;
  voided?: boolean;
  createdAt?: string;
  idempotencyKey?: string;
  keyExpiresAt?: string | null;
  batchId?: string;
  order?: OrderView;
  replacedOrder?: OrderView;
  close?: { ref: string };
  venueOrderId?: string;
  legs?: View[];
}

export interface Heard {
  status: number;
  replayed: boolean;
  view: View;
  /** The request, a different one under the same key, or a void of the key. */
  after: 'request' | 'misuse' | 'void';
  /** No other request had been made under this key by the time of this answer. */
  alone: boolean;
}

/** Something that a bot wanted done once, and all that it heard of it. */
export interface Intent {
  key: string;
  /** The venue's own name for the account that it is meant for. */
  accountId: string;
  /** The quantities and prices that it alone uses, by which its requests are known at the venue. */
  marks: string[];
  sendByMs?: number;
  heard: Heard[];
}

export interface Evidence {
  intents: Intent[];
  ledger: Ledger;
  /** Every operation, as listed from the table once faults had stopped. */
  operations: View[];
  /** When the kill switch was first reached for. */
  firstUndeployMs: number;
  /** How much later than `sendBy` a request may arrive. */
  sendByGraceMs: number;
  /** How far a function's clock may be off. */
  skewMs: number;
}

export const VIOLATIONS = ['duplicate', 'lost', 'false outcome', 'two answers', 'late', 'unsettled', 'bug'] as const;

export interface Violation {
  kind: (typeof VIOLATIONS)[number];
  detail: string;
}

/** Cancels and whole closes have no mark. */
export function markOf({ actionType, volume, openPrice, stopLoss }: Arrival): string | undefined {
  const mark = actionType === 'POSITION_MODIFY' ? stopLoss : (openPrice ?? volume);
  return mark?.toString();
}

export function groupBy<T>(items: T[], keyOf: (item: T) => string | null | undefined): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key != null) groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}
