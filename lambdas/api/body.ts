import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { parse } from 'lossless-json';
import { refuse } from '../platform/refusal.ts';
import { Refused } from './refused.ts';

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
