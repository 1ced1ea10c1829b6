import type { Clock } from '../../lambdas/platform/clock.ts';
import type { Chance, Faults } from '../chance.ts';

export const MAX_SKEW_MS = 1_000;

export interface Nature {
  /** The true time. */
  clock: Clock;
  chance: Chance;
  faults: Faults;
}

/** One run of a function, on a clock of its own. Each wait is a step at which it may be paused or killed. */
export class Invocation implements Clock {
  readonly deadlineMs: number;
  /** Rejects when it is killed. Whatever it was waiting for then never comes. */
  readonly death: Promise<never>;
  readonly #nature: Nature;
  readonly #skewMs: number;
  #die: (error: Error) => void = () => {};
  #dead = false;
  #frozenUntilMs = 0;

  constructor(nature: Nature, timeoutMs: number) {
    const { chance, faults } = nature;
    this.#nature = nature;
    this.#skewMs = faults.strike('function', 0.3, 'clock skew') ? chance.between(-MAX_SKEW_MS, MAX_SKEW_MS) : 0;
    this.deadlineMs = this.nowMs() + timeoutMs;
    this.death = new Promise((_resolve, reject) => {
      this.#die = reject;
    });
  }

  nowMs(): number {
    return this.#nature.clock.nowMs() + this.#skewMs;
  }

  /** It dies at its next step. */
  kill(): void {
    this.#dead = true;
  }

  /** Unlike a pause, this stops everything that it is doing. */
  freeze(forMs: number): void {
    this.#frozenUntilMs = Math.min(this.nowMs() + forMs, this.deadlineMs);
  }

  async sleep(ms: number): Promise<void> {
    const { clock, chance, faults } = this.#nature;
    const fault = faults.strike('function', 0.006, 'crash', 'pause', 'pause');
    const pauseMs = fault === 'pause' ? chance.between(1, chance.pick([500, 5_000, 30_000])) : 0;
    await clock.sleep(Math.min(ms + pauseMs, this.deadlineMs - this.nowMs()));
    while (this.nowMs() < this.#frozenUntilMs) await clock.sleep(this.#frozenUntilMs - this.nowMs());
    this.#dead ||= fault === 'crash' || this.nowMs() >= this.deadlineMs;
    if (!this.#dead) return;
    this.#die(KILLED);
    await new Promise(() => {});
  }
}

export const KILLED = new Error('The function was killed');
