import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exchange } from '../lambdas/platform/http-exchange.ts';
import { close, listen, loopbackUrl } from '../lib/local/loopback.ts';

export interface Call {
  operation: string;
  headers: Record<string, string>;
  body: string;
  answer: string;
}

export interface CountingProxy {
  url: string;
  calls: Call[];
  stop(): Promise<void>;
}

/** Keeps the DynamoDB calls that pass. */
export async function startCountingProxy(upstream: string): Promise<CountingProxy> {
  const calls: Call[] = [];
  const server = createServer(async (request, response) => {
    const { 'content-length': _length, ...headers } = request.headers as Record<string, string>;
    const body = await text(request);
    const answer = await exchange({ method: 'POST', url: upstream, headers, body, timeoutMs: 30_000 });
    if (answer.kind !== 'answered') return void response.destroy();
    calls.push({ operation: headers['x-amz-target']?.split('.')[1] ?? '', headers, body, answer: answer.body });
    response.writeHead(answer.status).end(answer.body);
  });
  return { url: loopbackUrl(await listen(server)), calls, stop: () => close(server) };
}
