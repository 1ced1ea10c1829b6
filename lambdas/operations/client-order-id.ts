import type { Context } from '../core/context.ts';
import { accountIdOf, type Id, parsePublicId, publicId } from '../model/id.ts';
import { isOrder, type Operation } from '../model/operation.ts';
import { layout } from '../store/layout.ts';
import { collect, type Write, withPrefix } from '../store/table.ts';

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

export const VOIDED = 'voided';

/** The order that has it, or `VOIDED`. */
export async function readClientOrderId(
  { table }: Context,
  accountId: string,
  clientOrderId: string,
): Promise<Id | undefined> {
  const name = await table.get<Name>(layout.clientOrderId(accountId, clientOrderId, 'order'));
  return name && (parsePublicId('op', name.pointer) ?? VOIDED);
}

/** The write fails if an order has taken the id meanwhile. */
export async function burnClientOrderId(context: Context, accountId: string, clientOrderId: string): Promise<Write> {
  const item: Name = { pointer: VOIDED };
  const burnt = (await readClientOrderId(context, accountId, clientOrderId)) === VOIDED;
  return {
    action: 'put',
    key: layout.clientOrderId(accountId, clientOrderId, 'order'),
    item,
    if: burnt ? { ...item } : 'absent',
  };
}

/** Any other call that it keyed can be found by it too. */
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
