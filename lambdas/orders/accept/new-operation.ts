import type { Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { newId, publicId } from '../../domain/id.ts';
import type { Operation } from '../../domain/operation.ts';
import type { Plan } from '../../idempotency/mutation.ts';
import type { Write } from '../../platform/table.ts';
import { clientOrderIdWrites } from '../store/client-order-id.ts';
import { keyTtl } from '../store/key-lifetime.ts';
import { linkWrites } from '../store/links.ts';
import { operationWrite } from '../store/operation-store.ts';
import type { Intent } from './admission.ts';
import { deadlinesOf } from './deadlines.ts';
import type { Acceptance } from './trading-request.ts';

export function newOperation(context: Context, { call, keyHash }: Acceptance, intent: Intent, ordinal = 0): Operation {
  const { accountId, instruction, clientOrderId, comment } = intent;
  const nowMs = context.clock.nowMs();
  return {
    id: newId(accountId, keyHash, nowMs, ordinal),
    orgId: call.caller.orgId,
    version: 1,
    instruction,
    clientOrderId,
    comment,
    ...deadlinesOf(intent, nowMs),
    keyHash: ordinal === 0 ? keyHash : undefined,
    retentionMs: context.settings.keyRetentionMs,
    by: call.attribution,
    progress: { state: 'queued', heldUntilMs: call.inline ? context.deadlineMs : undefined },
  };
}

export function planOperation(context: Context, operation: Operation, ...more: Write[]): Plan<Submission> {
  return {
    kind: 'planned',
    value: operation,
    pointer: publicId('op', operation.id),
    ttl: keyTtl(context, operation),
    writes: [operationWrite(context, operation), ...clientOrderIdWrites(operation), ...linkWrites(operation), ...more],
  };
}
