import type { Attribution } from './attribution.ts';
import { acceptedAtMs, accountIdOf, type Id, publicId } from './id.ts';
import { keyExpiresAtMs, type Operation, type Outcome, outcomeOf } from './operation.ts';

export type BatchKind = 'orders' | 'cancel_all' | 'liquidate' | 'close_symbol';

/** Several operations under one key. Stored format. */
export interface Batch {
  id: Id;
  orgId: string;
  kind: BatchKind;
  keyHash: string;
  retentionMs: number;
  by: Attribution;
  accountIds: string[];
  /** A leg with a stage waits for all earlier stages. A leg with none neither waits nor is waited for. */
  plan: { id: Id; stage?: number }[];
  /** Why the legs may not be all that was asked for. */
  shortfall?: string;
  /** Its key has been given a TTL, and it has left the index. */
  retired?: boolean;
}

/** A batch with its legs, in the order of its plan. */
export interface BatchState {
  batch: Batch;
  legs: Operation[];
}

/** What a trading key leads to. */
export type Trade = Operation | BatchState;

export const isBatch = (trade: Trade): trade is BatchState => 'legs' in trade;

export const accountIdsOf = (trade: Trade): string[] =>
  isBatch(trade) ? trade.batch.accountIds : [accountIdOf(trade.id)];

export const pointerTo = (trade: Trade): string =>
  isBatch(trade) ? publicId('bat', trade.batch.id) : publicId('op', trade.id);

export const outcomeOfTrade = (trade: Trade): Outcome => (isBatch(trade) ? batchOutcome(trade) : outcomeOf(trade));

/** Getting out of the market does not wait for the workflow. A batch of orders does. */
export const isUrgent = ({ kind }: Batch): boolean => kind !== 'orders';

/** Retention starts when the last leg closes. */
export function batchExpiresAtMs({ batch, legs }: BatchState): number | undefined {
  const ends = legs.map((leg) => keyExpiresAtMs(leg) ?? Number.POSITIVE_INFINITY);
  const lastMs = Math.max(acceptedAtMs(batch.id) + batch.retentionMs, ...ends);
  return Number.isFinite(lastMs) ? lastMs : undefined;
}

/** A summary. Each leg's own outcome is what counts. */
export function batchOutcome({ batch, legs }: BatchState): Outcome {
  const outcomes = new Set(legs.map(outcomeOf));
  if (outcomes.has('pending')) return 'pending';
  if (outcomes.has('unknown')) return 'unknown';
  const took = outcomes.has('applied') || outcomes.has('partial');
  if (outcomes.has('rejected')) return took ? 'partial' : 'rejected';
  if (outcomes.has('partial') || batch.shortfall) return 'partial';
  return took ? 'applied' : 'no_change';
}
