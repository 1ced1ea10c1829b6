import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { startDynamoDbLocal } from '../../lib/local/dynamodb-local.ts';
import { freePort, loopbackUrl } from '../../lib/local/loopback.ts';

/** A process that comes back at the same address after it has been killed. */
export interface Service {
  url: string;
  start(): Promise<void>;
  /** With `kill -9`. */
  kill(): Promise<void>;
}

export interface Instance extends Service {
  /** Stops the process with SIGSTOP, and lets it go on afterwards. Its sockets stay open meanwhile. */
  freeze(forMs: number): Promise<void>;
}

export async function database(directory: string): Promise<Service> {
  const port = await freePort();
  let stop = async (): Promise<void> => {};
  return {
    url: loopbackUrl(port),
    async start() {
      const started = await startDynamoDbLocal(directory, { port });
      stop = started.stop;
      await started.ready();
    },
    kill: () => stop(),
  };
}

const COMMAND = fileURLToPath(new URL('../../bin/orderonce.ts', import.meta.url));
const MAX_STARTS = 5;

/** `orderonce dev`, as a user runs it. It keeps its temporary files in `directory`, as a kill leaves them behind. */
export async function instance(directory: string, flags: string[]): Promise<Instance> {
  const port = await freePort();
  const args = [COMMAND, 'dev', '--json', '--port', String(port), '--data', directory, ...flags];
  let kill = async (): Promise<void> => {};
  let running: ChildProcess | undefined;
  return {
    url: loopbackUrl(port),
    async start() {
      // Its own start goes over the faulty link too.
      for (let starts = 0; starts < MAX_STARTS; starts++) {
        const child = spawn(process.execPath, args, {
          env: { ...process.env, TMPDIR: directory },
          stdio: ['ignore', 'pipe', 'inherit'],
        });
        running = child;
        const exited = once(child, 'exit').then(() => false);
        kill = async () => void (child.kill('SIGKILL') && (await exited));
        if (await Promise.race([once(createInterface(child.stdout), 'line'), exited])) return;
      }
      throw new Error('The stack would not start');
    },
    kill: () => kill(),
    async freeze(forMs) {
      running?.kill('SIGSTOP');
      await setTimeout(forMs);
      running?.kill('SIGCONT');
    },
  };
}
