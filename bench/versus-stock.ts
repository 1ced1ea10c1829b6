import assert from 'node:assert/strict';
import { type Contender, type Figures, figuresOf, type Sample, startContender } from './contender.ts';
import { rounded } from './figures.ts';
import { recordedCalls } from './recorded-calls.ts';
import { built, functionOf, newAccount, orderEvent, type Rig } from './rig.ts';

type Name = 'orderonce' | 'stock' | 'sdkFloor' | 'floor';

export interface Comparison {
  newOrder: Record<Name, Figures>;
  replay: Record<Name, Figures>;
  concurrent: Record<Name, { ordersPerSecond: number }>;
}

/** Both JITs, Node's and the JVM's, need this long to level off. */
const WARM_UP_ROUNDS = 30;
const ROUNDS = 30;
const ORDERS_PER_ROUND = 50;
const CLIENTS = 32;
const CONCURRENT_ROUNDS = 4;
const ORDERS_PER_CONCURRENT_ROUND = 320;

interface Side {
  name: Name;
  process: Contender;
  /** A new order, and its retry. */
  events(index: number): [object, object];
}

/** They take turns in short rounds, so that whatever else the machine does falls on all. */
export async function versusStock(rig: Rig): Promise<Comparison> {
  const { stack, venue } = rig;
  const { bundleFolder, env } = functionOf(stack, 'Api');
  const accountId = await newAccount(stack, { baseUrl: venue.url });
  const events = (index: number): [object, object] =>
    Array(2).fill(orderEvent(stack, accountId, index)) as [object, object];
  const calls = await recordedCalls(rig, accountId);
  const sides: Side[] = [
    { name: 'orderonce', process: await startContender(bundleFolder, env), events },
    { name: 'stock', process: await startContender(built(rig, 'stock-recipe'), env), events },
    { name: 'sdkFloor', process: await startContender(built(rig, 'sdk-floor'), env), events: calls },
    { name: 'floor', process: await startContender(built(rig, 'floor'), env), events: calls },
  ];
  const samples = new Map<string, Sample[]>();

  async function take(name: string, contender: Contender, events: object[], clients: number): Promise<void> {
    const sample = await contender.run(events, clients);
    assert.deepEqual(new Set(sample.statuses), new Set([201]));
    samples.set(name, [...(samples.get(name) ?? []), sample]);
  }

  async function turn(side: Side, parts: string[], count: number, clients: number): Promise<void> {
    const pairs = Array.from({ length: count }, (_, index) => side.events(index));
    const tradesBefore = venue.counts.trades;
    for (const [index, part] of parts.entries()) {
      const events = pairs.map((pair) => pair[index] as object);
      await take(part + side.name, side.process, events, clients);
    }
    assert.equal(venue.counts.trades - tradesBefore, count);
  }
  const inTurn = (round: number): Side[] => sides.map((_, index) => sides[(index + round) % sides.length] as Side);

  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    if (round === WARM_UP_ROUNDS) samples.clear();
    for (const side of inTurn(round)) await turn(side, ['newOrder', 'replay'], ORDERS_PER_ROUND, 1);
  }
  for (let round = 0; round < CONCURRENT_ROUNDS; round++)
    for (const side of inTurn(round)) await turn(side, ['concurrent'], ORDERS_PER_CONCURRENT_ROUND, CLIENTS);
  for (const side of sides) side.process.stop();

  const table = <T>(part: string, summary: (taken: Sample[]) => T): Record<Name, T> =>
    Object.fromEntries(sides.map(({ name }) => [name, summary(samples.get(part + name) ?? [])])) as Record<Name, T>;
  return {
    newOrder: table('newOrder', figuresOf),
    replay: table('replay', figuresOf),
    concurrent: table('concurrent', (taken) => {
      const seconds = taken.reduce((total, { wallMs }) => total + wallMs / 1000, 0);
      return { ordersPerSecond: Math.round(rounded((taken.length * ORDERS_PER_CONCURRENT_ROUND) / seconds)) };
    }),
  };
}
