import assert from 'node:assert/strict';
import { join } from 'node:path';
import { bundle } from '../build/bundle.ts';
import type { LocalStack } from '../lib/local/local-stack.ts';
import { type Figures, figuresOf, type Sample, startContender } from './contender.ts';
import type { InstantVenue } from './instant-venue.ts';
import { apiEvent, functionOf, newAccount } from './rig.ts';

export type Comparison = Record<'newOrder' | 'replay', Record<'orderonce' | 'stock', Figures>>;

/** Both JITs, Node's and the JVM's, need this long to level off. */
const WARM_UP_ROUNDS = 20;
const ROUNDS = 40;
const ORDERS_PER_ROUND = 50;

/** The two take turns in short rounds, so that whatever else the machine does falls on both. */
export async function versusStock(stack: LocalStack, venue: InstantVenue, scratch: string): Promise<Comparison> {
  const { bundleFolder, env } = functionOf(stack, 'Api');
  bundle('bench/stock-recipe.ts', join(scratch, 'stock'));
  const side = async (folder: string) => ({
    process: await startContender(folder, env),
    newOrder: [] as Sample[],
    replay: [] as Sample[],
  });
  const [orderonce, stock] = [await side(bundleFolder), await side(join(scratch, 'stock'))];

  const accountId = await newAccount(stack, { baseUrl: venue.url });
  const order = (_: unknown, index: number): object =>
    apiEvent(stack, 'POST /v1/accounts/{accountId}/orders', {
      pathParameters: { accountId },
      body: JSON.stringify({ symbol: 'EURUSD', side: index % 2 ? 'buy' : 'sell', quantity: (index + 1) / 100 }),
    });

  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const contender of round % 2 ? [orderonce, stock] : [stock, orderonce]) {
      const events = Array.from({ length: ORDERS_PER_ROUND }, order);
      const tradesBefore = venue.counts.trades;
      for (const samples of [contender.newOrder, contender.replay]) {
        const sample = await contender.process.run(events);
        assert.deepEqual(new Set(sample.statuses), new Set([201]));
        if (round >= 0) samples.push(sample);
      }
      assert.equal(venue.counts.trades - tradesBefore, ORDERS_PER_ROUND);
    }
  }
  orderonce.process.stop();
  stock.process.stop();
  return {
    newOrder: { orderonce: figuresOf(orderonce.newOrder), stock: figuresOf(stock.newOrder) },
    replay: { orderonce: figuresOf(orderonce.replay), stock: figuresOf(stock.replay) },
  };
}
