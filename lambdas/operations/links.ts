import type { Context } from '../core/context.ts';
import { accountIdOf, type Id, serialOf } from '../model/id.ts';
import { type Instruction, targetOrderId } from '../model/instruction.ts';
import type { Operation } from '../model/operation.ts';
import { layout } from '../store/layout.ts';
import { collect, type Write, withPrefix } from '../store/table.ts';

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

/** `target` is an order's id, the venue's id for it, or a position's. Gives the latest. */
export async function actingOn({ table }: Context, accountId: string, target: string): Promise<Id[]> {
  const range = { ...withPrefix(layout.link(accountId, target, '')), descending: true, pageSize: MAX_LINKS };
  return (await collect(table.query<{ id: Id }>(range), MAX_LINKS)).map(({ id }) => id);
}
