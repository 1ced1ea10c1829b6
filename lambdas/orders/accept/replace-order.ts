import type { Context } from '../../domain/context.ts';
import { accountIdOf, type Id } from '../../domain/id.ts';
import { currentTerms, isOrder, isSettled, type Order } from '../../domain/operation.ts';
import { type StatedTerms, type Terms, validateTerms, withChanges } from '../../domain/terms.ts';
import { type FieldError, notFound, type Refusal, refuse, refuseFields } from '../../platform/refusal.ts';
import { ruleOnRequest } from '../risk/cumulative/on-acceptance.ts';
import { readLastChange } from '../store/last-change.ts';
import { linkWrites } from '../store/links.ts';
import { operationWrite, readOperation, requireOperation } from '../store/operation-store.ts';
import { checkIntent, hasHooks, type Intent, loadAdmissionState } from './admission.ts';
import { newOperation, planOperation } from './new-operation.ts';
import { namingOrder, type TradingCall, type TradingRequest, tradingRequest } from './trading-request.ts';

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
): TradingRequest {
  const accountId = accountIdOf(orderId);

  return tradingRequest({
    fields: { route: 'replace', orderId, ...changes, clientOrderId: rest.clientOrderId, comment: rest.comment },

    isSlow: (state) => hasHooks(state),

    async load() {
      const [state, order, last] = await Promise.all([
        loadAdmissionState(context, call.caller, { ...rest, accountId }),
        readOperation(context, orderId),
        readLastChange(context, accountId, 'replace', { orderId }),
      ]);
      return { ...state, order, last };
    },

    async admit({ order, last, ...state }, acceptance) {
      if (!state.account || !isOrder(order)) return notFound('order');
      const terms = withChanges(currentTerms(order), changes);
      const errors = [...validateTerms(terms), ...unreplaceable(order.instruction.terms, terms)];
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
      const admitted = await checkIntent(context, call, intent, state);
      if (admitted.kind === 'refused') return admitted;
      const ruling = await ruleOnRequest(context, [admitted]);
      const veto = ruling.refusals[0] ?? (await admitted.askHooks());
      if (veto) return veto;

      const place = newOperation(context, acceptance, admitted.intent);
      // It shares the deadline, so that the old order is not canceled when it is too late to replace it.
      const cancelWrite = operationWrite(context, { ...cancel, sendByMs: place.sendByMs });
      const writes = [cancelWrite, ...linkWrites(cancel), last.succeed(place.id), ...ruling.writes([place.id])];
      return planOperation(context, place, ...writes);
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
