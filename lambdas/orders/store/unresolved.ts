import type { Context } from '../../domain/context.ts';
import { accountIdOf, type Id } from '../../domain/id.ts';
import type { Instruction } from '../../domain/instruction.ts';
import { isSettled, type Operation } from '../../domain/operation.ts';
import { digestOf } from '../../platform/digest.ts';
import { layout } from '../../platform/layout.ts';
import type { Key, Write } from '../../platform/table.ts';
import { logFields } from './log-fields.ts';

/**
 * For each set of economics on an account, the operations that have gone `unknown`: one attribute each. It is a hint,
 * kept apart from the operation's own write, so a reader confirms it against the operation.
 */
function keyOf(accountId: string, instruction: Instruction): Key | undefined {
  if (instruction.kind === 'place') return layout.unresolved(accountId, digestOf(instruction.terms));
  // Of the rest, doing one twice comes to the same as doing it once.
  if (instruction.kind !== 'close' || !instruction.quantity) return undefined;
  const { kind, positionId, quantity, byPositionId } = instruction;
  return layout.unresolved(accountId, digestOf({ kind, positionId, quantity, byPositionId }));
}

export async function readUnresolved({ table }: Context, accountId: string, instruction: Instruction): Promise<Id[]> {
  const key = keyOf(accountId, instruction);
  return Object.keys((key && (await table.get<object>(key))) ?? {});
}

/** One that is to be sent again stays in the way of its twin. */
const isUnresolved = (operation: Operation): boolean =>
  operation.progress.state === 'unknown' || (operation.lost !== undefined && !isSettled(operation));

export function unresolvedWrites(before: Operation, after: Operation): Write[] {
  const open = isUnresolved(after);
  const key = open !== isUnresolved(before) && keyOf(accountIdOf(after.id), after.instruction);
  return key ? [{ action: 'update', key, ...(open ? { set: { [after.id]: true } } : { remove: [after.id] }) }] : [];
}

export async function noteUnresolved({ table, log }: Context, before: Operation, after: Operation): Promise<void> {
  for (const write of unresolvedWrites(before, after))
    await table
      .write(write)
      .catch((error: unknown) => log.warn('duplicate guard not updated', { ...logFields(after), error }));
}
