import type { Condition } from '../platform/table.ts';
import { SECOND_MS, TTL_SLACK_MS } from '../platform/timing.ts';

interface Owned {
  /** The token of the one request that wrote this record. */
  owner: string;
  ttl?: number;
}

interface Bound extends Owned {
  fingerprint: string;
  digests: Record<string, string>;
}

interface Covering {
  /** The expired record that this one was written over. The expired-key guard still needs it. */
  covers?: CompletedKey;
}

export interface ClaimedKey extends Bound, Covering {
  state: 'claimed';
  leaseUntilMs: number;
}

/** A request that had the key until it expired. */
export interface EarlierUse {
  fingerprint: string;
  pointer: string;
  expiredAtMs: number;
}

/** What the expired-key guard needs of the requests that had the key before the latest. */
export interface KeyHistory {
  /** Newest first. */
  earlier?: EarlierUse[];
  /** When the latest request expired that is missing from `earlier`. Any request could be a repeat of that one. */
  unlistedAtMs?: number;
}

export interface CompletedKey extends Bound, KeyHistory {
  state: 'completed';
  /** What a replay is built from: the id of a trade, or the answer to any other call. It never holds a secret. */
  pointer: string;
  /** Absent for an operation, whose retention starts only when it ends. */
  expiresAtMs?: number;
}

export interface VoidedKey extends Owned, Covering {
  state: 'voided';
  expiresAtMs: number;
}

export type KeyRecord = ClaimedKey | CompletedKey | VoidedKey;

export const completedIn = (record: KeyRecord | undefined): CompletedKey | undefined =>
  record?.state === 'completed' ? record : record?.covers;

/** Holds while the record is as it was read. The state is part of it, as a claim keeps its owner when it commits. */
export const unchanged = (record: KeyRecord | undefined): Condition =>
  record ? { owner: record.owner, state: record.state } : 'absent';

export const ttlAfter = (lastUseMs: number): number => Math.ceil((lastUseMs + TTL_SLACK_MS) / SECOND_MS);
