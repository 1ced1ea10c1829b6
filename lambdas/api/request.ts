import { isUtf8 } from 'node:buffer';
import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { parse } from 'lossless-json';
import { UNAUTHORIZED } from '../accounts/credentials/credential.ts';
import type { Attribution, Caller } from '../domain/attribution.ts';
import { keyFault, unquoted } from '../idempotency/keyed-request.ts';
import { type Refusal, refuse, refuseField } from '../platform/refusal.ts';
import { characterCount, withoutUnprintable } from '../platform/text.ts';
import { MAX_WAIT_MS, SECOND_MS } from '../platform/timing.ts';
import { Refused } from './reply.ts';

/** Reads the parts of an HTTP request: its body, its query and its headers. */

/** A batch of 500 orders is about 80 KB. */
const MAX_BODY_BYTES = 1024 * 1024;

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function bodyBytes({ body = '', isBase64Encoded }: APIGatewayProxyEventV2): Uint8Array<ArrayBuffer> {
  const bytes = Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8');
  if (bytes.length <= MAX_BODY_BYTES) return bytes;
  throw new Refused(refuse('body_too_large', `The body has ${bytes.length} bytes; the limit is ${MAX_BODY_BYTES}.`));
}

/**
 * Refuses a repeated member. A number comes out as a symbol described by its digits: it loses none of them, and no
 * schema can take it for a string or an object.
 */
export function parseJson(bytes: Uint8Array): unknown {
  try {
    // No body is an empty one, as for a cancel.
    return parse(utf8.decode(bytes).trim() || '{}', null, Symbol);
  } catch (error) {
    const cause = error instanceof RangeError ? 'It is nested too deeply' : (error as Error).message.slice(0, 200);
    throw new Refused(refuse('invalid_json', `The body must be a JSON object in UTF-8. ${cause}.`));
  }
}

/** Whatever its `Content-Type`. */
export const readBody = (event: APIGatewayProxyEventV2): unknown => parseJson(bodyBytes(event));

export function readQuery({ rawQueryString }: APIGatewayProxyEventV2): Record<string, string> {
  return Object.fromEntries(new URLSearchParams(rawQueryString));
}

/** For a route that changes something. Ignored, `?symbol=` would liquidate everything, and `?dryRun=true` would trade. */
export const strayQuery = ({ rawQueryString }: APIGatewayProxyEventV2): Refusal | undefined =>
  rawQueryString ? refuseField('query', 'is not read by this route; send its fields in the JSON body') : undefined;

/** As API Gateway passes them: names in lower case, repeats joined by commas. */
export type Headers = Record<string, string | undefined>;

export const MAX_ACTOR_CHARACTERS = 200;
export const MAX_REASON_CHARACTERS = 500;
const RESERVED_ACTOR = /^(api-key|user|firebase):/i;

/** Where a route finds the caller's API key. */
export interface KeySource {
  /** May throw `Refused`. */
  find(event: APIGatewayProxyEventV2): string | undefined;
  /** For a key that is missing or not valid. */
  unauthorized: Refusal;
}

export const presentedKey = (headers: Headers): string | undefined =>
  /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? headers['auth-token'];

export const KEY_IN_HEADER: KeySource = { find: ({ headers }) => presentedKey(headers), unauthorized: UNAUTHORIZED };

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
