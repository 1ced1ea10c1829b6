import assert from 'node:assert/strict';
import type { Routing } from '../../lambdas/platform/settings.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, WATCHER_TIMEOUT_MS } from '../../lambdas/platform/timing.ts';
import { marketOrder, restingOrder, type VenueName } from '../brokers.ts';
import { type Findings, finding, mapValues, sum } from '../figures.ts';
import { type StackUsage, scaled, stackUsdOf, usdOf } from '../virtual/usage.ts';
import type { InWorld, World } from '../virtual/world.ts';
import { openDesks } from './neighbours.ts';
import { makeUnknowns } from './outages.ts';

/** Modelled bills. Each runs until its use is steady, and is then scaled to a day, a month or a million orders. */

const MONTH_MS = 30 * DAY_MS;
/** One whole life of a watcher, and three of the sweep's reviews. */
const STEADY_MS = WATCHER_TIMEOUT_MS;

export interface Flow {
  venue: VenueName;
  accounts: number;
  ordersPerSecond: number;
  routing?: Routing;
  /** What a webhook answers, if there is one. */
  webhookStatus?: number;
  /** How long it is measured for. */
  forMs: number;
}

/** What one filled market order uses, in a steady flow that the accounts take in turn. */
export const usagePerOrder = (inWorld: InWorld, flow: Flow): Promise<StackUsage> =>
  inWorld(async (world) => {
    const desks = await openDesks(world, flow.venue, flow.accounts);
    if (flow.webhookStatus) await world.addWebhook(flow.webhookStatus);
    const everyMs = SECOND_MS / flow.ordersPerSecond;
    const [warmUps, orders] = [Math.ceil(MINUTE_MS / everyMs), flow.forMs / everyMs];
    const placing = world.repeat(warmUps + orders, everyMs, async (index) => {
      // Real orders do not keep time with the stream's polls.
      await world.clock.sleep(world.chance.between(0, everyMs));
      return desks[index % desks.length]?.place(marketOrder(index + 1));
    });
    await world.clock.sleep(warmUps * everyMs);
    const usage = await world.usageOver(flow.forMs);
    await placing;
    assert.equal(sum(desks.map(({ broker }) => broker.ledger().fills.length)), warmUps + orders);
    return mapValues(usage, (used) => scaled(used, 1 / orders));
  }, flow.routing);

export async function deadWebhook(inWorld: InWorld, venue: VenueName): Promise<Findings> {
  const flow = { venue, accounts: 1, ordersPerSecond: 1, forMs: STEADY_MS };
  const without = await usagePerOrder(inWorld, flow);
  const extraUsd = stackUsdOf(await usagePerOrder(inWorld, { ...flow, webhookStatus: 503 })) - stackUsdOf(without);
  return { 'a dead webhook at an order a second: $ a day': finding((extraUsd * DAY_MS) / SECOND_MS, 1) };
}

export const unknownsForADay = (inWorld: InWorld, venue: VenueName): Promise<Findings> =>
  inWorld(async (world) => {
    const desk = await world.openDesk(venue);
    await makeUnknowns(desk, 1_000);
    await world.clock.sleep(STEADY_MS);
    const firstUsd = stackUsdOf(world.cloud.takeUsage());
    const restUsd = stackUsdOf(await world.usageOver(STEADY_MS)) * (DAY_MS / STEADY_MS - 1);
    return { '1,000 unknowns for a day: $': finding(firstUsd + restUsd, 5) };
  });

async function monthly(world: World): Promise<StackUsage> {
  await world.clock.sleep(3 * MINUTE_MS);
  return mapValues(await world.usageOver(STEADY_MS), (used) => scaled(used, MONTH_MS / STEADY_MS));
}

export const watchingAccounts = (inWorld: InWorld, venue: VenueName): Promise<Findings> =>
  inWorld(async (world) => {
    for (const { place } of await openDesks(world, venue, 100)) await place(restingOrder());
    const { Watch, Sweep } = await monthly(world);
    return {
      '100 accounts with a resting order: the watcher, $ a month': finding(usdOf(Watch), 10),
      '100 accounts with a resting order: the sweep, $ a month': finding(usdOf(Sweep)),
    };
  });

export const nothingOpen = (inWorld: InWorld, venue: VenueName): Promise<Findings> =>
  inWorld(async (world) => {
    await world.addWebhook();
    await (await world.openDesk(venue)).place(marketOrder());
    await world.clock.sleep(2 * MINUTE_MS);
    const { Sweep, ...others } = await world.usageOver(HOUR_MS);
    const running = Object.values(others).filter(({ invocations, gbSeconds }) => invocations + gbSeconds > 0);
    return {
      'nothing open for an hour: functions that ran, beside the sweep': finding(running.length, 0),
      'nothing open, one account: the sweep, $ a month': finding((usdOf(Sweep) * MONTH_MS) / HOUR_MS),
    };
  });
