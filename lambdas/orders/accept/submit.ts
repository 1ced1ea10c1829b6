import { hasTrouble } from '../../domain/connection.ts';
import type { Context } from '../../domain/context.ts';
import { type Instruction, targetOrderId } from '../../domain/instruction.ts';
import { isOrder, type Order } from '../../domain/operation.ts';
import { validateTerms } from '../../domain/terms.ts';
import { transition } from '../../domain/transition.ts';
import type { Fields } from '../../idempotency/keyed-request.ts';
import { notFound, refuseFields } from '../../platform/refusal.ts';
import { newAttempt } from '../send/send.ts';
import { readLastChange } from '../store/last-change.ts';
import { readOperation } from '../store/operation-store.ts';
import { type AdmissionState, checkIntent, hasHooks, type Intent, loadAdmissionState } from './admission.ts';
import { newOperation, planOperation } from './new-operation.ts';
import { type TradingCall, type TradingRequest, tradingRequest } from './trading-request.ts';

/** A place, cancel, amend or close: one instruction, one operation. */
export function submit(context: Context, call: TradingCall, intent: Intent): TradingRequest {
  const { accountId, instruction, clientOrderId, comment } = intent;
  const orderId = targetOrderId(instruction);

  const consultsHooks = (state: AdmissionState): boolean =>
    hasHooks(state) && (instruction.kind === 'place' || instruction.kind === 'amend');

  return tradingRequest({
    fields: { route: instruction.kind, accountId, ...fieldsOf(instruction), clientOrderId, comment },

    closes: instruction.kind === 'close' ? instruction : undefined,

    isSlow: (state) => consultsHooks(state),

    async load() {
      const [state, order, lastAmend] = await Promise.all([
        loadAdmissionState(context, call.caller, intent),
        orderId === undefined ? undefined : readOperation(context, orderId),
        instruction.kind === 'amend' ? readLastChange(context, accountId, 'amend', instruction.target) : undefined,
      ]);
      return { ...state, order, lastAmend };
    },

    async admit({ order, lastAmend, ...state }, acceptance) {
      if (orderId !== undefined && !(state.account && isOrder(order))) return notFound('order');
      const errors = isOrder(order) ? unamendable(order, instruction) : [];
      const admitted = errors.length > 0 ? refuseFields(errors) : await checkIntent(context, call, intent, state);
      if (admitted.kind === 'refused') return admitted;
      const veto = await admitted.askHooks();
      if (veto) return veto;

      const queued = newOperation(context, acceptance, admitted.intent);
      if (lastAmend) {
        const inLine = { ...queued, instruction: { ...queued.instruction, after: lastAmend.id } };
        return planOperation(context, inLine, lastAmend.succeed(queued.id));
      }
      // A new order depends on nothing, so its first attempt rides in the commit.
      // After a hook, though, the kill switch is seconds old, and routing reads it again. Routing also heeds the breaker.
      const isClear = !consultsHooks(state) && !hasTrouble(admitted.account, context.clock.nowMs());
      const ready = call.inline && isClear && instruction.kind === 'place';
      const attempt = {
        type: 'attempt',
        attempt: newAttempt(context, admitted.account),
        instruction: queued.instruction,
      } as const;
      return planOperation(context, ready ? transition(queued, attempt, context.clock.nowMs()) : queued);
    },
  });
}

/** Stored format: these are what is fingerprinted. */
function fieldsOf({ native, ...instruction }: Instruction): Fields {
  const options = native && JSON.stringify(native);
  switch (instruction.kind) {
    case 'place':
      return { ...instruction.terms, options };
    case 'cancel':
      return { ...instruction.target, options };
    case 'amend':
      return { ...instruction.target, ...instruction.changes, options };
    case 'close':
      return {
        positionId: instruction.positionId,
        quantity: instruction.quantity,
        byPositionId: instruction.byPositionId,
        options,
      };
  }
}

function unamendable({ instruction: { terms } }: Order, instruction: Instruction): ReturnType<typeof validateTerms> {
  if (instruction.kind !== 'amend') return [];
  const { quantity = terms.quantity, limitPrice = terms.limitPrice, stopPrice = terms.stopPrice } = instruction.changes;
  return validateTerms({ ...terms, quantity, limitPrice, stopPrice }).filter(
    ({ field }) => field in instruction.changes,
  );
}
