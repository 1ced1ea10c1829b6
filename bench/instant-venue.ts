import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { isoTime } from '../lambdas/platform/clock.ts';
import { close, listen, loopbackUrl } from '../lib/local/loopback.ts';

export interface InstantVenue {
  url: string;
  counts: { trades: number; reads: number; rows: number };
  /** Gives it a history of orders that filled at these times, oldest first. */
  setPast(timesMs: number[]): void;
  stop(): Promise<void>;
}

interface Row {
  id: string;
  orderId: string;
  time: string;
}

/**
 * A MetaTrader venue that answers from memory, and keeps rows only of orders whose symbol is KEPT. The paper venue's own
 * DynamoDB calls would drown what is being measured.
 */
export async function startInstantVenue(): Promise<InstantVenue> {
  const counts = { trades: 0, reads: 0, rows: 0 };
  const resting: Row[] = [];
  const kept: Row[] = [];
  /** With the past, by time. */
  let filled: Row[] = [];
  // One row serves as both the order and its deal.
  const row = (id: string, atMs: number, fields: object): Row => {
    const done = {
      symbol: 'KEPT',
      type: 'ORDER_TYPE_BUY',
      state: 'ORDER_STATE_FILLED',
      volume: 1,
      currentVolume: 0,
      price: 1.1,
    };
    return { ...done, ...fields, id, orderId: id, time: isoTime(atMs) };
  };

  function trade(body: string): object {
    const ticket = String(++counts.trades);
    if (body.includes('KEPT')) {
      const { actionType: type, clientId, openPrice } = JSON.parse(body);
      const unfilled = openPrice && { state: 'ORDER_STATE_PLACED', currentVolume: 1, openPrice };
      const made = row(ticket, Date.now(), { type, clientId, ...unfilled });
      for (const list of unfilled ? [resting] : [kept, filled]) list.push(made);
    }
    return {
      numericCode: 10009,
      stringCode: 'TRADE_RETCODE_DONE',
      message: 'Request completed',
      orderId: ticket,
      positionId: ticket,
    };
  }

  function read({ pathname, searchParams }: URL): object {
    const [list, by, start = '', end = ''] = pathname.split('/').slice(5);
    if (list === 'account-information') return {};
    const from = firstAtOrAfter(filled, start) + Number(searchParams.get('offset'));
    const page = filled.slice(from, Math.min(from + Number(searchParams.get('limit')), firstAtOrAfter(filled, end)));
    const history = by === 'ticket' ? kept.filter(({ id }) => id === start) : page;
    const rows = list === 'orders' ? resting : list === 'positions' ? [] : history;
    counts.reads++;
    counts.rows += rows.length;
    return rows;
  }

  const server = createServer(async (request, response) => {
    const body = await text(request);
    response.end(
      JSON.stringify(request.method === 'POST' ? trade(body) : read(new URL(request.url ?? '', 'http://venue'))),
    );
  });
  return {
    url: loopbackUrl(await listen(server)),
    counts,
    setPast(timesMs) {
      filled = [...timesMs.map((atMs, index) => row(`past${index}`, atMs, {})), ...kept];
    },
    stop: () => close(server),
  };
}

function firstAtOrAfter(rows: Row[], time: string): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((rows[middle]?.time ?? '') < time) low = middle + 1;
    else high = middle;
  }
  return low;
}
