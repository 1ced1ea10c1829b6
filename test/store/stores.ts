import { systemClock } from '../../lambdas/platform/clock.ts';
import { Chance, Faults } from '../../verify/chance.ts';
import { MemoryTable } from '../../verify/memory-table.ts';
import { MemoryDynamoDb } from '../../verify/simulator/memory-dynamodb.ts';
import { newContext } from '../support/context.ts';

export function inMemory() {
  const chance = new Chance(1);
  const client = new MemoryDynamoDb({ clock: systemClock, chance, faults: new Faults(chance, () => 0) });
  return { client, TableName: 'table' };
}

/** The simulator's stores must pass whatever the real one does. */
export const STORES = {
  'DynamoDB Local': () => newContext(),
  "the simulator's DynamoDB": () => newContext(inMemory),
  "the simulated venue's table": async () => ({ ...(await newContext(inMemory)), table: new MemoryTable() }),
};
