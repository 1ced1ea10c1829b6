import type { Attribution, Caller } from '../domain/attribution.ts';
import type { Context } from '../domain/context.ts';
import { newToken } from '../platform/ids.ts';
import type { Refusal } from '../platform/refusal.ts';
import { type CompletedKey, ttlAfter } from './key-record.ts';
import type { Replay } from './key-status.ts';
import type { Effect } from './key-store.ts';
import { type Fields, type KeyedRequest, scopes } from './keyed-request.ts';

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

/** A call other than a trade, which `runOnce` makes safe to retry. */
export interface Mutation<T> {
  request: KeyedRequest;
  /** `plan` calls out, as to a broker's login, so it runs under a claim on the key. */
  slow?: boolean;
  /** Decides, and writes nothing. */
  plan(): Promise<Plan<T> | Refusal>;
  replay(record: CompletedKey): Promise<Replay<T>>;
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
