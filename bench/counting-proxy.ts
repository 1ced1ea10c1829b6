import { Agent, createServer, request } from 'node:http';
import { close, listen, loopbackUrl } from '../lib/local/loopback.ts';

export interface CountingProxy {
  url: string;
  counts: { calls: number; bytes: number };
  stop(): Promise<void>;
}

/** Counts the calls that pass, and the bytes that come back. */
export async function startCountingProxy(upstream: string): Promise<CountingProxy> {
  const counts = { calls: 0, bytes: 0 };
  const agent = new Agent({ keepAlive: true });
  const server = createServer((incoming, response) => {
    counts.calls++;
    const forwarded = request(upstream, { method: incoming.method, headers: incoming.headers, agent }, (answer) => {
      answer.on('data', (chunk: Buffer) => {
        counts.bytes += chunk.length;
      });
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    incoming.pipe(forwarded);
  });
  return {
    url: loopbackUrl(await listen(server)),
    counts,
    async stop() {
      agent.destroy();
      await close(server);
    },
  };
}
