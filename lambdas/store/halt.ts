import { layout } from './layout.ts';
import type { Table } from './table.ts';

/** One run of `orderonce recover`, as the table that it ran on has it. Stored format. */
export interface Recovery {
  /** From when the table may have forgotten things. */
  sinceMs: number;
  finishedAtMs?: number;
}

export class Halted extends Error {}

/**
 * A stack that has been pointed at a table does nothing with it until that very recovery has finished there. The
 * returned function throws `Halted` until then, and afterwards reads nothing.
 */
export function haltUntilRecovered(table: Table, recoveryId: string | undefined): () => Promise<void> {
  let open = !recoveryId;
  return async () => {
    open ||= (await table.get<Recovery>(layout.recovery(recoveryId ?? '')))?.finishedAtMs !== undefined;
    if (!open) throw new Halted('Orderonce is being recovered from a backup. Retry with the same key.');
  };
}
