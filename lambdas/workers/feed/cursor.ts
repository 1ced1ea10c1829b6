import type { Context } from '../../domain/context.ts';
import { type Refusal, refuse, refuseField } from '../../platform/refusal.ts';
import { FEED_RETENTION_MS, HOUR_MS } from '../../platform/timing.ts';
import { hasPosition, type Position } from './feed.ts';

/** A position as a caller holds it. Callers store their cursors, so this is stored format. */

const FORM = /^(cur_(\w{1,11})\.(\w{1,11})\.(\w{0,6})\.(\w{1,11}))\.([\w-]{12})$/;

const checkOf = ({ keyring }: Context, orgId: string, text: string): string =>
  keyring.hash('cursor', `${orgId} ${text}`).slice(0, 12);

/** `isAtEnd` says that nothing followed it just now. Such a cursor stays good however long the feed has been quiet. */
export function cursorOf(context: Context, orgId: string, { number, atMs, taken }: Position, isAtEnd = false): string {
  const currentAtMs = isAtEnd ? Math.floor(context.clock.nowMs() / HOUR_MS) * HOUR_MS : 0;
  const text = `cur_${[number, atMs, taken, Math.max(0, currentAtMs - atMs)].map((part) => part?.toString(36)).join('.')}`;
  return `${text}.${checkOf(context, orgId, text)}`;
}

const START_AGAIN = 'Start again without a cursor, and check your positions against the reconciliation.';

export async function positionIn(context: Context, orgId: string, cursor: string): Promise<Position | Refusal> {
  const [, text = '', ...parts] = FORM.exec(cursor.trim()) ?? [];
  const check = parts.pop();
  if (!check) return refuseField('cursor', 'must be a whole cursor from this route, as in cur_...');
  if (check !== checkOf(context, orgId, text))
    return refuseField('cursor', 'is from another organisation or another stack, or has been changed');

  const [number = 0, atMs = 0, taken, quietMs = 0] = parts.map((part) =>
    part ? Number.parseInt(part, 36) : undefined,
  );
  if (atMs + quietMs < context.clock.nowMs() - FEED_RETENTION_MS - 2 * HOUR_MS)
    return refuse('cursor_expired', `Events are kept for 30 days, and this cursor is older. ${START_AGAIN}`);
  const position = { number, atMs, taken };
  return (await hasPosition(context, orgId, position))
    ? position
    : refuse('cursor_expired', `The table has been restored to a time before this cursor. ${START_AGAIN}`);
}
