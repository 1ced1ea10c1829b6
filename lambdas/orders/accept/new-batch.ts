import { type Batch, type BatchState, isUrgent, type LegEntry, type PlanEntry } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { newId, publicId } from '../../domain/id.ts';
import type { Plan } from '../../idempotency/mutation.ts';
import { batchWrites, legOf } from '../store/batch-store.ts';
import type { Acceptance } from './trading-request.ts';

export interface NewLeg extends Omit<LegEntry, 'id' | 'leads'>, Omit<PlanEntry, 'id'> {
  accountId: string;
}

export function acceptBatch(
  context: Context,
  { call, keyHash }: Acceptance,
  about: Omit<Batch, 'id' | 'orgId' | 'keyHash' | 'retentionMs' | 'by' | 'plan'>,
  newLegs: NewLeg[],
): Plan<BatchState> {
  const nowMs = context.clock.nowMs();
  const { orgId } = call.caller;
  const entries = newLegs.map(({ accountId, stage, after, symbol, covers, ...entry }, index) => ({
    ...entry,
    id: newId(accountId, keyHash, nowMs, index),
    leads: newLegs.findIndex((leg) => leg.accountId === accountId) === index || undefined,
  }));
  const batch: Batch = {
    id: newId(orgId, keyHash, nowMs),
    orgId,
    ...about,
    keyHash,
    retentionMs: context.settings.keyRetentionMs,
    by: call.attribution,
    plan: entries.map(({ id }, index) => {
      const { stage, after, symbol, covers } = newLegs[index] as NewLeg;
      return { id, stage, after, symbol, covers };
    }),
  };
  const value = { batch, legs: entries.map((entry) => legOf(batch, entry)) };
  return {
    kind: 'planned',
    value,
    pointer: publicId('bat', batch.id),
    writes: batchWrites(batch, entries, call.inline && isUrgent(batch)),
  };
}
