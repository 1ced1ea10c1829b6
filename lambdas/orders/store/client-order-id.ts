import type { Context } from '../../domain/context.ts';
import { accountIdOf, type Id, parsePublicId, publicId } from '../../domain/id.ts';
import { isOrder, type Operation } from '../../domain/operation.ts';
import { layout } from '../../platform/layout.ts';
import { collect, type Write, type WriteResult, withPrefix } from '../../platform/table.ts';
import { isVoidedOn, nameUseWrite, readNameShard } from './voids.ts';

interface Name {
  pointer: string;
}

/** An order's `clientOrderId` is unique in its account for good. */
export function clientOrderIdWrites(operation: Operation): Write[] {
  const { id, clientOrderId } = operation;
  if (!isOrder(operation) || clientOrderId === undefined) return [];
  const item: Name = { pointer: publicId('op', id) };
  return [{ action: 'put', key: layout.clientOrderId(accountIdOf(id), clientOrderId, 'order'), item, if: 'absent' }];
}

/** Stored format: what the first release put in place of an order when it voided an id. */
export const VOIDED = 'voided';

/** The order that has it, or `VOIDED`. */
export async function readClientOrderId(
  context: Context,
  accountId: string,
  clientOrderId: string,
  orgId: string,
): Promise<Id | undefined> {
  const [name, shard] = await Promise.all([
    context.table.get<Name>(layout.clientOrderId(accountId, clientOrderId, 'order')),
    readNameShard(context, orgId, accountId, clientOrderId),
  ]);
  if (name) return parsePublicId('op', name.pointer) ?? VOIDED;
  return (await isVoidedOn(context, shard.record, orgId, accountId)) ? VOIDED : undefined;
}

/** A lost race is a void of the name, or its first use in the shard. */
const MAX_RACES = 8;

/**
 * Creates a batch's leg, whose own write comes first, together with its hold on its `clientOrderId`.
 * The result has an `index` above 0 if that id was taken or voided first.
 */
export async function writeLeg(context: Context, leg: Operation, ...writes: Write[]): Promise<WriteResult<Operation>> {
  const { orgId, clientOrderId, progress } = leg;
  const guard = progress.state === 'queued' ? clientOrderIdWrites(leg) : [];
  if (guard.length === 0 || clientOrderId === undefined) return context.table.write(...writes);

  const accountId = accountIdOf(leg.id);
  const nameIndex = writes.length + guard.length;
  for (let races = 0; races < MAX_RACES; races++) {
    const name = await readNameShard(context, orgId, accountId, clientOrderId);
    if (await isVoidedOn(context, name.record, orgId, accountId))
      return { written: false, index: nameIndex, current: undefined };
    const use = nameUseWrite(name, accountId, publicId('op', leg.id));
    const result = await context.table.write<Operation>(...writes, ...guard, use);
    if (result.written || result.index < nameIndex) return result;
  }
  throw new Error(`The clientOrderId of ${leg.id} kept changing`);
}

/** Any other call that carried it can be found by it too. */
export const otherUseWrite = (accountId: string, clientOrderId: string, pointer: string): Write => ({
  action: 'put',
  key: layout.clientOrderId(accountId, clientOrderId, `use ${pointer}`),
  item: { pointer } satisfies Name,
});

const MAX_USES = 100;

/** The order first, then the other calls. */
export async function usesOf({ table }: Context, accountId: string, clientOrderId: string): Promise<string[]> {
  const names = await collect(
    table.query<Name>(withPrefix(layout.clientOrderId(accountId, clientOrderId, ''))),
    MAX_USES,
  );
  return names.map(({ pointer }) => pointer).filter((pointer) => pointer !== VOIDED);
}
