import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { interruption } from '../../lib/cli/interruption.ts';
import { wholeNumber } from '../flags.ts';
import { report } from '../tally.ts';
import { runChaos } from './run.ts';

const { values: flags } = parseArgs({
  options: { orders: { type: 'string' }, seed: { type: 'string' }, json: { type: 'boolean' } },
});
const orders = wholeNumber('orders', flags.orders) ?? 10_000;
const seed = wholeNumber('seed', flags.seed) ?? randomInt(1e9);

const directory = mkdtempSync(join(tmpdir(), 'orderonce-chaos-'));
const undos: (() => unknown)[] = [() => rmSync(directory, { recursive: true, force: true })];
try {
  console.error(`Trading until there are ${orders.toLocaleString('en')} orders, with seed ${seed}.`);
  const run = runChaos({ orders, seed, directory, defer: (undo) => undos.push(undo), say: console.error });
  const tally = await Promise.race([run, interruption()]);
  if (tally) report(tally, flags.json);
  else process.exitCode = 130;
} finally {
  for (const undo of undos.reverse()) await undo();
}
process.exit();
