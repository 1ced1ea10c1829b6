import type { Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { newId, publicId } from '../../domain/id.ts';
import type { Operation } from '../../domain/operation.ts';
import type { Plan } from '../../idempotency/mutation.ts';
import type { Write } from '../../platform/table.ts';
import { DEFAULT_SEND_WITHIN_MS, RESEND_WITHIN_MS } from '../../platform/timing.ts';
import { clientOrderIdWrites } from '../store/client-order-id.ts';
import { keyTtl } from '../store/key-lifetime.ts';
import { linkWrites } from '../store/links.ts';
import { operationWrite } from '../store/operation-store.ts';
import type { Intent } from './admission.ts';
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
    // A cancel is wanted however late it comes.
    sendByMs: intent.sendByMs ?? (instruction.kind === 'cancel' ? undefined : nowMs + sendWithinMs(intent)),
    lapsesAtMs: intent.sendByMs === undefined && intent.setsStop ? nowMs + DEFAULT_SEND_WITHIN_MS : undefined,
    resends: intent.ifLost === 'resend' || undefined,
    keyHash: ordinal === 0 ? keyHash : undefined,
    retentionMs: context.settings.keyRetentionMs,
    by: call.attribution,
    progress: { state: 'queued', heldUntilMs: call.inline ? context.deadlineMs : undefined },
  };
}

/** A `/v1` close and a stop-loss must outwait a short outage, and the proof that an earlier request was lost. */
function sendWithinMs(intent: Intent): number {
  const { instruction, ifLost } = intent;
  const isPatient = ifLost === 'resend' || (instruction.kind === 'close' && ifLost) || intent.setsStop;
  return isPatient ? RESEND_WITHIN_MS : DEFAULT_SEND_WITHIN_MS;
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
