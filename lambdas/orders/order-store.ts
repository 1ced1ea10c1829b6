import type { Context } from '../core/context.ts';
import { layout, OPEN_INDEX } from '../store/layout.ts';
import type { Key, Write } from '../store/table.ts';
import { keyTtlChange } from './key-lifetime.ts';
import { isOpen, type Order, outcomeOf, statusOf } from './order.ts';
import { accountIdOf, type OrderId, publicId, serialOf } from './order-id.ts';
import { type OrderEvent, transition } from './transition.ts';
import { noteUnresolved } from './unresolved.ts';

/** Each lost race is another writer's success, and an order has few writers. */
const MAX_RACES = 16;

const keyOf = (id: OrderId): Key => layout.order(accountIdOf(id), serialOf(id));

export const readOrder = ({ table }: Context, id: OrderId): Promise<Order | undefined> => table.get(keyOf(id));

/** For an id that came from the table. A read can catch half a transaction, so it looks twice before giving up. */
export async function requireOrder(context: Context, id: OrderId): Promise<Order> {
  const order = (await readOrder(context, id)) ?? (await context.clock.sleep(50).then(() => readOrder(context, id)));
  if (!order) throw new Error(`Order ${id} is referred to, but not stored`);
  return order;
}

export function orderWrite(order: Order): Write {
  const shard = OPEN_INDEX.shards[order.id.charCodeAt(order.id.length - 1) % OPEN_INDEX.shards.length];
  const item = { ...order, [OPEN_INDEX.attribute]: isOpen(order) ? shard : undefined };
  const condition = order.version === 1 ? 'absent' : { version: order.version - 1 };
  return { action: 'put', key: keyOf(order.id), item, if: condition };
}

/**
 * Applies the events and stores the result in one conditional write. After a lost race, or a lost reply, it applies
 * them to what is there instead. Returns the order as stored; nothing is written if nothing changes.
 */
export async function applyEvents(context: Context, known: Order, ...events: OrderEvent[]): Promise<Order> {
  let order = known;
  for (let races = 0; races < MAX_RACES; races++) {
    const nowMs = context.clock.nowMs();
    const changed = events.reduce((state, event) => transition(state, event, nowMs), order);
    if (changed === order) return order;

    const next = { ...changed, version: order.version + 1 };
    // Before the write, so that no crash can leave an open order whose key TTL would delete.
    if (isOpen(next)) await keyTtlChange(context, order, next);
    const [result] = await Promise.all([
      context.table.write<Order>(orderWrite(next)),
      noteUnresolved(context, order, next),
    ]);
    if (result.written) {
      if (!isOpen(next)) await keyTtlChange(context, order, next);
      logChange(context, order, next);
      return next;
    }
    if (!result.current) throw new Error(`Order ${order.id} has gone from the table`);
    order = result.current;
  }
  throw new Error(`Order ${order.id} kept changing`);
}

export const logFields = (order: Order): Record<string, unknown> => ({
  idempotencyKey: order.by.idempotencyKey,
  operationId: publicId('op', order.id),
  orderId: publicId('ord', order.id),
  ref: order.ref,
  outcome: outcomeOf(order),
  status: statusOf(order),
});

/** The ordinary course of an order is told by its request's own log line. */
function logChange({ log }: Context, before: Order, after: Order): void {
  if (after.breaks !== before.breaks) {
    log.error('reconciliation break', { ...logFields(after), was: statusOf(before) });
  } else if (after.progress.state === 'unknown' && before.progress.state !== 'unknown') {
    log.warn('outcome unknown', { ...logFields(after), cause: after.verdict?.message });
  }
}
