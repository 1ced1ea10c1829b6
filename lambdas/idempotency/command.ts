import type { Context } from '../core/context.ts';
import { newToken } from '../core/ids.ts';
import type { Refusal } from '../core/refusal.ts';
import type { Caller } from '../credentials/api-key.ts';
import type { Attribution } from '../model/attribution.ts';
import type { Repeat } from './key-history.ts';
import { type CompletedKey, ttlAfter } from './key-record.ts';
import type { Effect } from './key-store.ts';
import { type Fields, type KeyedRequest, scopes } from './keyed-request.ts';
import type { Recollection } from './standing.ts';

/** A mutating call, as its HTTP headers describe it. */
export interface Call {
  caller: Caller;
  attribution: Attribution;
  /** Until when the caller will wait for a first call that is still running. */
  waitUntilMs: number;
}

export interface Plan<T> extends Effect {
  kind: 'planned';
  value: T;
  createdId?: string;
}

/** The key that a command is about to take. */
export interface FreeKey {
  hash: string;
  /** Set when the expired-key guard objects to this request. */
  repeat: Repeat | undefined;
  /** The key had no record at all, so the commit fails if anyone has written one since. */
  isNew: boolean;
}

/** A mutation that `runOnce` can make safe to retry. */
export interface Command<State, T> {
  call: Call;
  request: KeyedRequest;
  /** True if `plan` calls out, to a hook or a broker's login. It then runs under a claim on the key. */
  isSlow(state: State): boolean;
  /** Reads what `plan` needs, in the same call as the key. It runs before authentication, so it must only read. */
  read(keyHash: string): Promise<State>;
  /** Decides, and writes nothing. */
  plan(state: State, key: FreeKey): Promise<Plan<T> | Refusal>;
  recall(record: CompletedKey): Promise<Recollection<T>>;
}

/** For a route whose key is optional and private to the credential. Without one, the call is unlike any other. */
export function credentialRequest(context: Context, { caller, attribution }: Call, fields: Fields): KeyedRequest {
  const key = attribution.idempotencyKey ?? newToken(context.random);
  return { scope: scopes.credential(caller), key, fields: { route: attribution.route, ...fields } };
}

/** For a call that is over when it commits. */
export function retainedFromNow({ clock, settings }: Context): Pick<Effect, 'expiresAtMs' | 'ttl'> {
  const expiresAtMs = clock.nowMs() + settings.keyRetentionMs;
  return { expiresAtMs, ttl: ttlAfter(expiresAtMs) };
}
