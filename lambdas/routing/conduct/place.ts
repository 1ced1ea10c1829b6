import { compare, subtract } from '../../core/decimal.ts';
import type { Instruction, Place } from '../../operations/instruction.ts';
import { isSettled, type Operation } from '../../operations/operation.ts';
import { applyEvents, requireOperation } from '../../operations/operation-store.ts';
import { isResting } from '../../venues/report.ts';
import { lookUpOne, refreshOne, wantedFor } from '../refresh.ts';
import { type Conduct, noChange, rejected, WAITING } from './conduct.ts';

/** Either it was never sent, or the venue's own record shows that it has ended. */
const isFinal = ({ progress, report }: Operation): boolean =>
  progress.state === 'rejected' || (report?.venueStatus !== undefined && !isResting(report));

export const place: Conduct<Instruction & Place> = {
  async prepare(job, { id, instruction }) {
    const { terms, native, replaces } = instruction;
    if (!replaces) return { kind: 'ready', command: { kind: 'place', terms, native } };

    const { context } = job;
    const [cancel, known] = await Promise.all([
      requireOperation(context, replaces.cancelId),
      requireOperation(context, replaces.orderId),
    ]);
    if (!isSettled(cancel)) return WAITING;
    if (cancel.progress.state !== 'applied') {
      const filled = cancel.progress.state === 'rejected' && cancel.progress.reason === 'order_filled';
      return rejected(
        filled ? 'order_filled' : 'cancel_failed',
        `The old order was not canceled. ${cancel.verdict?.message}`,
      );
    }
    // A fill can land between any lookup and the cancel, so only the final record says what is left.
    const old = isFinal(known) ? known : (await refreshOne(job, known)).order;
    if (!isFinal(old)) return WAITING;
    const quantity = subtract(replaces.total, old.report?.filledQuantity ?? '0');
    if (compare(quantity, '0') <= 0)
      return noChange('The old order had filled the whole quantity, so nothing more was placed.');

    await applyEvents(context, old, { type: 'replaced', by: id });
    const reduced = { ...terms, quantity };
    return {
      kind: 'ready',
      command: { kind: 'place', terms: reduced, native },
      instruction: { ...instruction, terms: reduced },
    };
  },

  observe: (job, operation) => lookUpOne(job, wantedFor(operation)),
};
