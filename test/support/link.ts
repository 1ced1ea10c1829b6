import { serve } from './helpers.ts';

/**
 * A real socket in front of a broker. `intercept({ path, write, response, forward })` may take a request over by
 * returning something truthy. `writes` are the changing requests that got through to the broker.
 */
export async function openLink(broker) {
  const link = { intercept: async () => false, writes: [], reads: [] };
  async function handler({ method, url: path, headers }, body, response) {
    const write = method !== 'GET';
    const forward = () => {
      (write ? link.writes : link.reads).push({ method, path, body: body && JSON.parse(body) });
      return broker({ method, path, headers, body });
    };
    if (await link.intercept({ path, body, write, response, forward })) return;
    const answer = await forward();
    const reset = answer.headers?.['x-ratelimit-reset'];
    response
      .writeHead(answer.status, { 'content-type': 'application/json', ...(reset && { 'x-ratelimit-reset': reset }) })
      .end(answer.text ?? answer.body);
  }
  let server = await serve(handler);
  return Object.assign(link, {
    url: server.url,
    down: () => server.close(),
    async up() {
      server = await serve(handler, server.port);
    },
  });
}
