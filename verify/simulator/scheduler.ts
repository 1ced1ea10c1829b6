import { setImmediate } from 'node:timers/promises';
import type { Clock } from '../../lambdas/platform/clock.ts';

/** Virtual time. It wakes one sleeper, lets all that follows from that run, and only then wakes the next. */
export class Scheduler implements Clock {
  #nowMs = Date.UTC(2027, 0, 4);
  /** The next to wake is last. */
  readonly #sleepers: { atMs: number; wake(): void }[] = [];

  nowMs(): number {
    return this.#nowMs;
  }

  sleep(ms: number): Promise<void> {
    const atMs = this.#nowMs + Math.max(0, Math.ceil(ms));
    return new Promise((wake) => {
      const place = this.#sleepers.findLastIndex((sleeper) => sleeper.atMs > atMs) + 1;
      this.#sleepers.splice(place, 0, { atMs, wake });
    });
  }

  /** Whatever is still asleep when `story` ends is abandoned. */
  async run<T>(story: Promise<T>): Promise<T> {
    let over = false;
    const end = (): void => {
      over = true;
    };
    story.then(end, end);
    for (await setImmediate(); !over; await setImmediate()) {
      const next = this.#sleepers.pop();
      if (!next) throw new Error('The story waits for something that will never happen');
      this.#nowMs = next.atMs;
      next.wake();
    }
    return story;
  }
}
