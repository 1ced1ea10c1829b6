import type { Context } from '../core/context.ts';
import { notFound, refuseFields } from '../core/refusal.ts';
import type { Fields } from '../idempotency/keyed-request.ts';
import { type Instruction, targetOrderId } from '../model/instruction.ts';
import { isOrder, type Order } from '../model/operation.ts';
import { misfits } from '../model/terms.ts';
import { transition } from '../model/transition.ts';
import { readLastChange } from '../operations/last-change.ts';
import { readOperation } from '../operations/operation-store.ts';
import { newAttempt } from '../routing/send.ts';
import { newOperation, planOperation } from './accept.ts';
import { admit, hasHooks, type Intent, readScene, type Scene } from './admission.ts';
import { type TradingCall, type TradingCommand, tradingCommand } from './trading-command.ts';

/** A place, cancel, amend or close: one instruction, one operation. */
export function submit(context: Context, call: TradingCall, intent: Intent): TradingCommand {
  const { accountId, instruction, clientOrderId, comment } = intent;
  const orderId = targetOrderId(instruction);

  const consultsHooks = (scene: Scene): boolean =>
    hasHooks(scene) && (instruction.kind === 'place' || instruction.kind === 'amend');

  return tradingCommand(context, call, {
    fields: { route: instruction.kind, accountId, ...fieldsOf(instruction), clientOrderId, comment },

    closes: instruction.kind === 'close' ? instruction : undefined,

    isSlow: (scene) => consultsHooks(scene),

    async read() {
      const [scene, order, lastAmend] = await Promise.all([
        readScene(context, call.caller, intent),
        orderId === undefined ? undefined : readOperation(context, orderId),
        instruction.kind === 'amend' ? readLastChange(context, accountId, 'amend', instruction.target) : undefined,
      ]);
      return { ...scene, order, lastAmend };
    },

    async plan({ order, lastAmend, ...scene }, acceptance) {
      if (orderId !== undefined && !(scene.account && isOrder(order))) return notFound('order');
      const errors = isOrder(order) ? unamendable(order, instruction) : [];
      const admitted = errors.length > 0 ? refuseFields(errors) : await admit(context, call, intent, scene);
      if (admitted.kind === 'refused') return admitted;
      const veto = await admitted.askHooks();
      if (veto) return veto;

      const queued = newOperation(context, acceptance, admitted.intent);
      if (lastAmend) {
        const inLine = { ...queued, instruction: { ...queued.instruction, after: lastAmend.id } };
        return planOperation(context, inLine, lastAmend.succeed(queued.id));
      }
      // A new order depends on nothing, so its first attempt rides in the commit.
      // After a hook, though, the kill switch is seconds old, and routing reads it again.
      const ready = call.inline && !consultsHooks(scene) && instruction.kind === 'place';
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

function unamendable({ instruction: { terms } }: Order, instruction: Instruction): ReturnType<typeof misfits> {
  if (instruction.kind !== 'amend') return [];
  const { quantity = terms.quantity, limitPrice = terms.limitPrice, stopPrice = terms.stopPrice } = instruction.changes;
  return misfits({ ...terms, quantity, limitPrice, stopPrice }).filter(({ field }) => field in instruction.changes);
}
