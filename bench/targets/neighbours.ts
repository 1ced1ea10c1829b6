import { MINUTE_MS, SECOND_MS } from '../../lambdas/platform/timing.ts';
import { marketOrder, PRICE, restingOrder, type VenueName } from '../brokers.ts';
import { AS_IF_ALONE_MS, type Findings, finding } from '../figures.ts';
import type { Desk, InWorld, World } from '../virtual/world.ts';

/** One account's trouble must be its own. Each figure is measured alone, and then beside silent accounts. */

export const openDesks = (world: World, venue: VenueName, count: number): Promise<Desk[]> =>
  world.repeat(count, SECOND_MS / 4, () => world.openDesk(venue));

function silence(desks: Desk[]): void {
  for (const { host } of desks) host.answer = () => undefined;
}

export async function allocationBesideSilence(inWorld: InWorld, venue: VenueName): Promise<Findings> {
  const sentAfterMs = (silentCount: number): Promise<number> =>
    inWorld(async (world) => {
      const [silent, healthy] = [await openDesks(world, venue, silentCount), await world.openDesk(venue)];
      silence(silent);
      const accounts = [...silent, healthy].map(({ id }) => ({ accountId: id, weight: 1 }));
      void world.post('/v1/allocations', { ...marketOrder(accounts.length), lotStep: 1, accounts });
      return world.until(() => healthy.broker.ledger().arrivals.length > 0);
    });
  const aloneMs = await sentAfterMs(0);
  return {
    'allocation, alone: ms until sent': finding(aloneMs),
    'allocation, beside 49 silent accounts: ms until sent': finding(await sentAfterMs(49), aloneMs + AS_IF_ALONE_MS),
  };
}

export async function fillsBesideSilence(inWorld: InWorld, venue: VenueName): Promise<Findings> {
  const seenAfterMs = (silentCount: number, startsWatchers: boolean): Promise<number> =>
    inWorld(async (world) => {
      const { clock, cloud } = world;
      cloud.startsWatchers = startsWatchers;
      const desks = await openDesks(world, venue, silentCount + 10);
      const [silent, healthy] = [desks.slice(0, silentCount), desks.slice(silentCount)];
      await clock.sleep(MINUTE_MS - (clock.nowMs() % MINUTE_MS));
      await Promise.all(desks.map(({ place }) => place(restingOrder())));
      silence(silent);
      await clock.sleep(1.5 * MINUTE_MS);

      for (const { broker } of healthy) broker.movePrice(PRICE.limit);
      return world.until(async () => {
        const { items } = await world.call('GET', '/v1/events?limit=200');
        return items.filter(({ type }) => type === 'order.filled').length === healthy.length;
      }, 100);
    });
  const findings: Findings = {};
  for (const by of ['watcher', 'sweep'] as const) {
    const [aloneMs, besideMs] = [await seenAfterMs(0, by === 'watcher'), await seenAfterMs(90, by === 'watcher')];
    findings[`10 fills, alone: ms until the ${by} has seen all`] = finding(aloneMs);
    findings[`10 fills, beside 90 silent accounts: ms until the ${by} has`] = finding(
      besideMs,
      aloneMs + AS_IF_ALONE_MS,
    );
  }
  return findings;
}
