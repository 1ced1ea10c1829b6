import type { Context } from '../core/context.ts';
import { encodeTime } from '../core/ids.ts';
import { layout } from '../store/layout.ts';
import type { Write } from '../store/table.ts';
import type { Attribution } from './attribution.ts';

export type AuditEventType = 'api_key.created' | 'account.created' | 'key.conflict' | 'key.void';

/** An entry in the organisation's log. Orders need none: each carries its own attribution. */
export function auditWrite(
  { clock, random }: Context,
  orgId: string,
  attribution: Attribution,
  type: AuditEventType,
  details: Record<string, unknown>,
): Write {
  const atMs = clock.nowMs();
  const key = layout.auditEvent(orgId, encodeTime(atMs) + random(10));
  return { action: 'put', key, item: { type, atMs, ...attribution, details } };
}
