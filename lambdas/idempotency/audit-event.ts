import type { Attribution } from '../domain/attribution.ts';
import type { Context } from '../domain/context.ts';
import { encodeTime } from '../platform/ids.ts';
import { layout } from '../platform/layout.ts';
import type { Write } from '../platform/table.ts';

export interface Happening {
  /** As in `account.created`. */
  type: string;
  /** Never a secret. With `accountId`, the event is in that account's log too. */
  details: Record<string, unknown> & { accountId?: string };
  outcome?: 'applied' | 'no_change' | 'refused';
}

/** Stored format. */
export interface AuditEvent extends Required<Happening> {
  serial: string;
  by: Attribution;
}

/** The one writer of audit events. Operations need none: each carries its own attribution, and keeps its outcome current. */
export function auditWrites({ clock, random }: Context, orgId: string, by: Attribution, happening: Happening): Write[] {
  const item: AuditEvent = { outcome: 'applied', ...happening, by, serial: encodeTime(clock.nowMs()) + random(13) };
  const { accountId } = happening.details;
  return [orgId, ...(accountId ? [accountId] : [])].map((ownerId) => ({
    action: 'put',
    key: layout.auditEvent(ownerId, item.serial),
    item,
  }));
}
