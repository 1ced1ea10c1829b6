import { systemClock as clock } from '../../lambdas/platform/clock.ts';
import { SECOND_MS, SWEEP_EVERY_MS, WATCHER_LEASE_MS } from '../../lambdas/platform/timing.ts';
import type { AlpacaStream } from '../brokers/alpaca-stream.ts';
import type { Chance, Faults } from '../chance.ts';
import type { LeaseTap } from './lease-tap.ts';
import type { Instance, Service } from './services.ts';

/** The faults that strike in their own time, and not at a request. */

export interface Sabotage {
  chance: Chance;
  faults: Faults;
  isOver(): boolean;
  say(line: string): void;
}

export interface Victims {
  api: Instance;
  workers: Instance;
  dynamodb: Service;
}

/** Long enough for the lease to run out, and for another watcher to take it. */
const FREEZE_MS = WATCHER_LEASE_MS + 3 * SECOND_MS;
const MAX_HANDOVER_MS = WATCHER_LEASE_MS + SWEEP_EVERY_MS;

/** Freezes the watcher, and kills each process, in turn. Each happens at least once, however short the run. */
export async function breakProcesses(sabotage: Sabotage, victims: Victims, lease: LeaseTap): Promise<void> {
  const { chance, faults, isOver, say } = sabotage;
  async function kill(name: keyof Victims): Promise<void> {
    say(`kill -9 ${name}`);
    faults.count('kill -9', name);
    if (lease.holder === name) faults.count('watcher', 'killed');
    await victims[name].kill();
    await victims[name].start();
  }
  const blows = [
    () => freezeWatcher(sabotage, victims.workers, lease),
    () => kill('api'),
    () => kill('workers'),
    () => kill('dynamodb'),
  ];
  for (let turn = 0; turn < blows.length || !isOver(); turn++) {
    await clock.sleep(chance.between(5, 30) * SECOND_MS);
    await blows[turn % blows.length]?.();
  }
}

/** Only the second instance is frozen, as the bots must go on trading for the first to start another watcher. */
async function freezeWatcher({ faults, say }: Sabotage, workers: Instance, lease: LeaseTap): Promise<void> {
  Object.assign(lease, { holder: undefined, barred: 'api' });
  const untilMs = clock.nowMs() + MAX_HANDOVER_MS;
  while (lease.holder !== 'workers' && clock.nowMs() < untilMs) await clock.sleep(SECOND_MS);
  lease.barred = undefined;

  const before = lease.holder;
  say('SIGSTOP workers');
  faults.count('SIGSTOP', 'workers');
  await workers.freeze(FREEZE_MS);
  if (before === 'workers') faults.count('watcher', lease.holder === before ? 'frozen' : 'frozen and doubled');
}

/** Cuts Alpaca's streams, and now and then refuses new ones for long enough that the watcher must poll. */
export async function cutStreams({ chance, faults, isOver }: Sabotage, stream: AlpacaStream): Promise<void> {
  while (!isOver()) {
    await clock.sleep(chance.between(5, 25) * SECOND_MS);
    if (stream.listening === 0) continue;
    stream.refusing = chance.odds(0.3);
    faults.count('venue stream', stream.refusing ? 'cut and refused' : 'cut');
    stream.cut();
    if (stream.refusing) await clock.sleep(chance.between(1, 15) * SECOND_MS);
    stream.refusing = false;
  }
}
