import { createServer } from 'node:http';
import { close, listen, loopbackUrl } from '../lib/local/loopback.ts';

export interface InstantVenue {
  url: string;
  trades(): number;
  stop(): Promise<void>;
}

/** Fills everything at once and keeps only a count. The paper venue's own DynamoDB calls would drown the difference. */
export async function startInstantVenue(): Promise<InstantVenue> {
  let trades = 0;
  const server = createServer((request, response) => {
    request.resume().on('end', () => {
      if (request.method !== 'POST') return void response.end('{}');
      const ticket = String(++trades);
      const done = { numericCode: 10009, stringCode: 'TRADE_RETCODE_DONE', message: 'Request completed' };
      response.end(JSON.stringify({ ...done, orderId: ticket, positionId: ticket }));
    });
  });
  return { url: loopbackUrl(await listen(server)), trades: () => trades, stop: () => close(server) };
}
