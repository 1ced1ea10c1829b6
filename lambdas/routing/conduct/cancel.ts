import type { Id } from '../../operations/id.ts';
import type { Cancel, Instruction } from '../../operations/instruction.ts';
import { isSettled, type Operation } from '../../operations/operation.ts';
import { applyEvents } from '../../operations/operation-store.ts';
import type { Conclusion } from '../../operations/transition.ts';
import { isResting, type Report } from '../../venues/report.ts';
import type { Job } from '../job.ts';
import { refreshOne } from '../refresh.ts';
import { applied, type Conduct, conclude, noChange, type Readiness, rejected, WAITING } from './conduct.ts';
import { currentOrder, sightTarget } from './target.ts';

/** What a cancel comes to when it is not what ended the order. */
const tooLate = ({ status }: Report): Conclusion =>
  status === 'filled'
    ? rejected('order_filled', 'The order had filled.')
    : noChange(`The order had already ended: it is ${status}.`);

export const cancel: Conduct<Instruction & Cancel> = {
  async prepare(job, { id, instruction: { target, native } }) {
    const ready = (venueOrderId: string): Readiness => ({
      kind: 'ready',
      command: { kind: 'cancel', venueOrderId, native },
    });
    if ('venueOrderId' in target) return ready(target.venueOrderId);

    const known = await withdrawn(job, await currentOrder(job, target.orderId), id);
    if (known.progress.state === 'rejected' && known.progress.by === id)
      return applied('The order was canceled before it was sent.');
    // Until it settles, the venue's "no such order" would prove nothing.
    if (!isSettled(known)) return WAITING;
    if (!known.report) return noChange('The order never reached the venue.');

    const { report = known.report } = known.report.venueOrderId ? known : (await refreshOne(job, known)).order;
    if (!isResting(report)) return tooLate(report);
    return report.venueOrderId ? ready(report.venueOrderId) : WAITING;
  },

  async observe(job, operation) {
    const sighting = await sightTarget(job, operation);
    if (sighting.kind !== 'found') return sighting.kind === 'absent' ? { kind: 'undecided' } : sighting;
    const { report } = sighting;
    if (isResting(report)) return { kind: report.changing || !report.venueStatus ? 'undecided' : 'absent' };
    return report.status === 'canceled' ? applied('The venue shows the order as canceled.') : tooLate(report);
  },

  async review(job, operation, result) {
    const sighting = await sightTarget(job, operation);
    if (sighting.kind !== 'found' || isResting(sighting.report)) return undefined;
    return result.kind === 'accepted' && sighting.report.status !== 'filled' ? undefined : tooLate(sighting.report);
  },
};

/** A queued order is canceled by a conditional write, which its sender's own write then fails against. */
function withdrawn({ context }: Job, order: Operation, by: Id): Promise<Operation> {
  const conclusion = conclude(
    { state: 'rejected', reason: 'canceled_before_send', by },
    'Canceled before it was sent.',
  );
  return applyEvents(context, order, { type: 'withdraw', conclusion });
}
