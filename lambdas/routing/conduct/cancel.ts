import { venueOf } from '../../accounts/connection.ts';
import type { Conclusion } from '../../model/conclusion.ts';
import { applied, conclude, noChange, rejected } from '../../model/conclusion.ts';
import type { Id } from '../../model/id.ts';
import type { Cancel, Instruction } from '../../model/instruction.ts';
import { isSettled, type Operation } from '../../model/operation.ts';
import { isResting, type Report } from '../../model/report.ts';
import { applyEvents } from '../../operations/operation-store.ts';
import type { Job } from '../job.ts';
import { type Conduct, WAITING } from './conduct.ts';
import { currentOrder, sightTarget } from './target.ts';

/** What a cancel comes to when it is not what ended the order. */
const tooLate = ({ status }: Report): Conclusion =>
  status === 'filled'
    ? rejected('order_filled', 'The order had filled.')
    : noChange(`The order had already ended at the venue: ${status}.`);

const NEVER_THERE = noChange('The order never reached the venue.');

export const cancel: Conduct<Instruction & Cancel> = {
  async prepare(job, operation) {
    const { target, native } = operation.instruction;
    let known: Partial<Report> = 'venueOrderId' in target ? target : {};
    if ('orderId' in target) {
      const order = await withdrawn(job, await currentOrder(job, target.orderId), operation.id);
      if (order.progress.state === 'rejected' && order.progress.by === operation.id)
        return applied('The order was canceled before it was sent.');
      // Until it settles, the venue's "no such order" would prove nothing.
      if (!isSettled(order)) return WAITING;
      if (!order.report) return NEVER_THERE;
      if (!isResting(order.report)) return tooLate(order.report);
      known = order.report;
    }

    const mustLook = !known.venueOrderId || venueOf(job.context, job.account).renumbersOrders;
    const sighting = mustLook ? await sightTarget(job, operation) : undefined;
    if (sighting?.kind === 'found' && !isResting(sighting.report)) return tooLate(sighting.report);
    const { venueOrderId } = sighting?.kind === 'found' ? sighting.report : known;
    return venueOrderId ? { kind: 'ready', command: { kind: 'cancel', venueOrderId, native } } : WAITING;
  },

  async observe(job, operation) {
    const sighting = await sightTarget(job, operation);
    // A cancel that took effect would have put the ticket in history. Only an order that we saw there cannot be absent.
    const { target } = operation.instruction;
    if (sighting.kind === 'absent' && 'orderId' in target) {
      const order = await currentOrder(job, target.orderId);
      return isSettled(order) && !order.report ? NEVER_THERE : { kind: 'undecided' };
    }
    if (sighting.kind !== 'found') return sighting;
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
