import { readAccount } from '../accounts/account.ts';
import type { Context } from '../core/context.ts';
import { type FieldError, notFound, type Refusal, refuse, refuseFields } from '../core/refusal.ts';
import { accountIdOf, type Id } from '../operations/id.ts';
import { currentTerms, isOrder, isSettled, type Order } from '../operations/operation.ts';
import { operationWrite, readOperation, requireOperation } from '../operations/operation-store.ts';
import { newOperation, planOperation } from './accept.ts';
import { type Intent, objection, readScene } from './admission.ts';
import { readLastChange } from './last-change.ts';
import { misfits, type StatedTerms, type Terms, withChanges } from './terms.ts';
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
  const { orgId } = call.caller;

  return tradingCommand(context, call, {
    fields: { route: 'replace', orderId, ...changes, clientOrderId: rest.clientOrderId, comment: rest.comment },

    async read() {
      const [account, order, last] = await Promise.all([
        readAccount(context, orgId, accountId),
        readOperation(context, orderId),
        readLastChange(context, accountId, 'replace', { orderId }),
      ]);
      return { account, order, last };
    },

    async plan({ account, order, last }, acceptance) {
      if (!account || !isOrder(order)) return notFound('order');
      const terms = withChanges(currentTerms(order), changes);
      const errors = [...misfits(terms), ...unreplaceable(order.instruction.terms, terms)];
      if (errors.length > 0) return refuseFields(errors);

      const intent: Intent = {
        ...rest,
        accountId,
        instruction: { kind: 'place', terms, native: order.instruction.native },
      };
      // The order that is being replaced is no duplicate of its replacement.
      const scene = await readScene(context, orgId, { ...intent, allowDuplicate: true });
      const refusal = (await objection(context, intent, scene)) ?? (await contested(context, order, last.id));
      if (refusal) return refusal;

      const place = newOperation(context, acceptance, intent);
      // It shares the deadline, so that the old order is not canceled when it is too late to replace it.
      const cancelIntent = { accountId, sendByMs: place.sendByMs, allowDuplicate: true };
      const cancel = newOperation(
        context,
        acceptance,
        { ...cancelIntent, instruction: { kind: 'cancel', target: { orderId } } },
        1,
      );
      const instruction = { ...intent.instruction, replaces: { orderId, cancelId: cancel.id, changes } };
      return planOperation(context, { ...place, instruction }, operationWrite(context, cancel), last.succeed(place.id));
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
