import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { close, listen, loopbackUrl } from '../../lib/local/loopback.ts';
import type { AlpacaStream } from '../brokers/alpaca-stream.ts';
import type { Chance, Faults } from '../chance.ts';
import type { Answer, Ask, Question } from '../exchange.ts';

export interface Link {
  name: string;
  /** Of each fault, for each request. */
  odds: number;
  maxRequestDelayMs: number;
  maxReplyDelayMs: number;
  upstream: Ask;
  noteLost?(question: Question): void;
  /** Serves the WebSocket connections that come over this link. */
  stream?: AlpacaStream;
}

export interface Proxy {
  url: string;
  stop(): Promise<void>;
}

/** Cuts real connections before and after their request has been passed on, and holds requests and replies back. */
export async function faultyProxy(chance: Chance, faults: Faults, link: Link): Promise<Proxy> {
  const server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    const { method = 'GET', url: path = '' } = request;
    const { host: _host, connection: _connection, ...headers } = request.headers as Record<string, string>;
    const body = await text(request).catch(() => undefined);
    const fault = faults.strike(link.name, link.odds, 'request lost', 'request late', 'reply lost', 'reply late');

    let answer: Answer | undefined;
    if (fault === 'request late') await setTimeout(chance.between(1, link.maxRequestDelayMs));
    if (fault === 'request lost') link.noteLost?.({ method, path, body });
    if (fault !== 'request lost' && body !== undefined) answer = await link.upstream({ method, path, headers, body });
    if (fault === 'reply late') await setTimeout(chance.between(1, link.maxReplyDelayMs));
    if (!answer || fault === 'reply lost') response.destroy();
    else response.writeHead(answer.status, answer.headers as Record<string, string>).end(answer.body);
  });
  if (link.stream) server.on('upgrade', link.stream.upgrade);
  return {
    url: loopbackUrl(await listen(server)),
    stop() {
      link.stream?.cut();
      return close(server);
    },
  };
}
