import type { Table } from '../store/table.ts';
import type { Transport } from '../venues/http-exchange.ts';
import type { VenueAdapter } from '../venues/venue.ts';
import type { Clock } from './clock.ts';
import type { Random } from './ids.ts';
import type { Keyring } from './keyring.ts';
import type { Measure } from './metrics.ts';
import type { Settings } from './settings.ts';
import { WRAP_UP_MS } from './timing.ts';

export type Log = Record<'info' | 'warn' | 'error', (message: string, fields: Record<string, unknown>) => void>;

/** Everything impure that the commands use. They import none of it, so any of it can be replaced. */
export interface Context {
  clock: Clock;
  random: Random;
  table: Table;
  keyring: Keyring;
  settings: Settings;
  log: Log;
  measure: Measure;
  adapters: ReadonlyMap<string, VenueAdapter>;
  transport: Transport;
  /** Absent when the stack was deployed without the paper venue. */
  paper?: { url: string; tableName: string; keyring(): Promise<Keyring> };
  /** When this invocation is killed. Nothing that it started can leave the machine afterwards. */
  deadlineMs: number;
}

/** When waiting must stop: after `limitMs`, or sooner if the invocation would have no time left to finish. */
export const stopAtMs = (context: Context, limitMs = Number.POSITIVE_INFINITY): number =>
  Math.min(context.clock.nowMs() + limitMs, context.deadlineMs - WRAP_UP_MS);
