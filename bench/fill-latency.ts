import { createServer, type Server } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { MINUTE_MS, POLL_EVERY_MS, SECOND_MS, WEBHOOK_TIMEOUT_MS } from '../lambdas/platform/timing.ts';
import type { LocalStack } from '../lib/local/local-stack.ts';
import { close, listen, loopbackUrl } from '../lib/local/loopback.ts';
import { PRICE, restingOrder, type VenueName } from './brokers.ts';
import { AS_IF_ALONE_MS, type Findings, finding, median } from './figures.ts';
import { type Rig, request } from './rig.ts';
import { serveBroker } from './served-broker.ts';

/** From a resting order's fill at the broker to its webhook, in real time, on the local stack and over real sockets. */

/** The intervals are no multiple of a poll's period, so that the fills meet every part of its cycle. */
const PLANS: Record<VenueName, { fills: number; everyMs: number }> = {
  Alpaca: { fills: 20, everyMs: 3_130 },
  MetaTrader: { fills: 8, everyMs: POLL_EVERY_MS * (1 + 1 / 8) },
};
/** For the watcher to start, and to open its stream. */
const START_MS = 5 * SECOND_MS;
const GIVE_UP_MS = 2 * MINUTE_MS;

export async function fillLatency({ stack }: Rig): Promise<Findings> {
  const servers: Server[] = [];
  const serve = async (server: Server): Promise<string> => {
    servers.push(server);
    return loopbackUrl(await listen(server));
  };
  const heardAtMs = new Map<string, number>();
  const healthy = createServer(async (incoming, response) => {
    const { type, data } = JSON.parse(await text(incoming));
    if (type === 'order.filled' && !heardAtMs.has(data.order.id)) heardAtMs.set(data.order.id, performance.now());
    response.end();
  });
  const slow = createServer((_incoming, response) => {
    void setTimeout(WEBHOOK_TIMEOUT_MS - SECOND_MS / 2).then(() => response.end());
  });
  const measure = (venue: VenueName): Promise<number[]> => timeFills(stack, venue, heardAtMs);

  try {
    await request(stack, 'POST', '/v1/webhooks', { url: await serve(healthy) });
    const [alpaca, metaTrader] = [await measure('Alpaca'), await measure('MetaTrader')];
    await request(stack, 'POST', '/v1/webhooks', { url: await serve(slow) });
    const beside = await measure('Alpaca');
    return {
      'Alpaca, fill to webhook: median ms': finding(median(alpaca)),
      'Alpaca, fill to webhook: slowest ms': finding(Math.max(...alpaca), SECOND_MS),
      'MetaTrader, fill to webhook: median ms': finding(median(metaTrader)),
      'MetaTrader, fill to webhook: slowest ms': finding(Math.max(...metaTrader), 15 * SECOND_MS),
      'Alpaca, beside a slow webhook: median ms': finding(median(beside), median(alpaca) + AS_IF_ALONE_MS),
      'Alpaca, beside a slow webhook: slowest ms': finding(Math.max(...beside), SECOND_MS),
    };
  } finally {
    await Promise.all(servers.map(close));
  }
}

async function timeFills(stack: LocalStack, name: VenueName, heardAtMs: Map<string, number>): Promise<number[]> {
  const { fills, everyMs } = PLANS[name];
  const { broker, venue, stop } = await serveBroker(name);
  try {
    const { id } = await request(stack, 'POST', '/v1/accounts', { name, venue });
    const orders: { id: string; symbol: string }[] = [];
    for (let index = 0; index < fills; index++) {
      const terms = { ...restingOrder(), symbol: `ACME${index}` };
      orders.push({ ...(await request(stack, 'POST', `/v1/accounts/${id}/orders`, terms)).order, ...terms });
    }
    return await Promise.all(
      orders.map(async (order, index) => {
        await setTimeout(START_MS + index * everyMs);
        const filledAtMs = performance.now();
        broker.movePrice(PRICE.limit, order.symbol);
        while (!heardAtMs.has(order.id) && performance.now() < filledAtMs + GIVE_UP_MS) await setTimeout(100);
        return Math.round((heardAtMs.get(order.id) ?? Infinity) - filledAtMs);
      }),
    );
  } finally {
    await stop();
  }
}
