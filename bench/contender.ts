import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { MAX_FUNCTION_TIMEOUT_MS } from '../lambdas/platform/timing.ts';
import { rounded } from './figures.ts';

export interface Sample {
  latenciesMs: number[];
  statuses: number[];
  cpuMs: number;
  wallMs: number;
  importMs: number;
  /** Zero unless its memory is watched. */
  peakMb: number;
}

export interface Contender {
  /** With one client they go one after another, as one Lambda instance would get them. */
  run(events: object[], clients?: number): Promise<Sample>;
  stop(): void;
}

export async function startContender(
  bundleFolder: string,
  env: Record<string, string>,
  { watchMemory = false, timeoutMs = MAX_FUNCTION_TIMEOUT_MS } = {},
): Promise<Contender> {
  const child = fork(
    new URL('function-process.js', import.meta.url),
    [pathToFileURL(join(bundleFolder, 'index.mjs')).href],
    {
      env,
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    },
  );
  const died = once(child, 'exit').then(() => Promise.reject(new Error('A contender died')));
  died.catch(() => {});
  const next = async (): Promise<Sample> => (await Promise.race([once(child, 'message'), died]))[0];
  await next();
  return {
    run(events, clients = 1) {
      child.send({ events, clients, watchMemory, timeoutMs });
      return next();
    },
    stop: () => child.disconnect(),
  };
}

export interface Figures {
  medianMs: number;
  p95Ms: number;
  cpuMs: number;
}

export function figuresOf(samples: Sample[]): Figures {
  const latencies = samples.flatMap((sample) => sample.latenciesMs).sort((left, right) => left - right);
  const at = (quantile: number): number => rounded(latencies[Math.floor(latencies.length * quantile)] ?? Number.NaN);
  const cpuMs = samples.reduce((total, sample) => total + sample.cpuMs, 0) / latencies.length;
  return { medianMs: at(0.5), p95Ms: at(0.95), cpuMs: rounded(cpuMs) };
}
