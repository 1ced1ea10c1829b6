import { setTimeout } from 'node:timers/promises';

export interface Clock {
  nowMs(): number;
  sleep(ms: number): Promise<void>;
}

export const systemClock: Clock = { nowMs: Date.now, sleep: (ms) => setTimeout(ms) };

export const isoTime = (ms: number): string => new Date(ms).toISOString();

const FIRST_POLL_MS = 20;
const SLOWEST_POLL_MS = 400;

/** Yields after each of a series of growing pauses, the last of which ends at `untilMs`. */
export async function* pollUntil(clock: Clock, untilMs: number): AsyncGenerator<void> {
  for (let pauseMs = FIRST_POLL_MS; clock.nowMs() < untilMs; pauseMs = Math.min(pauseMs * 1.5, SLOWEST_POLL_MS)) {
    await clock.sleep(Math.min(pauseMs, untilMs - clock.nowMs()));
    yield;
  }
}
