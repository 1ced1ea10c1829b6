import assert from 'node:assert/strict';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambdas/platform/timing.ts';
import { METAAPI_READS_IN_SIX_HOURS, PRICE, restingOrder } from '../brokers.ts';
import { type Findings, finding } from '../figures.ts';
import type { InWorld } from '../virtual/world.ts';

/** Not a multiple of any poll's period, so that the fills meet every part of the cycle. */
const FILL_EVERY_MS = 5 * MINUTE_MS + 700;

/** MetaApi's whole quota period, on an account that always has an order resting. */
export const sixHoursAtMetaTrader = (inWorld: InWorld): Promise<Findings> =>
  inWorld(async (world) => {
    const [{ broker, host, place }, receiver] = [await world.openDesk('MetaTrader'), await world.addWebhook()];
    await place({ ...restingOrder(), symbol: 'NEVER' });
    const fills = Math.ceil((6 * HOUR_MS) / FILL_EVERY_MS);
    const filledAtMs = await world.repeat(fills, FILL_EVERY_MS, async () => {
      broker.movePrice(PRICE.usual, 'ACME');
      await place(restingOrder());
      await world.clock.sleep(MINUTE_MS);
      broker.movePrice(PRICE.limit, 'ACME');
      return world.clock.nowMs();
    });

    const heard = receiver.arrivals.filter(({ body }) => JSON.parse(body ?? '').type === 'order.filled');
    assert.equal(heard.length, fills);
    const slowestMs = Math.max(...heard.map(({ atMs }, index) => atMs - (filledAtMs[index] as number)));
    const reads = host.arrivals.filter(({ method }) => method === 'GET').length;
    return {
      'six hours at MetaTrader: the slowest fill to its webhook, s': finding(slowestMs / SECOND_MS, 15),
      "six hours at MetaTrader: % of MetaApi's quota": finding((100 * reads) / METAAPI_READS_IN_SIX_HOURS, 50),
    };
  });
