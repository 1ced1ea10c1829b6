import { layout } from '../layout.ts';
import type { Table } from '../table.ts';

/** One run of `orderonce recover`, as the table that it ran on has it. Stored format. */
export interface Recovery {
  /** From when the table may have forgotten things. */
  sinceMs: number;
  finishedAtMs?: number;
  /** Accounts that it did not read. A later run must look as far back for them. */
  skipped?: string[];
}

export class Halted extends Error {}

const RECOVERING = 'Orderonce is being recovered from a backup. Retry with the same key.';
const SUPERSEDED =
  'A recovery has replaced this table, and the stack has not been moved or has lost its parameters. Run "orderonce recover" again.';

/**
 * A stack that has been pointed at a table does nothing with it until that very recovery has finished there. One that
 * knows of no recovery does nothing with a table that a recovery has left, as it lacks every key since. The returned
 * function throws `Halted` while either holds, and afterwards reads nothing.
 */
export function haltUntilRecovered(table: Table, recoveryId: string | undefined): () => Promise<void> {
  let open = false;
  return async () => {
    open ||= recoveryId
      ? (await table.get<Recovery>(layout.recovery(recoveryId)))?.finishedAtMs !== undefined
      : (await table.get(layout.superseded())) === undefined;
    if (!open) throw new Halted(recoveryId ? RECOVERING : SUPERSEDED);
  };
}
