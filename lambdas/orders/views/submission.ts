import type { Attribution } from '../../domain/attribution.ts';
import {
  type BatchState,
  batchExpiresAtMs,
  batchOutcome,
  isBatch,
  pointerTo,
  type Submission,
} from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { acceptedAtMs, accountIdOf, publicId } from '../../domain/id.ts';
import { targetOrderId } from '../../domain/instruction.ts';
import {
  attemptsOf,
  isOrder,
  keyExpiresAtMs,
  type Operation,
  type Outcome,
  outcomeOf,
  reasonOf,
} from '../../domain/operation.ts';
import { isoTime } from '../../platform/clock.ts';
import { ensureLegs } from '../store/batch-store.ts';
import { logFields } from '../store/log-fields.ts';
import { readOperation } from '../store/operation-store.ts';
import { fillsView, orderView } from './order.ts';
import type { BatchView, KeyView, OperationView } from './schemas.ts';

/** Null while it is not known: an unknown is not a failure. */
export const IS_EFFECTIVE: Record<Outcome, boolean | null> = {
  applied: true,
  partial: true,
  no_change: false,
  rejected: false,
  pending: null,
  unknown: null,
};

export const loggedOf = (trade: Submission): Record<string, unknown> =>
  isBatch(trade) ? { operationId: pointerTo(trade), outcome: batchOutcome(trade) } : logFields(trade);

const timeOrNull = (ms: number | undefined): string | null => (ms === undefined ? null : isoTime(ms));

const keyView = (by: Attribution, expiresAtMs: number | undefined): KeyView => ({
  idempotencyKey: by.idempotencyKey ?? null,
  keyExpiresAt: timeOrNull(expiresAtMs),
  audit: { actor: by.actor, reason: by.reason ?? null, key_id: by.credentialId },
});

/** It reads the order that an operation acts on, so that a cancel which lost shows the fill. */
export const submissionView = (context: Context, trade: Submission): Promise<OperationView | BatchView> =>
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
    reason: outcome === 'rejected' || outcome === 'partial' ? reasonOf(operation) : undefined,
    attempts: attemptsOf(operation),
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

async function batchView(context: Context, read: BatchState): Promise<BatchView> {
  // Whoever is shown a leg may cancel it next, so it has to be stored first.
  const state = read.missing?.length ? await ensureLegs(context, read.batch) : read;
  const { id, kind, by, shortfall, liquidation } = state.batch;
  const [outcome, remaining] = [batchOutcome(state), liquidation?.remaining];
  return {
    id: publicId('bat', id),
    operationId: publicId('bat', id),
    kind,
    outcome,
    is_effective: IS_EFFECTIVE[outcome],
    message: shortfall,
    // DynamoDB keeps no order of members, and a replay should read just as the first answer did.
    remaining:
      remaining === null ? null : remaining?.map(({ id, symbol, side, quantity }) => ({ id, symbol, side, quantity })),
    createdAt: isoTime(acceptedAtMs(id)),
    ...keyView(by, batchExpiresAtMs(state)),
    legs: await Promise.all(state.legs.map((leg) => operationView(context, leg))),
  };
}
