import type { Attribution } from '../../audit/attribution.ts';
import { type BatchState, batchExpiresAtMs, batchOutcome, isBatch, type Trade } from '../../batches/batch.ts';
import { isoTime } from '../../core/clock.ts';
import type { Context } from '../../core/context.ts';
import type { BatchView, KeyView, OperationView } from '../../openapi/schemas/trade.ts';
import { acceptedAtMs, accountIdOf, publicId } from '../../operations/id.ts';
import { targetOrderId } from '../../operations/instruction.ts';
import { logFields } from '../../operations/log-fields.ts';
import { isOrder, keyExpiresAtMs, type Operation, type Outcome, outcomeOf } from '../../operations/operation.ts';
import { readOperation } from '../../operations/operation-store.ts';
import { pointerTo } from '../../orders/trading-command.ts';
import { json, problem, RETRY_SOON, type Reply, withHeaders } from '../reply.ts';
import { fillsView, orderView } from './order.ts';

/** Null while it is not known: an unknown is not a failure. */
export const IS_EFFECTIVE: Record<Outcome, boolean | null> = {
  applied: true,
  partial: true,
  no_change: false,
  rejected: false,
  pending: null,
  unknown: null,
};

export const outcomeOfTrade = (trade: Trade): Outcome => (isBatch(trade) ? batchOutcome(trade) : outcomeOf(trade));

export const loggedOf = (trade: Trade): Record<string, unknown> =>
  isBatch(trade) ? { operationId: pointerTo(trade), outcome: batchOutcome(trade) } : logFields(trade);

const timeOrNull = (ms: number | undefined): string | null => (ms === undefined ? null : isoTime(ms));

const keyView = (by: Attribution, expiresAtMs: number | undefined): KeyView => ({
  idempotencyKey: by.idempotencyKey ?? null,
  keyExpiresAt: timeOrNull(expiresAtMs),
  audit: { actor: by.actor, reason: by.reason ?? null, key_id: by.credentialId },
});

/** It reads the order that an operation acts on, so that a cancel which lost shows the fill. */
export const tradeView = (context: Context, trade: Trade): Promise<OperationView | BatchView> =>
  isBatch(trade) ? batchView(context, trade) : operationView(context, trade);

export async function operationView(context: Context, operation: Operation): Promise<OperationView> {
  const { id, instruction, progress, verdict, batchId } = operation;
  const targetId = targetOrderId(instruction);
  const target = targetId === undefined ? undefined : await readOperation(context, targetId);
  const targetView = isOrder(target) ? orderView(target) : undefined;
  const outcome = outcomeOf(operation);
  return {
    operationId: publicId('op', id),
    kind: instruction.kind,
    outcome,
    is_effective: IS_EFFECTIVE[outcome],
    reason: progress.state === 'rejected' ? progress.reason : undefined,
    numericCode: verdict?.numericCode ?? null,
    stringCode: verdict?.stringCode ?? null,
    message: verdict?.message ?? (progress.state === 'queued' ? 'Accepted, and not yet sent.' : 'Being sent.'),
    accountId: accountIdOf(id),
    batchId: batchId && publicId('bat', batchId),
    createdAt: isoTime(acceptedAtMs(id)),
    sendBy: timeOrNull(operation.sendByMs),
    ...keyView(operation.by, batchId ? undefined : keyExpiresAtMs(operation)),
    ...('target' in instruction && !targetId && instruction.target),
    ...(instruction.kind === 'close' && {
      positionId: instruction.positionId,
      close: { quantity: instruction.quantity ?? null, ...fillsView(operation) },
    }),
    ...(isOrder(operation) ? { order: orderView(operation), replacedOrder: targetView } : { order: targetView }),
  };
}

async function batchView(context: Context, state: BatchState): Promise<BatchView> {
  const { id, kind, by, shortfall } = state.batch;
  const outcome = batchOutcome(state);
  return {
    id: publicId('bat', id),
    operationId: publicId('bat', id),
    kind,
    outcome,
    is_effective: IS_EFFECTIVE[outcome],
    message: shortfall,
    createdAt: isoTime(acceptedAtMs(id)),
    ...keyView(by, batchExpiresAtMs(state)),
    legs: await Promise.all(state.legs.map((leg) => operationView(context, leg))),
  };
}

/** The one place where an outcome becomes an HTTP status. */
export async function tradeReply(context: Context, trade: Trade): Promise<Reply> {
  const view = await tradeView(context, trade);
  const logged = loggedOf(trade);
  const location = `/v1/${isBatch(trade) ? 'batches' : 'operations'}/${pointerTo(trade)}`;
  switch (outcomeOfTrade(trade)) {
    case 'applied':
    case 'partial': {
      const made = isBatch(trade)
        ? trade.batch.kind === 'orders' && location
        : isOrder(trade) && `/v1/orders/${publicId('ord', trade.id)}`;
      return made ? withHeaders({ ...json(201, view), logged }, { location: made }) : { ...json(200, view), logged };
    }
    case 'no_change':
      return { ...json(200, view), logged };
    case 'pending':
    case 'unknown':
      return withHeaders({ ...json(202, view), logged }, { location, ...RETRY_SOON });
    case 'rejected':
      return { ...problem(424, 'rejected', 'It did not happen. A fresh attempt needs a new key.', view), logged };
  }
}
