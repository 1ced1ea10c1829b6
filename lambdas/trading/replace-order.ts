import type { Context } from '../core/context.ts';
import { type FieldError, notFound, type Refusal, refuse, refuseFields } from '../core/refusal.ts';
import { accountIdOf, type Id } from '../model/id.ts';
import { currentTerms, isOrder, isSettled, type Order } from '../model/operation.ts';
import { misfits, type StatedTerms, type Terms, withChanges } from '../model/terms.ts';
import { readLastChange } from '../operations/last-change.ts';
import { linkWrites } from '../operations/links.ts';
import { operationWrite, readOperation, requireOperation } from '../operations/operation-store.ts';
import { newOperation, planOperation } from './accept.ts';
import { admit, hasHooks, type Intent, readScene } from './admission.ts';
import { namingOrder, type TradingCall, type TradingCommand, tradingCommand } from './trading-command.ts';

export interface Replacement extends Omit<Intent, 'accountId' | 'instruction'> {
  orderId: Id;
  /** What is left out stays as it is. `quantity` includes what the old order fills. */
  changes: Partial<StatedTerms>;
}

/** Commits two operations: a cancel, and a place that waits for it. The key leads to the place. */
export function replaceOrder(
  context: Context,
  call: TradingCall,
  { orderId, changes, ...rest }: Replacement,
): TradingCommand {
  const accountId = accountIdOf(orderId);

  return tradingCommand(context, call, {
    fields: { route: 'replace', orderId, ...changes, clientOrderId: rest.clientOrderId, comment: rest.comment },

    isSlow: (scene) => hasHooks(scene),

    async read() {
      const [scene, order, last] = await Promise.all([
        readScene(context, call.caller, { ...rest, accountId }),
        readOperation(context, orderId),
        readLastChange(context, accountId, 'replace', { orderId }),
      ]);
      return { ...scene, order, last };
    },

    async plan({ order, last, ...scene }, acceptance) {
      if (!scene.account || !isOrder(order)) return notFound('order');
      const terms = withChanges(currentTerms(order), changes);
      const errors = [...misfits(terms), ...unreplaceable(order.instruction.terms, terms)];
      const objection = errors.length > 0 ? refuseFields(errors) : await contested(context, order, last.id);
      if (objection) return objection;

      const cancelling = {
        accountId,
        instruction: { kind: 'cancel', target: { orderId }, forReplacement: true },
        allowDuplicate: true,
      } as const;
      const cancel = newOperation(context, acceptance, cancelling, 1);
      const replaces = { orderId, cancelId: cancel.id, changes };
      const intent: Intent = {
        ...rest,
        comment: rest.comment ?? order.comment,
        accountId,
        instruction: { kind: 'place', terms, native: order.instruction.native, replaces },
      };
      const admitted = await admit(context, call, intent, scene);
      if (admitted.kind === 'refused') return admitted;
      const veto = await admitted.askHooks();
      if (veto) return veto;

      const place = newOperation(context, acceptance, admitted.intent);
      // It shares the deadline, so that the old order is not canceled when it is too late to replace it.
      const cancelWrite = operationWrite(context, { ...cancel, sendByMs: place.sendByMs });
      return planOperation(context, place, cancelWrite, ...linkWrites(cancel), last.succeed(place.id));
    },
  });
}

function unreplaceable(old: Terms, terms: Terms): FieldError[] {
  const errors = (['symbol', 'side'] as const)
    .filter((field) => terms[field] !== old[field])
    .map((field): FieldError => ({ field, message: "must be the old order's" }));
  return terms.notional
    ? [...errors, { field: 'notional', message: 'cannot be replaced; cancel the order and place another' }]
    : errors;
}

/** Two replacements of one order would each take its whole remainder. */
async function contested(context: Context, order: Order, rivalId: Id | undefined): Promise<Refusal | undefined> {
  if (order.instruction.replaces && !isSettled(order)) {
    return refuse(
      'replace_in_progress',
      'This order is a replacement whose quantity is not yet fixed.',
      namingOrder(order.id),
    );
  }
  if (rivalId === undefined || (await requireOperation(context, rivalId)).progress.state === 'rejected')
    return undefined;
  return refuse(
    'replace_in_progress',
    'This order has a replacement already. Replace that one instead.',
    namingOrder(rivalId),
  );
}
