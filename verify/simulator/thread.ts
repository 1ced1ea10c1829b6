import { parentPort } from 'node:worker_threads';
import { runWorld } from './world.ts';

/** Worlds run only here, in a bundle. Elsewhere a lazy import takes real time, and a seed would not repeat. */
parentPort?.on('message', async ({ seed, traced }: { seed: number; traced?: boolean }) => {
  const trace: string[] = [];
  const result = await runWorld(seed, traced ? (line) => trace.push(line) : undefined);
  parentPort?.postMessage({ result, trace });
});
