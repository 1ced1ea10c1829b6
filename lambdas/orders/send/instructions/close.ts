import { noChange, rejected } from '../../../domain/conclusion.ts';
import { acceptedAtMs } from '../../../domain/id.ts';
import type { Close, Instruction } from '../../../domain/instruction.ts';
import { isFlattening, type Operation } from '../../../domain/operation.ts';
import { closableAgain, sizeBefore } from '../../../domain/reclose.ts';
import type { Position } from '../../../domain/venue.ts';
import { CLOCK_SKEW_MS } from '../../../platform/timing.ts';
import { withinOwnShare } from '../../risk/own-orders.ts';
import { applyEvents } from '../../store/operation-store.ts';
import type { Job } from '../job.ts';
import { lookUpOne, queryFor, readFills } from '../lookup.ts';
import { type InstructionHandler, type Readiness, WAITING } from './handler.ts';
import { readPosition } from './target.ts';

const NOT_OPEN = noChange('The position is not open.');
const CHANGED = rejected(
  'position_changed',
  'The position has since been closed and reopened, or has changed side, so it was left alone.',
);

export const close: InstructionHandler<Instruction & Close> = {
  prepare: (job, operation) => withinOwnShare(job, operation, () => prepare(job, operation)),

  // By the ref alone. That the position has shrunk or gone says nothing of who did it.
  observe: (job, operation) => lookUpOne(job, queryFor(operation)),

  async review(job, { instruction, resends, attempts = 1 }, result, command) {
    if (result.kind !== 'no_change' && !(result.kind === 'refused' && result.missing)) return undefined;
    const reading = await readPosition(job, instruction.positionId);
    const mayChase = attempts < MAX_TICKETS;
    // The position may be open under a ticket that cannot be found yet.
    if (reading.kind === 'failed')
      return resends && mayChase && result.kind === 'refused' ? { kind: 'again' } : undefined;
    if (!reading.value) return result.kind === 'refused' ? NOT_OPEN : undefined;
    const hasNewTicket = command.kind === 'close' && reading.value.id !== command.positionId;
    return hasNewTicket && mayChase ? { kind: 'again', atOnce: true } : undefined;
  },
};

async function prepare(job: Job, operation: Operation<Instruction & Close>): Promise<Readiness> {
  const { instruction, lost, attemptedAtMs } = operation;
  if (job.context.clock.nowMs() < (operation.recheckAtMs ?? 0)) return WAITING;
  if (lost) return prepareAgain(job, operation);
  const { held, ...command } = instruction;
  // A liquidation has only just read the positions, and its rate limit is better spent on closing them.
  if (held && attemptedAtMs === undefined) return { kind: 'ready', command };

  // Even a fresh read can fail or lag behind a fill, so the venue is asked to close whatever it shows.
  const reading = await readPosition({ ...job, optional: true }, instruction.positionId);
  const position = reading.kind === 'read' ? reading.value : undefined;
  if (!position) return { kind: 'ready', command };
  if (await hasChangedWhileQueued(job, operation, position)) return onceConfirmed(job, operation);
  const { id: positionId, side, quantity, symbol } = position;
  return {
    kind: 'ready',
    command: { ...command, positionId, position },
    instruction: { ...instruction, held: { side, quantity, symbol } },
  };
}

/** How many tickets of one position a close will chase. */
const MAX_TICKETS = 4;

/** A liquidation's close is left out: whatever its own orders have made of the position is to go too. */
async function hasChangedWhileQueued(job: Job, operation: Operation, position: Position): Promise<boolean> {
  const sinceMs = acceptedAtMs(operation.id) + CLOCK_SKEW_MS;
  if (isFlattening(operation) || job.context.clock.nowMs() < sinceMs) return false;
  const fills = await readFills({ ...job, optional: true }, sinceMs);
  return fills.kind === 'read' && sizeBefore(position, fills.value) === undefined;
}

/**
 * A fill that shows in the position before it shows in history, or the other way round, looks like a change of side.
 * So it takes two looks, `settleAfterMs` apart, to give a close up.
 */
async function onceConfirmed({ context, account }: Job, operation: Operation): Promise<Readiness> {
  if (operation.recheckAtMs !== undefined) return CHANGED;
  await applyEvents(context, operation, { type: 'recheck', atMs: context.clock.nowMs() + account.venue.settleAfterMs });
  return WAITING;
}

async function isUnchanged(job: Job, { id, side, quantity }: Position): Promise<boolean> {
  const again = await readPosition(job, id);
  return again.kind === 'read' && again.value?.side === side && again.value.quantity === quantity;
}

/** Minutes have passed since the attempt that was lost, so this one goes only on what the venue shows now. */
async function prepareAgain(job: Job, operation: Operation<Instruction & Close>): Promise<Readiness> {
  const { instruction } = operation;
  const reading = await readPosition(job, instruction.positionId);
  if (reading.kind === 'failed') return WAITING;
  const position = reading.value;
  if (!position) return NOT_OPEN;
  const fills = await readFills(job, operation.firstAttemptAtMs ?? 0);
  if (fills.kind === 'failed') return WAITING;
  // Without `held`, the size is worked back from these two reads, which a fill between them would put at odds.
  if (!instruction.held && !(await isUnchanged(job, position))) return WAITING;

  const quantity = closableAgain(instruction, position, fills.value);
  if (!quantity) return (instruction.held ?? position).side === position.side ? onceConfirmed(job, operation) : CHANGED;
  return {
    kind: 'ready',
    command: { kind: 'close', positionId: position.id, quantity, position, native: instruction.native },
  };
}
