import http from 'node:http';
import https from 'node:https';
import { HOUR_MS, SECOND_MS } from './timing.ts';

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string;
  /** For the whole exchange, from connecting to the last byte. */
  timeoutMs: number;
}

export type HttpResult =
  /** `resetAtMs` is when the venue's rate limit starts afresh, by its `X-RateLimit-Reset`. */
  | { kind: 'answered'; status: number; body: string; retryAfterMs?: number; resetAtMs?: number }
  /** No connection was ever made, so not one byte of the request left. */
  | { kind: 'unsent'; cause: string }
  | { kind: 'lost'; cause: string };

export type Transport = (request: HttpRequest) => Promise<HttpResult>;

/** A full page of history is about 0.6 MB. */
const MAX_BODY_BYTES = 16 * 1024 * 1024;

/** A send on a socket that the venue has just closed is an unknown, so idle ones go before any server's usual 5 s. */
const POOL = { keepAlive: true, timeout: 4 * SECOND_MS };
const agents = { http: new http.Agent(POOL), https: new https.Agent(POOL) };

/**
 * One request: no retry, no redirect, and nothing left running when it returns. It is built on `node:http` because
 * only the socket can prove that a request never left.
 */
export const exchange: Transport = ({ method, url, headers, body, timeoutMs }) =>
  new Promise((resolve) => {
    const secure = url.startsWith('https:');
    const request = secure
      ? https.request(url, { method, headers, agent: agents.https })
      : http.request(url, { method, headers, agent: agents.http });
    let connected = false;

    const fail = (cause: string): void => {
      clearTimeout(timer);
      request.destroy();
      resolve({ kind: connected ? 'lost' : 'unsent', cause });
    };
    const timer = setTimeout(() => fail(`no answer in ${Math.round(timeoutMs)} ms`), timeoutMs);
    const onError = (error: NodeJS.ErrnoException): void => fail(error.code ?? error.message);

    request.on('error', onError);
    request.on('socket', (socket) => {
      connected = !socket.connecting;
      if (connected) return;
      // Prepended, so that it is set before Node flushes the request.
      socket.prependOnceListener(secure ? 'secureConnect' : 'connect', () => {
        connected = true;
      });
    });
    request.on('response', (response) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      response.on('error', onError);
      response.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        bytes += chunk.length;
        if (bytes > MAX_BODY_BYTES) fail('the answer is too large');
      });
      response.on('end', () => {
        clearTimeout(timer);
        const { 'retry-after': retryAfter = '' } = response.headers;
        // It is a number of seconds, or a date.
        const retryAfterMs = /^[\d.]+$/.test(retryAfter)
          ? Number(retryAfter) * SECOND_MS
          : Date.parse(retryAfter) - Date.now();
        resolve({
          kind: 'answered',
          status: response.statusCode ?? 0,
          body: new TextDecoder().decode(Buffer.concat(chunks)),
          retryAfterMs: retryAfterMs > 0 ? Math.min(retryAfterMs, HOUR_MS) : undefined,
          resetAtMs: Number(response.headers['x-ratelimit-reset']) * SECOND_MS || undefined,
        });
      });
    });
    request.end(body);
  });
