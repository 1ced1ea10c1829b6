import { SECOND_MS, WATCHER_LEASE_MS, WATCHER_TIMEOUT_MS } from '../../lambdas/platform/timing.ts';
import { type Violation, violation } from '../audit/violation.ts';
import { Invocation, type Nature } from './invocation.ts';

/** A successor stands by for up to 75 seconds, and the holder then finishes what it has begun. */
const MAX_OVERLAP_MS = 110 * SECOND_MS;

/** The runs of the watcher's function. Besides what any function meets, they are killed, frozen and doubled. */
export class Watchers {
  readonly #nature: Nature;
  readonly #run: (invocation: Invocation, orgId: string) => Promise<unknown>;
  /** Each with the time since which it has been left in peace. */
  readonly #running = new Map<Invocation, number>();

  constructor(nature: Nature, run: (invocation: Invocation, orgId: string) => Promise<unknown>) {
    this.#nature = nature;
    this.#run = run;
  }

  /** Lambda may drop an asynchronous call, or make it twice. */
  start(orgId: string): void {
    const fault = this.#nature.faults.strike('watcher', 0.1, 'start lost', 'doubled');
    if (fault !== 'start lost') void this.#live(orgId);
    if (fault === 'doubled') void this.#live(orgId);
  }

  /** Call it once the faults have been over for longer than a handover takes. */
  violations(): Violation[] {
    const sinceMs = this.#nature.clock.nowMs() - MAX_OVERLAP_MS;
    const count = [...this.#running.values()].filter((atMs) => atMs <= sinceMs).length;
    return count > 1 ? [violation('bug', 'several watchers stayed at work', { count })] : [];
  }

  async #live(orgId: string): Promise<void> {
    const { clock, chance } = this.#nature;
    await clock.sleep(chance.between(1, chance.pick([100, 3_000])));
    // A short life makes for handovers, which would otherwise come later than most worlds end.
    const invocation = new Invocation(this.#nature, chance.pick([WATCHER_TIMEOUT_MS, WATCHER_TIMEOUT_MS / 5]));
    this.#running.set(invocation, clock.nowMs());
    void this.#harass(invocation);
    await this.#run(invocation, orgId);
    this.#running.delete(invocation);
  }

  async #harass(invocation: Invocation): Promise<void> {
    const { clock, chance, faults } = this.#nature;
    while (!faults.stopped) {
      await clock.sleep(chance.between(1, 20 * SECOND_MS));
      if (!this.#running.has(invocation)) return;
      const fault = faults.strike('watcher', 0.1, 'killed', 'frozen');
      if (fault === 'killed') invocation.kill();
      if (fault !== 'frozen') continue;
      const frozenForMs = chance.between(WATCHER_LEASE_MS / 2, 4 * WATCHER_LEASE_MS);
      invocation.freeze(frozenForMs);
      this.#running.set(invocation, clock.nowMs() + frozenForMs);
    }
  }
}
