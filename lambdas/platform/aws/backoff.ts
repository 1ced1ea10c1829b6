import type { Clock } from '../clock.ts';

const MAX_TRIES = 8;
const FIRST_PAUSE_MS = 10;

/** Yields once per try, with a jittered and doubling pause in between: 1.3 s in all at the most. */
export async function* tries(clock: Clock): AsyncGenerator<void> {
  yield;
  for (let retry = 0; retry < MAX_TRIES - 1; retry++) {
    await clock.sleep(FIRST_PAUSE_MS * 2 ** retry * (0.5 + Math.random() / 2));
    yield;
  }
}
