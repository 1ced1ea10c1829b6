import type { Amend, Instruction } from '../../operations/instruction.ts';
import { isSettled } from '../../operations/operation.ts';
import { requireOperation } from '../../operations/operation-store.ts';
import type { Conclusion } from '../../operations/transition.ts';
import { hasLevels, LEVELS, type Levels, levelsOf } from '../../orders/terms.ts';
import { isResting, type Report } from '../../venues/report.ts';
import { applied, type Conduct, noChange, rejected, WAITING } from './conduct.ts';
import { currentOrder, sightTarget } from './target.ts';

const GONE = rejected('target_gone', 'There is no such working order or open position.');

/** The order itself can be changed while it rests, and its stop-loss and take-profit while its position is open. */
function tooLate(report: Report, { stopLoss: _sl, takeProfit: _tp, ...entry }: Levels): Conclusion | undefined {
  if (isResting(report) || (report.positionOpen && Object.keys(entry).length === 0)) return undefined;
  return report.status === 'filled' ? rejected('order_filled', 'The order had filled.') : GONE;
}

/** A level relative to the market, or a trailing stop, does not come back as it was sent. */
const isCheckable = ({ native = {} }: Instruction): boolean =>
  !Object.keys(native).some((name) => /Units$|^trailing/.test(name));

export const amend: Conduct<Instruction & Amend> = {
  async prepare(job, operation) {
    const { instruction } = operation;
    const { target, after, native } = instruction;
    if (after !== undefined && !isSettled(await requireOperation(job.context, after))) return WAITING;
    if ('orderId' in target) {
      const order = await currentOrder(job, target.orderId);
      if (!isSettled(order)) return WAITING;
      if (!order.report) return GONE;
    }

    // The venue is sent every level, so those that stay must be the ones that it has now.
    const sighting = await sightTarget(job, operation);
    if (sighting.kind === 'absent' && !('orderId' in target)) return GONE;
    if (sighting.kind !== 'found' || !sighting.report.terms || sighting.report.changing) return WAITING;
    const current = sighting.report;
    const { price, ...named } = instruction.changes;
    const changes = levelsOf({
      ...named,
      ...(price && (current.terms?.stopPrice ? { stopPrice: price } : { limitPrice: price })),
    });

    const before = levelsOf(current.terms);
    const ended = tooLate(current, changes);
    if (ended) return ended;
    if (isCheckable(instruction) && hasLevels(before, changes)) return noChange('It has these levels already.');
    return {
      kind: 'ready',
      command: { kind: 'amend', current, changes, native },
      instruction: { ...instruction, sent: { before, changes } },
    };
  },

  async observe(job, operation) {
    const { before = {}, changes = {} } = operation.instruction.sent ?? {};
    const sighting = await sightTarget(job, operation);
    if (sighting.kind === 'failed') return sighting;
    if (sighting.kind !== 'found' || sighting.report.changing || !isCheckable(operation.instruction))
      return { kind: 'undecided' };

    const { report } = sighting;
    const now = levelsOf(report.terms);
    const changed = LEVELS.filter((name) => changes[name] !== undefined && changes[name] !== (before[name] ?? '0'));
    const shown = changed.filter((name) => now[name] !== undefined);
    const shows = (levels: Levels): boolean =>
      shown.length > 0 && shown.every((name) => now[name] === (levels[name] ?? '0'));
    if (shows(changes)) return applied('The venue shows the new levels.');
    // A level that the venue no longer shows, or that someone else has moved, says nothing of ours.
    return { kind: shows(before) ? 'absent' : 'undecided' };
  },

  // Only so that the order shows its new levels.
  async review(job, operation) {
    await sightTarget(job, operation);
    return undefined;
  },
};
