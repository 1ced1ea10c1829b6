import type { Caller } from '../../domain/attribution.ts';
import type { Context } from '../../domain/context.ts';
import type { Terms } from '../../domain/terms.ts';
import type { Call } from '../../idempotency/mutation.ts';
import { concurrently } from '../../platform/concurrently.ts';
import { digestOf } from '../../platform/digest.ts';
import { type FieldError, type Refusal, refuseFields } from '../../platform/refusal.ts';
import { MAX_SEND_WITHIN_MS, RESEND_WITHIN_MS } from '../../platform/timing.ts';
import { sendWithinMs } from '../send/pacing.ts';
import { type AdmissionState, checkIntent, hasHooks, type Intent, loadAdmissionState } from './admission.ts';
import { acceptBatch, type NewLeg } from './new-batch.ts';
import { type TradingCall, type TradingRequest, tradingRequest } from './trading-request.ts';

export const MAX_BATCH_ORDERS = 500;

export interface BatchOrder extends Intent {
  instruction: { kind: 'place'; terms: Terms };
  stage: number;
  /** Where the request gives this order, as in `orders.3`. */
  path: string;
}

export const loadAdmissionStates = (
  context: Context,
  caller: Caller,
  orders: BatchOrder[],
): Promise<AdmissionState[]> => Promise.all(orders.map((order) => loadAdmissionState(context, caller, order)));

const HOOK_CALLS_AT_ONCE = 25;

const ofLeg = (refusal: Refusal, path: string | undefined): Refusal => ({
  ...refusal,
  detail: `${path}: ${refusal.detail}`,
  facts: { ...refusal.facts, field: path },
});

/** The legs with their deadlines, or why the whole batch is refused. A dry run proposes nothing, so it asks no hook. */
export async function checkBatch(
  context: Context,
  call: Call,
  orders: BatchOrder[],
  states: AdmissionState[],
  { dryRun = false } = {},
): Promise<NewLeg[] | Refusal> {
  const judged = await Promise.all(
    orders.map((order, index) => checkIntent(context, call, order, states[index] as AdmissionState)),
  );
  const errors = [...repeatedNames(orders)];
  for (const [index, refusal] of judged.entries()) {
    if (refusal.kind !== 'refused') continue;
    const path = orders[index]?.path;
    const fieldErrors = refusal.facts?.errors as FieldError[] | undefined;
    if (!fieldErrors) return ofLeg(refusal, path);
    errors.push(...fieldErrors.map(({ field, message }) => ({ field: `${path}.${field}`, message })));
  }
  if (errors.length > 0) return refuseFields(errors);

  const admitted = judged.filter((leg) => leg.kind !== 'refused');
  let veto: Refusal | undefined;
  await concurrently(dryRun ? [] : admitted.entries(), HOOK_CALLS_AT_ONCE, async ([index, leg]) => {
    const refusal = veto ? undefined : await leg.askHooks({ index, size: orders.length });
    if (refusal) veto ??= ofLeg(refusal, orders[index]?.path);
  });
  if (veto) return veto;

  // One deadline for all, set by the busiest account, as a later stage may have to wait for it.
  const stages = new Set(orders.map(({ stage }) => stage)).size;
  const counts = new Map<string, number>();
  for (const { accountId } of orders) counts.set(accountId, (counts.get(accountId) ?? 0) + 1);
  const needsMs = admitted.map(({ account }) =>
    sendWithinMs(account, stages > 1 ? orders.length : (counts.get(account.id) ?? 0), stages),
  );
  const resendMs = orders.some(({ ifLost }) => ifLost === 'resend') ? RESEND_WITHIN_MS : 0;
  const byMs = (extraMs: number): number =>
    context.clock.nowMs() + Math.min(Math.max(...needsMs) + extraMs, MAX_SEND_WITHIN_MS);
  return admitted.map(({ intent: { accountId, instruction, clientOrderId, comment, sendByMs, ifLost } }, index) => ({
    accountId,
    instruction,
    clientOrderId,
    comment,
    // A later stage has to outwait the resending of an earlier one.
    sendByMs: sendByMs ?? byMs(ifLost === 'resend' || stages > 1 ? resendMs : 0),
    resends: ifLost === 'resend' || undefined,
    stage: orders[index]?.stage,
  }));
}

function* repeatedNames(orders: BatchOrder[]): Generator<FieldError> {
  const firstUse = new Map<string, string>();
  for (const { accountId, clientOrderId, path } of orders) {
    if (clientOrderId === undefined) continue;
    const first = firstUse.get(accountId + clientOrderId);
    if (first) yield { field: `${path}.clientOrderId`, message: `is also that of ${first}, on the same account` };
    else firstUse.set(accountId + clientOrderId, path);
  }
}

export function placeBatch(context: Context, call: TradingCall, orders: BatchOrder[]): TradingRequest {
  // Each leg is one field, so that a conflict names the legs that differ.
  const legFields = orders.map(({ accountId, instruction, clientOrderId, comment, stage, path }) => [
    path,
    digestOf({ accountId, ...instruction.terms, clientOrderId, comment, stage }),
  ]);
  const accountIds = [...new Set(orders.map(({ accountId }) => accountId))];
  return tradingRequest({
    fields: { route: 'batch', ...Object.fromEntries(legFields) },
    async load() {
      const states = await loadAdmissionStates(context, call.caller, orders);
      return { states, organisation: (states[0] as AdmissionState).organisation };
    },
    isSlow: ({ states }) => states.some(hasHooks),
    async admit({ states }, acceptance) {
      const legs = await checkBatch(context, call, orders, states);
      return Array.isArray(legs) ? acceptBatch(context, acceptance, { kind: 'orders', accountIds }, legs) : legs;
    },
  });
}
