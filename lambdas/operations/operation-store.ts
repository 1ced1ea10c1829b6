import type { Context } from '../core/context.ts';
import { DISPATCH, layout, OPEN_INDEX, openShard } from '../store/layout.ts';
import type { Key, Write } from '../store/table.ts';
import { accountIdOf, type Id, publicId, refOf, serialOf, spreadOf } from './id.ts';
import { keyTtlChange } from './key-lifetime.ts';
import { isOpen, isOrder, isWatched, needsWorkflow, type Operation, outcomeOf, statusOf } from './operation.ts';
import { type OperationEvent, transition } from './transition.ts';
import { noteUnresolved } from './unresolved.ts';

/** Each lost race is another writer's success, and an operation has few writers. */
const MAX_RACES = 16;
/** Longer than a transaction takes to finish showing. */
const TORN_READ_PAUSE_MS = 50;

const keyOf = (id: Id): Key => layout.operation(accountIdOf(id), serialOf(id));

export const readOperation = ({ table }: Context, id: Id): Promise<Operation | undefined> => table.get(keyOf(id));

/** For an item that another refers to. A read can catch half a transaction, so it looks twice before giving up. */
export async function requireItem<T>({ table, clock }: Context, key: Key): Promise<T> {
  const item = (await table.get<T>(key)) ?? (await clock.sleep(TORN_READ_PAUSE_MS).then(() => table.get<T>(key)));
  if (!item) throw new Error(`${key.pk} ${key.sk} is referred to, but not stored`);
  return item;
}

export const requireOperation = (context: Context, id: Id): Promise<Operation> => requireItem(context, keyOf(id));

export function operationWrite({ clock }: Context, operation: Operation): Write {
  const { id, version } = operation;
  const item = {
    ...operation,
    [OPEN_INDEX.attribute]:
      isOpen(operation) || isWatched(operation, clock.nowMs()) ? openShard(spreadOf(id)) : undefined,
    [DISPATCH.attribute]: needsWorkflow(operation) ? publicId('op', id) : undefined,
  };
  return { action: 'put', key: keyOf(id), item, if: version === 1 ? 'absent' : { version: version - 1 } };
}

/** Takes an operation whose watch is over out of the index. If it has changed meanwhile, that write has seen to it. */
export async function unindex(context: Context, operation: Operation): Promise<void> {
  await context.table.write(operationWrite(context, { ...operation, version: operation.version + 1 }));
}

/**
 * Applies the events and stores the result in one conditional write. After a lost race, or a lost reply, it applies
 * them to what is there instead. Returns the operation as stored; nothing is written if nothing changes.
 */
export async function applyEvents(context: Context, known: Operation, ...events: OperationEvent[]): Promise<Operation> {
  let operation = known;
  for (let races = 0; races < MAX_RACES; races++) {
    const nowMs = context.clock.nowMs();
    const changed = events.reduce((state, event) => transition(state, event, nowMs), operation);
    if (changed === operation) return operation;

    const next = { ...changed, version: operation.version + 1 };
    // Before the write, so that no crash can leave an open operation whose key TTL would delete.
    if (isOpen(next)) await keyTtlChange(context, operation, next);
    const [result] = await Promise.all([
      context.table.write<Operation>(operationWrite(context, next)),
      noteUnresolved(context, operation, next),
    ]);
    if (result.written) {
      if (!isOpen(next)) await keyTtlChange(context, operation, next);
      logChange(context, operation, next);
      return next;
    }
    if (!result.current) throw new Error(`Operation ${operation.id} has gone from the table`);
    operation = result.current;
  }
  throw new Error(`Operation ${operation.id} kept changing`);
}

export const logFields = (operation: Operation): Record<string, unknown> => ({
  idempotencyKey: operation.by.idempotencyKey,
  operationId: publicId('op', operation.id),
  ref: refOf(operation.id),
  outcome: outcomeOf(operation),
  ...(isOrder(operation) && { orderId: publicId('ord', operation.id), status: statusOf(operation) }),
});

/** The ordinary course of an operation is told by its request's own log line. */
function logChange({ log }: Context, before: Operation, after: Operation): void {
  if (after.breaks !== before.breaks) {
    log.error('reconciliation break', { ...logFields(after), was: statusOf(before) });
  } else if (after.progress.state === 'unknown' && before.progress.state !== 'unknown') {
    log.warn('outcome unknown', { ...logFields(after), cause: after.verdict?.message });
  }
}
