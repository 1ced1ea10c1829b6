import type { Hook, Message } from '../../accounts/hooks/hook.ts';
import type { Context } from '../../domain/context.ts';
import { type Id, publicId, serialOf, spreadOf } from '../../domain/id.ts';
import { isoTime } from '../../platform/clock.ts';
import { digest } from '../../platform/digest.ts';
import { encodeTime, idCharacters } from '../../platform/ids.ts';
import { DISPATCH, deliveryShard, layout, OPEN_INDEX, TTL_ATTRIBUTE } from '../../platform/layout.ts';
import { newestFirst, type Page, type Paging, pageOf } from '../../platform/paging.ts';
import type { Key, Write } from '../../platform/table.ts';
import { DAY_MS, SECOND_MS } from '../../platform/timing.ts';

/** From its last attempt. It is for one that was given up, or whose webhook was deleted before it was due. */
const KEEP_MS = 30 * DAY_MS;

export interface WebhookEvent {
  /** It names what happened, and so is the same however often that is noticed. */
  subject: string;
  type: string;
  atMs: number;
  data: object;
}

/** One event on its way to one webhook. It is stored only until it has arrived. Stored format. */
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

export function newDelivery(
  { clock }: Context,
  orgId: string,
  hook: Hook,
  { subject, type, atMs, data }: WebhookEvent,
): Delivery {
  const name = idCharacters(Buffer.from(digest(`${subject} ${type}`), 'base64url'), 26);
  const id = `evt_${name}`;
  return {
    id: hook.id.slice(-12) + encodeTime(atMs) + name.slice(0, 13),
    orgId,
    hookId: hook.id,
    message: { id, body: JSON.stringify({ id, type, timestamp: isoTime(atMs), data }) },
    attempts: 0,
    nextAttemptAtMs: clock.nowMs(),
  };
}

export const deliveryKey = (id: Id): Key => layout.delivery(`hook_${id.slice(0, 12)}`, serialOf(id));

/** It is new if `attemptsBefore` is absent, and then asks for a workflow. */
export function deliveryWrite({ clock }: Context, delivery: Delivery, attemptsBefore?: number): Write {
  const { id, nextAttemptAtMs } = delivery;
  const pending = nextAttemptAtMs !== undefined;
  const item = {
    ...delivery,
    [OPEN_INDEX.attribute]: pending ? deliveryShard(spreadOf(id)) : undefined,
    [DISPATCH.attribute]: attemptsBefore === undefined ? publicId('dlv', id) : undefined,
    [TTL_ATTRIBUTE]: Math.ceil((clock.nowMs() + KEEP_MS) / SECOND_MS),
  };
  const condition = attemptsBefore === undefined ? 'absent' : { attempts: attemptsBefore };
  return { action: 'put', key: deliveryKey(id), item, if: condition };
}

export function listDeliveries({ table }: Context, hookId: string, paging: Paging): Promise<Page<Delivery>> {
  const deliveries = table.query<Delivery>(newestFirst((serial) => layout.delivery(hookId, serial), paging));
  return pageOf([deliveries], ({ id }) => serialOf(id), paging);
}
