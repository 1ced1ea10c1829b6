import type { Context } from '../../domain/context.ts';
import { acceptedAtMs, publicId } from '../../domain/id.ts';
import { isFleeting, keyExpiresAtMs, type Operation } from '../../domain/operation.ts';
import { ttlAfter } from '../../idempotency/key-record.ts';
import { layout, TTL_ATTRIBUTE } from '../../platform/layout.ts';
import type { Write } from '../../platform/table.ts';

export const tradingKeyTtl = ({ settings }: Context, expiresAtMs: number | undefined): number | undefined =>
  expiresAtMs === undefined ? undefined : ttlAfter(expiresAtMs + settings.expiredKeyGuardMs);

/** A market order's key gets its TTL in the commit, which spares it two writes. Any other has none until it closes. */
export const keyTtl = (context: Context, operation: Operation): number | undefined =>
  tradingKeyTtl(
    context,
    isFleeting(operation) ? acceptedAtMs(operation.id) + operation.retentionMs : keyExpiresAtMs(operation),
  );

export const keyTtlWrite = (keyHash: string, pointer: string, ttl: number | undefined): Write => ({
  action: 'update',
  key: layout.keyRecord(keyHash),
  ...(ttl === undefined ? { remove: [TTL_ATTRIBUTE] } : { set: { [TTL_ATTRIBUTE]: ttl } }),
  // The key may have expired and passed to another request.
  if: { pointer },
});

/** Takes the TTL off the key when its operation turns out to stay open, and puts one on when it closes. */
export function keyTtlWrites(context: Context, before: Operation, after: Operation): Write[] {
  const ttl = keyTtl(context, after);
  if (!after.keyHash || (keyTtl(context, before) === undefined) === (ttl === undefined)) return [];
  return [keyTtlWrite(after.keyHash, publicId('op', after.id), ttl)];
}
