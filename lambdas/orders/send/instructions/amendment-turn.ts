import { venueOf } from '../../../accounts/connection.ts';
import type { Id } from '../../../domain/id.ts';
import type { Amend, Instruction } from '../../../domain/instruction.ts';
import { isSettled, type Operation } from '../../../domain/operation.ts';
import { readLastChange } from '../../store/last-change.ts';
import { applyEvents, requireOperation } from '../../store/operation-store.ts';
import type { Job } from '../job.ts';

/**
 * An amendment sends back the levels that it does not change, so two that overlap would undo one another. Amendments of
 * one target stand in a line from their acceptance. But a ticket has several names: an order's id, the ticket itself,
 * and every order that shares a netted position. So each ticket also records which amendment last took a turn at it.
 */
export interface Turn {
  /** The amendments that went last, by any name. */
  earlier: Operation[];
  /** One of those may yet take effect. */
  isBlocked: boolean;
  /** False if another amendment has taken a turn since this was read. */
  take(): Promise<boolean>;
}

/** More than a bot makes in the minutes that an unknown one holds the line. */
const MAX_UNSENT_IN_LINE = 1_000;

/** Read it before the venue. Then, if the turn can be taken, the levels that the venue showed are the latest. */
export async function readTurn(job: Job, operation: Operation<Instruction & Amend>, tickets: string[]): Promise<Turn> {
  const { context, account } = job;
  const [inLine, ...turns] = await Promise.all([
    predecessor(job, operation.instruction.after),
    ...tickets.map((venueOrderId) => readLastChange(context, account.id, 'turn', { venueOrderId })),
  ]);
  const wanted = turns.filter(({ id }) => id !== operation.id);
  const holderIds = new Set(wanted.flatMap(({ id }) => (id === undefined || id === inLine?.id ? [] : [id])));
  const holders = await Promise.all([...holderIds].map((id) => requireOperation(context, id)));
  const earlier = inLine ? [inLine, ...holders] : holders;
  return {
    earlier,
    isBlocked: earlier.some((one) => isInTheWay(one, context.clock.nowMs())),
    async take() {
      const writes = wanted.map((turn) => turn.succeed(operation.id));
      if (writes.length > 0 && !(await context.table.write(...writes)).written) return false;
      // Where an amendment keeps its ref, a later one does not hide what became of it.
      if (!venueOf(context, account).amendment)
        for (const one of earlier) await applyEvents(context, one, { type: 'superseded' });
      return true;
    },
  };
}

/** The last amendment of this target that was sent, or may yet be. */
async function predecessor({ context }: Job, after: Id | undefined): Promise<Operation | undefined> {
  for (let id = after, steps = 0; id !== undefined && steps < MAX_UNSENT_IN_LINE; steps++) {
    const earlier = await requireOperation(context, id);
    const { instruction } = earlier;
    if (!isSettled(earlier) || earlier.attemptedAtMs !== undefined || instruction.kind !== 'amend') return earlier;
    id = instruction.after;
  }
  return undefined;
}

/** It may yet arrive, or is about to be proven absent. One that can never be proven must not freeze a stop-loss. */
function isInTheWay(earlier: Operation, nowMs: number): boolean {
  const { progress } = earlier;
  if (progress.state !== 'unknown') return !isSettled(earlier);
  return !earlier.superseded && (nowMs < progress.attempt.quietUntilMs || progress.absentAtMs !== undefined);
}
