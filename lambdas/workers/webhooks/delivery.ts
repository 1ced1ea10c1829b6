import { type Hook, hears, hooksFor, type Message } from '../../accounts/hooks/hook.ts';
import type { Context } from '../../domain/context.ts';
import { type Id, serialOf, spreadOf } from '../../domain/id.ts';
import { encodeTime } from '../../platform/ids.ts';
import { DELIVERY_SHARDS, deliveryShard, layout, OPEN_INDEX, TTL_ATTRIBUTE } from '../../platform/layout.ts';
import { type Page, type Paging, pageOf, rangeOf } from '../../platform/paging.ts';
import { collect, type Key, type Write } from '../../platform/table.ts';
import { DAY_MS, SECOND_MS } from '../../platform/timing.ts';
import { eventsIn, type FeedEvent, type Located, newestEntries, type Position } from '../feed/feed.ts';

/** From its last attempt. It is for one that was given up, or whose webhook was deleted before it was due. */
const KEEP_MS = 30 * DAY_MS;

/** An event that a webhook did not take when its turn came. It is stored only until it has arrived. Stored format. */
export interface Delivery {
  id: Id;
  orgId: string;
  hookId: string;
  message: Message;
  attempts: number;
  /** Absent once it has been given up. */
  nextAttemptAtMs?: number;
  lastError?: string;
}

/** How far a webhook has got in the feed. It is stored with the watcher's lease. Stored format. */
export interface Progress {
  position: Position;
  /** Attempts in a row that have failed, and why the last did. */
  failures: number;
  lastError?: string;
  /** It is left alone until then. */
  pausedUntilMs: number;
  /** When the first of its stored deliveries is due. Absent if it has none. */
  dueAtMs?: number;
}

export const isFor = (hook: Hook, { type, data }: FeedEvent): boolean =>
  hears(hook, type) && hooksFor([hook], data.accountId).length > 0;

/** Its id sorts as the feed does. */
export function newDelivery(orgId: string, hookId: string, { event, position }: Located): Delivery {
  const place = encodeTime(position.number) + encodeTime(position.taken ?? Infinity).slice(-4);
  const message = { id: event.id, body: JSON.stringify(event) };
  return { id: hookId.slice(-12) + encodeTime(position.atMs) + place, orgId, hookId, message, attempts: 0 };
}

export const deliveryKey = (id: Id): Key => layout.delivery(`hook_${id.slice(0, 12)}`, serialOf(id));

export function deliveryWrite({ clock }: Context, delivery: Delivery): Write {
  const { id, orgId, hookId, message, attempts, nextAttemptAtMs, lastError } = delivery;
  const item = {
    ...{ id, orgId, hookId, message, attempts, nextAttemptAtMs, lastError },
    [OPEN_INDEX.attribute]: nextAttemptAtMs === undefined ? undefined : deliveryShard(spreadOf(id)),
    [TTL_ATTRIBUTE]: Math.ceil((clock.nowMs() + KEEP_MS) / SECOND_MS),
  };
  return { action: 'put', key: deliveryKey(id), item };
}

/** Those that are to be tried again. The index can miss one that was stored a moment ago. */
export async function pendingDeliveries({ table }: Context, hookId: string): Promise<Delivery[]> {
  const { pk } = layout.delivery(hookId, '');
  const keys = await Promise.all(DELIVERY_SHARDS.map((shard) => collect(table.openKeys(shard, pk))));
  const deliveries = await Promise.all(keys.flat().map((key) => table.get<Delivery>(key)));
  return deliveries.filter((delivery): delivery is Delivery => delivery?.nextAttemptAtMs !== undefined);
}

/** The stored deliveries and, while the webhook is failing, the events that wait in the feed for their turn. */
export function listDeliveries(
  context: Context,
  orgId: string,
  hook: Hook,
  progress: Progress | undefined,
  paging: Paging,
): Promise<Page<Delivery>> {
  async function* waiting(): AsyncGenerator<Delivery> {
    if (!progress?.failures) return;
    const { position: reached, pausedUntilMs: nextAttemptAtMs, lastError } = progress;
    for await (const entry of newestEntries(context, orgId, paging.limit)) {
      const { number, atMs } = entry;
      if (number < reached.number) return;
      const events = eventsIn(entry);
      for (let taken = events.length; taken > (number === reached.number ? (reached.taken ?? Infinity) : 0); taken--) {
        const located = {
          event: events[taken - 1] as FeedEvent,
          position: { number, atMs, ...(taken < events.length && { taken }) },
        };
        if (isFor(hook, located.event)) yield { ...newDelivery(orgId, hook.id, located), nextAttemptAtMs, lastError };
      }
    }
  }
  const stored = context.table.query<Delivery>(rangeOf((serial) => layout.delivery(hook.id, serial), paging));
  // An event is stored a moment before the webhook's progress is.
  const seen = new Set<Id>();
  const isNew = ({ id }: Delivery): boolean => !seen.has(id) && Boolean(seen.add(id));
  return pageOf([stored, waiting()], ({ id }) => serialOf(id), paging, isNew);
}
