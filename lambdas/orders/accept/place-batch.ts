import type { Caller } from '../../domain/attribution.ts';
import type { Context } from '../../domain/context.ts';
import type { Fields } from '../../idempotency/keyed-request.ts';
import { digestOf } from '../../platform/digest.ts';
import { type AdmissionState, consultsHooks, loadAdmissionState } from './admission.ts';
import { type BatchIntent, type CheckedLeg, checkBatch, type LegIntent } from './check-batch.ts';
import { batchWindow, deadlinesOf } from './deadlines.ts';
import { acceptBatch, type NewLeg } from './new-batch.ts';
import { instructionFields } from './submit.ts';
import { type TradingCall, type TradingRequest, tradingRequest } from './trading-request.ts';

export const MAX_BATCH_ORDERS = 500;

export const loadAdmissionStates = (context: Context, caller: Caller, legs: LegIntent[]): Promise<AdmissionState[]> =>
  Promise.all(legs.map((leg) => loadAdmissionState(context, caller, leg)));

export function placeBatch(context: Context, call: TradingCall, batch: BatchIntent): TradingRequest {
  const about = {
    kind: 'orders' as const,
    accountIds: [...new Set(batch.legs.map(({ accountId }) => accountId))],
    stopOnRejection: batch.stopOnRejection || undefined,
  };
  return tradingRequest({
    fields: fieldsOf(batch),
    async load() {
      const states = await loadAdmissionStates(context, call.caller, batch.legs);
      return { states, organisation: (states[0] as AdmissionState).organisation };
    },
    isSlow: ({ states }) =>
      batch.legs.some((leg, index) => consultsHooks(leg.instruction, states[index] as AdmissionState)),
    async admit({ states }, acceptance) {
      const checked = await checkBatch(context, call, batch, states);
      if (checked.kind === 'refused') return checked;
      const getsOut = checked.legs.some(isWayOut) || undefined;
      const legs = newLegs(batch, checked.legs, context.clock.nowMs());
      const plan = acceptBatch(context, acceptance, { ...about, getsOut }, legs);
      return { ...plan, writes: [...plan.writes, ...checked.reservation(plan.value.legs.map(({ id }) => id))] };
    },
  });
}

const isWayOut = ({ kind, intent: { instruction, setsStop = false } }: CheckedLeg): boolean =>
  kind === 'checked' && (instruction.kind === 'cancel' || instruction.kind === 'close' || setsStop);

/** Stored format: these are what is fingerprinted. Each leg is one field, so that a conflict names the legs that differ. */
function fieldsOf({ legs, onRefusal, stopOnRejection }: BatchIntent): Fields {
  const legFields = legs.map(({ accountId, instruction, clientOrderId, comment, stage, path }) => {
    const action = instruction.kind === 'place' ? undefined : instruction.kind;
    return [path, digestOf({ action, accountId, ...instructionFields(instruction), clientOrderId, comment, stage })];
  });
  return {
    route: 'batch',
    ...Object.fromEntries(legFields),
    onRefusal: onRefusal === 'skip' ? onRefusal : undefined,
    stopOnRejection: stopOnRejection || undefined,
  };
}

function newLegs({ legs }: BatchIntent, checked: CheckedLeg[], nowMs: number): NewLeg[] {
  const admitted = checked.filter((leg) => leg.kind === 'checked');
  const window = batchWindow(admitted, new Set(legs.map(({ stage }) => stage)).size);
  return checked.map((leg, index) => {
    const { accountId, instruction, clientOrderId, comment } = leg.intent;
    const fate = leg.kind === 'skipped' ? { skip: leg.skip } : deadlinesOf(leg.intent, nowMs, window);
    const listed = instruction.kind !== 'place' || undefined;
    return { accountId, instruction, clientOrderId, comment, listed, stage: legs[index]?.stage, ...fate };
  });
}
