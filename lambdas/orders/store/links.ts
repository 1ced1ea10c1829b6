import type { Context } from '../../domain/context.ts';
import { accountIdOf, type Id, serialOf } from '../../domain/id.ts';
import { type Instruction, targetOrderId } from '../../domain/instruction.ts';
import type { Operation } from '../../domain/operation.ts';
import { layout } from '../../platform/layout.ts';
import { collect, type Key, type Write, withPrefix } from '../../platform/table.ts';

/** Each operation that acts on an order or a position is filed under it, so that a trace can tell the whole story. */

const MAX_LINKS = 200;

function targetsOf(instruction: Instruction): (string | undefined)[] {
  if (instruction.kind === 'close') return [instruction.positionId, instruction.byPositionId];
  return instruction.kind === 'place' ? [targetOrderId(instruction)] : Object.values(instruction.target);
}

export const linkWrites = ({ id, instruction }: Operation): Write[] =>
  [...new Set(targetsOf(instruction))].flatMap((target) =>
    target === undefined
      ? []
      : [{ action: 'put', key: layout.link(accountIdOf(id), target, serialOf(id)), item: { id } }],
  );

/** The first calls on `target` since `order`. It is the order's id, the venue's id for it, or its position's. */
export async function actingOn({ table }: Context, order: Id, target: string): Promise<Id[]> {
  const linkAt = (serial: string): Key => layout.link(accountIdOf(order), target, serial);
  const range = { ...withPrefix(linkAt('')), from: linkAt(serialOf(order)).sk, pageSize: MAX_LINKS };
  return (await collect(table.query<{ id: Id }>(range), MAX_LINKS)).map(({ id }) => id);
}
