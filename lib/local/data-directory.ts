import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import type { StackParameters } from '../stack/outputs.ts';
import { UserError } from '../user-error.ts';
import { close, isListening, listen } from './loopback.ts';

/** State that AWS would keep outside the tables. Stored format. */
export interface LocalState {
  tableSuffix: string;
  /** Each of the stack's secrets is derived from this. */
  seed: string;
  apiKey?: string;
  accountId?: string;
  parameters?: StackParameters;
}

export class DataDirectory {
  readonly path: string;
  readonly #stateFile: string;

  constructor(path: string) {
    this.path = resolve(path);
    this.#stateFile = join(this.path, 'state.json');
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new UserError(
        `Cannot keep data in ${this.path} (${(error as NodeJS.ErrnoException).code}). Choose another --data.`,
      );
    }
    if (!existsSync(this.#stateFile)) {
      this.save({ tableSuffix: randomBytes(4).toString('hex'), seed: randomBytes(32).toString('hex') });
    }
  }

  folder(name: string): string {
    const path = join(this.path, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  load(): LocalState {
    return JSON.parse(readFileSync(this.#stateFile, 'utf8'));
  }

  /** Renamed into place, so that a crash leaves the old state or the new. */
  save(state: LocalState): void {
    const draft = `${this.#stateFile}.${process.pid}`;
    writeFileSync(draft, JSON.stringify(state, null, 2), { mode: 0o600, flush: true });
    renameSync(draft, this.#stateFile);
  }

  /**
   * Two DynamoDB Locals on one file could both pass the same conditional write. The lock names a port that this process holds
   * open, so it lapses however the process ends. Returns the function that unlocks.
   */
  async lock(): Promise<() => Promise<void>> {
    const file = join(this.path, 'lock');
    if (existsSync(file)) {
      const port = Number(readFileSync(file, 'utf8'));
      if (port > 0 && (await isListening(port))) {
        throw new UserError(`Orderonce is already running on ${this.path}. Stop it, or choose another --data.`);
      }
      rmSync(file);
    }
    const holder = createServer((socket) => socket.destroy());
    writeFileSync(file, String(await listen(holder)), { flag: 'wx' });
    return async () => {
      rmSync(file, { force: true });
      await close(holder);
    };
  }
}
