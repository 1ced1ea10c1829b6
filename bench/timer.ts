import { median, rounded } from './figures.ts';

export type Timings = Record<string, { medianMs: number; tenTimesMs?: number }>;

/** Sets the scene on a new account, untimed, and gives what is to be timed. */
type Prepare = (accountId: string, size: number) => Promise<() => Promise<unknown>>;

export interface Timer {
  timings: Timings;
  time(name: string, prepare: Prepare): Promise<void>;
  /** At `size`, and at ten times that. */
  timeAtSizes(name: string, size: number, prepare: Prepare): Promise<void>;
}

export function timer(newAccount: () => Promise<string>): Timer {
  const timings: Timings = {};
  async function medianOf(repeats: number, prepare: Prepare, size: number): Promise<number> {
    const timesMs: number[] = [];
    for (let repeat = 0; repeat < repeats; repeat++) {
      const action = await prepare(await newAccount(), size);
      const startMs = performance.now();
      await action();
      timesMs.push(performance.now() - startMs);
    }
    return rounded(median(timesMs));
  }
  return {
    timings,
    async time(name, prepare) {
      timings[name] = { medianMs: await medianOf(15, prepare, 1) };
    },
    async timeAtSizes(name, size, prepare) {
      timings[`${name}: ${size}`] = {
        medianMs: await medianOf(3, prepare, size),
        tenTimesMs: await medianOf(1, prepare, 10 * size),
      };
    },
  };
}
