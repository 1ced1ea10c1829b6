import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Ask } from '../exchange.ts';

const agent = new Agent({ keepAlive: true });

/** Any failure, or no answer in time, is silence. */
export const overHttp =
  (origin: string, timeoutMs: number): Ask =>
  ({ method, path, headers, body }) =>
    new Promise((resolve) => {
      const silence = (): void => resolve(undefined);
      request(origin + path, { method, headers, agent, signal: AbortSignal.timeout(timeoutMs) }, (response) => {
        const { statusCode: status = 0, headers } = response;
        text(response).then((received) => resolve({ status, headers, body: received }), silence);
      })
        .on('error', silence)
        .end(body);
    });
