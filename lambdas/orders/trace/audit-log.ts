import type { Attribution } from '../../domain/attribution.ts';
import { batchOutcome } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { idIn, publicId, serialOf } from '../../domain/id.ts';
import { type Operation, type Outcome, outcomeOf } from '../../domain/operation.ts';
import type { AuditEvent } from '../../idempotency/audit-event.ts';
import { concurrently } from '../../platform/concurrently.ts';
import { layout } from '../../platform/layout.ts';
import { type Page, type Paging, pageOf, rangeOf } from '../../platform/paging.ts';
import { readBatch, readLegs, requireBatch } from '../store/batch-store.ts';
import { operationsOf } from '../store/list-operations.ts';

export interface AuditEntry {
  serial: string;
  type: string;
  by: Attribution;
  outcome: Outcome | 'refused';
  details: Record<string, unknown>;
}

/** A batch's outcome is read from all its legs, on partitions that orders need too. */
const BATCHES_AT_ONCE = 2;

const eventsOf = ({ table }: Context, ownerId: string, paging: Paging): AsyncIterable<AuditEvent> =>
  table.query(rangeOf((serial) => layout.auditEvent(ownerId, serial), paging));

export const organisationLog = async (context: Context, orgId: string, paging: Paging): Promise<Page<AuditEntry>> =>
  entriesOf(context, await pageOf([eventsOf(context, orgId, paging)], ({ serial }) => serial, paging));

/** Its events and its operations, in one line. A call that made several operations is there once, by the first. */
export async function accountLog(context: Context, accountId: string, paging: Paging): Promise<Page<AuditEntry>> {
  const page = await pageOf<AuditEvent | Operation>(
    [eventsOf(context, accountId, paging), operationsOf(context, accountId, paging)],
    (item) => ('serial' in item ? item.serial : serialOf(item.id)),
    paging,
    (item) => 'serial' in item || item.keyHash !== undefined || item.leads === true,
  );
  return entriesOf(context, page);
}

async function entriesOf(context: Context, page: Page<AuditEvent | Operation>): Promise<Page<AuditEntry>> {
  const items = await concurrently(page.items, BATCHES_AT_ONCE, (item) =>
    'serial' in item ? withCurrentOutcome(context, item) : entryFor(context, item),
  );
  return { ...page, items };
}

/** A liquidation that began with no legs is recorded as an event, and may have gained legs since. */
async function withCurrentOutcome(context: Context, event: AuditEvent): Promise<AuditEntry> {
  const id = event.type === 'trade.liquidate' ? idIn(String(event.details.operationId)) : undefined;
  const batch = id === undefined ? undefined : await readBatch(context, id);
  return batch ? { ...event, outcome: batchOutcome(await readLegs(context, batch)) } : event;
}

async function entryFor(context: Context, operation: Operation): Promise<AuditEntry> {
  const { id, by, batchId, instruction } = operation;
  const common = { serial: serialOf(id), by };
  if (!batchId) {
    const kind = instruction.kind === 'place' && instruction.replaces ? 'replace' : instruction.kind;
    return {
      ...common,
      type: `trade.${kind}`,
      outcome: outcomeOf(operation),
      details: { operationId: publicId('op', id) },
    };
  }
  const state = await readLegs(context, await requireBatch(context, batchId));
  return {
    ...common,
    type: `trade.${state.batch.kind}`,
    outcome: batchOutcome(state),
    details: { operationId: publicId('bat', batchId) },
  };
}
