import { checkedKey } from './keys.ts';
import type { RequestOptions } from './options.ts';

/** How a call is written. What is wrong with one is found here, before anything is sent, and is a `TypeError`. */

export function checkedUrl(url: string): string {
  if (/^https?:\/\/[^\s?#@]+$/i.test(url) && URL.canParse(url)) return url.replace(/\/+$/, '');
  throw new TypeError('The URL must be like https://example.com, with no query and no password.');
}

/** The message leaves it out, where that of `fetch` would put it in a log. */
export function checkedApiKey(apiKey: string): string {
  if (typeof apiKey === 'string' && /^[!-~]+$/.test(apiKey.trim())) return apiKey.trim();
  throw new TypeError('The API key is missing, or has characters that no API key has.');
}

/** A URL drops a segment of dots, so such an id, or an empty one, would call some other route. */
export function segment(id: string): string {
  if (id == null || /^\.{0,2}$/.test(id)) throw new TypeError(`${JSON.stringify(id)} is not an id.`);
  return encodeURIComponent(id);
}

export function target(url: string, path: string, query: object = {}): string {
  // Joined to the host, anything else could name another one, and take the API key there.
  if (!path.startsWith('/')) throw new TypeError('A path must start with "/".');
  const stated = Object.entries(query).filter(([, value]) => value != null);
  const search = new URLSearchParams(
    stated.map(([name, value]): [string, string] => [name, value instanceof Date ? value.toISOString() : `${value}`]),
  );
  return url + path + (stated.length > 0 ? `${path.includes('?') ? '&' : '?'}${search}` : '');
}

export function headersOf(apiKey: string, { key, actor, reason, body, headers }: RequestOptions): Headers {
  const all = new Headers(headers);
  all.set('authorization', `Bearer ${apiKey}`);
  if (body !== undefined) all.set('content-type', 'application/json');
  if (key !== undefined) all.set('idempotency-key', checkedKey(key));
  // A header is bytes, and the API reads this one as UTF-8.
  if (actor) all.set('x-actor', String.fromCharCode(...new TextEncoder().encode(actor)));
  if (reason) all.set('x-reason', encodeURIComponent(reason));
  return all;
}

/** JSON writes NaN and an invalid date as null, which means absent: a close of NaN lots would close them all. */
export const jsonOf = (body: unknown): string | undefined =>
  JSON.stringify(body, function (this: Record<string, unknown>, name, value) {
    const given = this[name];
    if ((typeof given === 'number' || given instanceof Date) && !Number.isFinite(Number(given)))
      throw new TypeError(`${name} is ${given}.`);
    return value;
  });
