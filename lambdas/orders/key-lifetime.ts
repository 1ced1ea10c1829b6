import type { Context } from '../core/context.ts';
import { ttlAfter } from '../idempotency/key-record.ts';
import { layout, TTL_ATTRIBUTE } from '../store/layout.ts';
import { keyExpiresAtMs, type Order } from './order.ts';
import { acceptedAtMs } from './order-id.ts';

/**
 * A market order on its way out in its own request is all but sure to close there. Its key gets a TTL in the commit,
 * which spares the common case a write. Any other open order's key has no TTL until the order closes.
 */
const closesAtOnce = ({ version, progress, terms }: Order): boolean =>
  version === 1 && progress.state === 'sending' && terms.type === 'market';

export function keyTtl({ settings }: Context, order: Order): number | undefined {
  const expiresAtMs = closesAtOnce(order) ? acceptedAtMs(order.id) + order.retentionMs : keyExpiresAtMs(order);
  return expiresAtMs === undefined ? undefined : ttlAfter(expiresAtMs + settings.expiredKeyGuardMs);
}

/** Takes the TTL off the key when its order turns out to stay open, and puts one on when it closes. */
export async function keyTtlChange(context: Context, before: Order, after: Order): Promise<void> {
  const ttl = keyTtl(context, after);
  if ((keyTtl(context, before) === undefined) === (ttl === undefined)) return;
  await context.table.write({
    action: 'update',
    key: layout.keyRecord(after.keyHash),
    ...(ttl === undefined ? { remove: [TTL_ATTRIBUTE] } : { set: { [TTL_ATTRIBUTE]: ttl } }),
    // The key may have expired and passed to another request.
    if: { pointer: after.id },
  });
}
