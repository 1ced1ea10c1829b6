import assert from 'node:assert/strict';
import { MINUTE_MS, SECOND_MS } from '../../lambdas/platform/timing.ts';
import { marketOrder, restingOrder, type VenueName } from '../brokers.ts';
import { type Findings, finding } from '../figures.ts';
import { busiestMinute } from '../virtual/network.ts';
import type { Desk, InWorld } from '../virtual/world.ts';

/** What Orderonce does to a broker that is in trouble. */

/** The broker answers 503 from now on. The orders go at the same moment, before the breaker can hold any back. */
export async function makeUnknowns(desk: Desk, count: number): Promise<void> {
  desk.host.answer = () => ({ status: 503, body: '{}' });
  const replies = await Promise.all(Array.from({ length: count }, (_, index) => desk.place(marketOrder(index + 1))));
  assert.deepEqual(new Set(replies.map(({ outcome }) => outcome)), new Set(['unknown']));
}

export async function unknownsInAnOutage(inWorld: InWorld, venue: VenueName): Promise<Findings> {
  const busiestWith = (count: number): Promise<number> =>
    inWorld(async (world) => {
      const desk = await world.openDesk(venue);
      await makeUnknowns(desk, count);
      desk.host.arrivals.length = 0;
      await world.clock.sleep(15 * MINUTE_MS);
      return busiestMinute(desk.host.arrivals);
    });
  return {
    '100 unknowns: requests in the busiest minute': finding(await busiestWith(100), 60),
    '1,000 unknowns: requests in the busiest minute': finding(await busiestWith(1_000), 60),
  };
}

export const hangingBroker = (inWorld: InWorld, venue: VenueName): Promise<Findings> =>
  inWorld(async (world) => {
    const { id, host } = await world.openDesk(venue);
    host.answer = () => undefined;
    const replies = await world.repeat(200, SECOND_MS, (index) =>
      world.call('POST', `/v1/accounts/${id}/orders`, marketOrder(index + 1)),
    );
    await world.clock.sleep(2 * MINUTE_MS);
    const ends = await Promise.all(
      replies.map(({ operationId }) => world.call('GET', `/v1/operations/${operationId}`)),
    );

    const sent = host.arrivals.flatMap(({ body }) => body ?? []).join();
    const unknowns = ends.filter(({ outcome }) => outcome === 'unknown');
    const unsent = ends.filter(({ outcome, order }) => outcome === 'rejected' && !sent.includes(order.ref));
    return {
      'hanging broker, 200 orders: unknowns': finding(unknowns.length, 15),
      'hanging broker, 200 orders: others not both rejected and unsent': finding(
        ends.length - unknowns.length - unsent.length,
        0,
      ),
    };
  });

export const retryAfter = (inWorld: InWorld, venue: VenueName): Promise<Findings> =>
  inWorld(async (world) => {
    const pauseMs = 600 * SECOND_MS;
    const { host, place } = await world.openDesk(venue);
    const { order } = await place(restingOrder());
    host.answer = () => ({ status: 429, headers: { 'retry-after': pauseMs / SECOND_MS }, body: '{}' });
    await world.repeat(660, SECOND_MS, () => world.call('GET', `/v1/orders/${order.id}`));

    const [first, ...later] = host.arrivals.filter(({ status }) => status === 429);
    assert.ok(first);
    const early = later.filter(({ atMs }) => atMs < first.atMs + pauseMs);
    return { 'Retry-After: 600: reads before the time is up': finding(early.length, 0) };
  });
