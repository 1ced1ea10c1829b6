import { onTestFinished } from 'vitest';
import { http, serve } from '../support/helpers.ts';

/** A real socket in front of the API. `fate(request)` may say 'drop_request' or 'drop_reply', or take its time. */
export async function unreliableProxy(url, fate) {
  const proxy = await serve(async ({ method, url: path, headers }, body, response) => {
    const chosen = await fate({ method, path, key: headers['idempotency-key'], body });
    if (chosen === 'drop_request') return response.destroy();
    const answer = await http(method, url + path, { headers, body });
    if (chosen === 'drop_reply') return response.destroy();
    const { connection: _, ...passed } = answer.headers;
    response.writeHead(answer.status, passed).end(answer.text);
  });
  return proxy;
}

/** Answers each request with the next step, and with the last from then on. A step is a reply, or a function of the response. */
export async function scripted(...steps) {
  const seen = [];
  const server = await serve(({ method, url, headers }, body, response) => {
    const step = steps[Math.min(seen.length, steps.length - 1)];
    seen.push({ method, url, headers, body, atMs: performance.now() });
    if (typeof step === 'function') return step(response);
    const [status, document, replyHeaders] = step;
    response.writeHead(status, replyHeaders).end(typeof document === 'string' ? document : JSON.stringify(document));
  });
  onTestFinished(server.close);
  return { url: server.url, seen };
}

export const hangUp = (response) => response.destroy();
export const silence = () => {};
