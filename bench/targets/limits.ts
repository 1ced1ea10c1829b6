import assert from 'node:assert/strict';
import { MINUTE_MS, SECOND_MS } from '../../lambdas/platform/timing.ts';
import { marketOrder, type VenueName } from '../brokers.ts';
import { type Findings, finding, median, rounded, sum } from '../figures.ts';
import { billOf, scaled, totalOf } from '../virtual/usage.ts';
import type { Desk, InWorld, World } from '../virtual/world.ts';

/** What an account pays for having cumulative limits. */

/** None of these is reached. */
const AMPLE = { maxPosition: 1_000_000, maxOrdersPerMinute: 1_000, maxDailyLoss: 500 };

export const LIMIT_CASES: Record<string, object | undefined> = {
  none: undefined,
  ...Object.fromEntries(Object.entries(AMPLE).map(([name, value]) => [name, { [name]: value }])),
  'all three': AMPLE,
};

const MEASURED_MS = 5 * MINUTE_MS;
const WARM_UP_MS = 3 * MINUTE_MS;

async function limitedDesk(world: World, venue: VenueName, limits: object | undefined): Promise<Desk> {
  const desk = await world.openDesk(venue);
  if (limits) assert.equal((await world.call('PATCH', `/v1/accounts/${desk.id}`, { limits })).status, 200);
  return desk;
}

async function timedOrder(world: World, { id }: Desk): Promise<{ status: number; ms: number }> {
  const startMs = world.clock.nowMs();
  const { status } = await world.call('POST', `/v1/accounts/${id}/orders`, { ...marketOrder(), allowDuplicate: true });
  return { status, ms: world.clock.nowMs() - startMs };
}

/** One filled market order at MetaTrader, in a steady flow on one account. Only the bill goes beyond the request. */
export const costUnderLimits = (inWorld: InWorld, limits: object | undefined, perMinute: number): Promise<object> =>
  inWorld(async (world) => {
    const desk = await limitedDesk(world, 'MetaTrader', limits);
    const everyMs = MINUTE_MS / perMinute;
    const [warmUps, orders] = [WARM_UP_MS / everyMs, MEASURED_MS / everyMs];
    await world.repeat(warmUps, everyMs, () => timedOrder(world, desk));
    world.cloud.takeUsage();
    const answers = await world.repeat(orders, everyMs, () => timedOrder(world, desk));
    const usage = world.cloud.takeUsage();
    assert.equal(desk.broker.ledger().fills.length, warmUps + orders);
    const { dynamodbCalls, writeUnits, readUnits } = scaled(usage.Api, 1 / orders);
    return {
      dynamodbCalls: rounded(dynamodbCalls),
      writeUnits: rounded(writeUnits),
      readUnits: rounded(readUnits),
      medianMs: median(answers.map(({ ms }) => ms)),
      usdPerMillion: billOf(scaled(totalOf(Object.values(usage)), 1e6 / orders)).total,
    };
  });

const BOTS = 20;
const ORDERS_OF_A_BOT = 10;
const MAX_POSITION = 100;

/** They begin in the same instant, and each asks again a second after its answer. Together they want twice the limit. */
export const botsOnOneAccount = (inWorld: InWorld, venue: VenueName): Promise<Findings> =>
  inWorld(async (world) => {
    const desk = await limitedDesk(world, venue, { ...AMPLE, maxPosition: MAX_POSITION });
    const answers: { status: number; ms: number }[] = [];
    async function bot(): Promise<void> {
      for (let count = 0; count < ORDERS_OF_A_BOT; count++) {
        answers.push(await timedOrder(world, desk));
        await world.clock.sleep(SECOND_MS);
      }
    }
    await Promise.all(Array.from({ length: BOTS }, bot));
    await world.clock.sleep(2 * MINUTE_MS);
    const times = answers.map(({ ms }) => ms);
    const answered = (isMeant: (status: number) => boolean): number =>
      answers.filter(({ status }) => isMeant(status)).length;
    return {
      '20 bots: accepted': finding(answered((status) => status < 300)),
      '20 bots: refused for the limit': finding(answered((status) => status === 403)),
      '20 bots: told to wait': finding(answered((status) => status === 429)),
      '20 bots: failed': finding(
        answered((status) => status >= 500),
        0,
      ),
      '20 bots: the position at the broker': finding(
        sum(desk.broker.ledger().positions.map(({ quantity }) => quantity)),
        MAX_POSITION,
      ),
      '20 bots: median ms': finding(median(times)),
      '20 bots: slowest ms': finding(Math.max(...times)),
    };
  });
