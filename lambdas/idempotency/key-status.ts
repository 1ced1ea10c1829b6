import type { Context } from '../domain/context.ts';
import { isGuarded } from './key-history.ts';
import type { ClaimedKey, CompletedKey, KeyRecord } from './key-record.ts';

/** What a completed key's first call has come to by now. */
export interface Replay<T> {
  value: T;
  /** When retention ends. Absent while it has not begun. */
  expiresAtMs: number | undefined;
  /** The first call is still at work. */
  running?: boolean;
}

export type KeyStatus<T> =
  /** `expired` is the previous use, for as long as the expired-key guard remembers it. */
  | { kind: 'free'; expired?: { record: CompletedKey; value: T; atMs: number } }
  | { kind: 'voided' }
  | { kind: 'claimed'; record: ClaimedKey }
  | { kind: 'bound'; record: CompletedKey; value: T; running: boolean };

/** Judges a key, as its store has read it, by the clock alone, so the answer is the same before and after TTL deletes its record. */
export async function keyStatusOf<T>(
  context: Context,
  record: KeyRecord | undefined,
  recall: (record: CompletedKey) => Promise<Replay<T>>,
): Promise<KeyStatus<T>> {
  const { clock } = context;
  switch (record?.state) {
    case undefined:
      return { kind: 'free' };
    case 'voided':
      return { kind: 'voided' };
    case 'claimed':
      return { kind: 'claimed', record };
    case 'completed': {
      if (record.expiresAtMs !== undefined && clock.nowMs() >= record.expiresAtMs) return { kind: 'free' };
      const { value, expiresAtMs = Number.POSITIVE_INFINITY, running = false } = await recall(record);
      if (clock.nowMs() < expiresAtMs) return { kind: 'bound', record, value, running };
      return isGuarded(context, expiresAtMs)
        ? { kind: 'free', expired: { record, value, atMs: expiresAtMs } }
        : { kind: 'free' };
    }
  }
}
