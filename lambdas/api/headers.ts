import { isUtf8 } from 'node:buffer';
import type { Attribution, Caller } from '../domain/attribution.ts';
import { keyFault, unquoted } from '../idempotency/keyed-request.ts';
import { refuse } from '../platform/refusal.ts';
import { characterCount, withoutUnprintable } from '../platform/text.ts';
import { MAX_WAIT_MS, SECOND_MS } from '../platform/timing.ts';
import { Refused } from './refused.ts';

/** As API Gateway passes them: names in lower case, repeats joined by commas. */
export type Headers = Record<string, string | undefined>;

export const MAX_ACTOR_CHARACTERS = 200;
export const MAX_REASON_CHARACTERS = 500;
const RESERVED_ACTOR = /^(api-key|user|firebase):/i;

export const presentedKey = (headers: Headers): string | undefined =>
  /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? headers['auth-token'];

export function idempotencyKey(headers: Headers): string | undefined {
  const header = headers['idempotency-key'];
  if (header === undefined) return undefined;
  const key = unquoted(header);
  const fault = keyFault(key);
  if (fault) throw new Refused(refuse('invalid_idempotency_key', `Idempotency-Key ${fault}.`));
  return key;
}

/** RFC 7240. A preference that is not understood is ignored, and a wait beyond the limit is cut to it. */
export function preferences({ prefer = '' }: Headers): { respondAsync: boolean; waitMs: number } {
  const waitSeconds = Number(/(?:^|[,;])\s*wait\s*=\s*"?(\d+)/i.exec(prefer)?.[1] ?? 0);
  return {
    respondAsync: /(?:^|[,;])\s*respond-async\s*(?:$|[,;])/i.test(prefer),
    waitMs: Math.min(waitSeconds * SECOND_MS, MAX_WAIT_MS),
  };
}

export const actorOf = (caller: Caller): string => `api-key:${caller.credentialId}`;

/** A broken escape is left as it stands, so "up 5%" is kept. */
const percentDecode = (text: string): string =>
  text.replace(/(%[0-9a-f]{2})+/gi, (run) => {
    const bytes = Buffer.from(run.replaceAll('%', ''), 'hex');
    return isUtf8(bytes) ? bytes.toString() : run;
  });

export function actorAndReason(
  headers: Headers,
  caller: Caller,
  defaultActor: string,
): Pick<Attribution, 'actor' | 'reason'> {
  // Cleaned first, so that no invisible character can hide a reserved prefix.
  const actor = withoutUnprintable(headers['x-actor'] ?? '').trim() || defaultActor;
  if (RESERVED_ACTOR.test(actor.replace(/\p{Cf}/gu, '').trim()) && actor !== actorOf(caller)) {
    throw new Refused(refuse('invalid_actor', `X-Actor has a reserved prefix, and this caller is ${actorOf(caller)}.`));
  }
  if (characterCount(actor) > MAX_ACTOR_CHARACTERS) {
    throw new Refused(refuse('invalid_actor', `X-Actor must have at most ${MAX_ACTOR_CHARACTERS} characters.`));
  }
  const reason = withoutUnprintable(percentDecode(headers['x-reason'] ?? '')).trim();
  if (characterCount(reason) > MAX_REASON_CHARACTERS) {
    throw new Refused(refuse('invalid_reason', `X-Reason must have at most ${MAX_REASON_CHARACTERS} characters.`));
  }
  return { actor, reason: reason || undefined };
}
