import type { Platform, Terms } from '../audit/evidence.ts';
import { CONTRACT_SIZE } from '../brokers/metatrader.ts';
import type { Side } from '../brokers/simulated-broker.ts';
import type { Chance } from '../chance.ts';

/** Where prices lie. Every quantity and level has a mark in it that no other has, so the ledger shows whose it is. */

export const USUAL_PRICE = 1_000;
export const LEAST_QUANTITY = 100;

export const symbolsOf = (platform: Platform): [string, string] =>
  platform === 'alpaca' ? ['AAPL', 'MSFT'] : ['EURUSD', 'GBPUSD'];

export const contractSizeAt = (platform: Platform): number => (platform === 'alpaca' ? 1 : CONTRACT_SIZE);

/** How far below the usual price each level of a buy lies. A sell's lie as far above. */
const DISTANCES = { limitPrice: 100, stopPrice: -100, stopLoss: 500, takeProfit: -500 };

export type Level = keyof typeof DISTANCES;

/** A later mark is a cent closer to the market, so a stop-loss that is moved is always tightened. */
export function levelOf(name: Level, side: Side, mark: number): number {
  const distance = DISTANCES[name] - (Math.sign(DISTANCES[name]) * mark) / 100;
  return Number((USUAL_PRICE + (side === 'buy' ? -distance : distance)).toFixed(2));
}

/** A price that reaches some or all of the resting orders on one side, or now and then the legs too. */
export function swing(chance: Chance, marks: number): number {
  const distance = chance.odds(0.15) ? 600 : 100 - chance.between(0, marks) / 100;
  return Number((USUAL_PRICE + chance.pick([-1, 1]) * distance).toFixed(2));
}

export const pricesOf = (type: string): Level[] =>
  (['limitPrice', 'stopPrice'] as const).filter((name) => type.includes(name.replace('Price', '')));

export function newTerms(chance: Chance, platform: Platform, mark: () => number): Terms {
  const side = chance.odds(0.65) ? 'buy' : 'sell';
  const picked = chance.pick(['market', 'market', 'market', 'market', 'limit', 'limit', 'limit', 'stop', 'stop_limit']);
  const type = picked === 'stop_limit' && platform === 'mt4' ? 'stop' : picked;
  const legs = chance.pick<Level[]>([[], [], [], ['stopLoss'], ['stopLoss', 'takeProfit']]);
  // A limit on the far side of the market fills at once, so its rest is what is left working after a part fill.
  const crosses = type === 'limit' && chance.odds(0.5);
  const levels = [...pricesOf(type), ...legs].map((name) => [
    name,
    levelOf(crosses && name === 'limitPrice' ? 'stopPrice' : name, side, mark()),
  ]);
  const symbol = symbolsOf(platform)[chance.odds(0.7) ? 0 : 1];
  return { symbol, side, type, quantity: LEAST_QUANTITY + mark(), ...Object.fromEntries(levels) };
}
