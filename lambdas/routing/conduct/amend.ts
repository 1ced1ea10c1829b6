import { venueOf } from '../../accounts/connection.ts';
import { applied, noChange, rejected } from '../../model/conclusion.ts';
import { type Id, refOf } from '../../model/id.ts';
import type { Amend, Instruction } from '../../model/instruction.ts';
import { isSettled, type Operation } from '../../model/operation.ts';
import { hasFills, isResting, type Report } from '../../model/report.ts';
import { hasLevels, LEVELS, type Levels, levelsOf, namedLevels } from '../../model/terms.ts';
import type { Finding } from '../../model/transition.ts';
import { applyEvents, requireOperation } from '../../operations/operation-store.ts';
import type { AmendmentState, Reading } from '../../venues/venue.ts';
import { type Job, lookUntilMs } from '../job.ts';
import { type Conduct, type Readiness, unapproved, WAITING } from './conduct.ts';
import { currentOrder, sightTarget } from './target.ts';

/** More than a bot makes in the minutes that an unknown one holds the line. */
const MAX_UNSENT_IN_LINE = 1_000;
const GONE = rejected('target_gone', 'There is no such working order or open position.');

/** The order itself can be changed while it rests, and its stop-loss and take-profit while its position is open. */
function obstacle(
  report: Report,
  { stopLoss: _stopLoss, takeProfit: _takeProfit, ...entry }: Levels,
): Readiness | undefined {
  if (isResting(report)) return undefined;
  const ofPosition = hasFills(report) && Object.keys(entry).length === 0;
  if (ofPosition && report.positionOpen !== false) return report.positionOpen ? undefined : WAITING;
  return report.status === 'filled' && !ofPosition ? rejected('order_filled', 'The order had filled.') : GONE;
}

/** The last amendment of this target that was sent, or may yet be. */
async function predecessor({ context }: Job, after: Id | undefined): Promise<Operation | undefined> {
  for (let id = after, steps = 0; id !== undefined && steps < MAX_UNSENT_IN_LINE; steps++) {
    const earlier = await requireOperation(context, id);
    const { instruction } = earlier;
    if (!isSettled(earlier) || earlier.attemptedAtMs !== undefined || instruction.kind !== 'amend') return earlier;
    id = instruction.after;
  }
  return undefined;
}

/** It may yet arrive, or is about to be proven absent. One that can never be proven must not freeze a stop-loss. */
function isInTheWay(earlier: Operation, nowMs: number): boolean {
  const { progress } = earlier;
  if (progress.state !== 'unknown') return !isSettled(earlier);
  return !earlier.superseded && (nowMs < progress.attempt.quietUntilMs || progress.absentAtMs !== undefined);
}

/** A level relative to the market, or a trailing stop, does not come back as it was sent. */
const isCheckable = ({ native = {} }: Instruction): boolean =>
  !Object.keys(native).some((name) => /Units$|^trailing/.test(name));

/** Where the venue keeps the ref on an amendment, its own record says what became of it. */
function findingOf(reading: Reading<AmendmentState>): Finding {
  if (reading.kind === 'failed') return reading;
  switch (reading.value.state) {
    case 'applied':
      return applied('The venue shows the amendment as carried out.');
    case 'rejected':
      return rejected('venue_refused', reading.value.message);
    case 'pending':
      return { kind: 'undecided' };
    case 'absent':
      return { kind: 'absent' };
  }
}

export const amend: Conduct<Instruction & Amend> = {
  async prepare(job, operation) {
    const { instruction } = operation;
    const { target, after, native } = instruction;
    const earlier = await predecessor(job, after);
    if (earlier && isInTheWay(earlier, job.context.clock.nowMs())) return WAITING;
    if ('orderId' in target) {
      const order = await currentOrder(job, target.orderId);
      if (!isSettled(order)) return WAITING;
      if (!order.report) return GONE;
    }

    // The venue is sent every level, so those that stay must be the ones that it has now.
    const sighting = await sightTarget(job, operation);
    if (sighting.kind === 'absent' && !('orderId' in target)) return GONE;
    if (sighting.kind !== 'found' || sighting.report.changing) return WAITING;
    const current = sighting.report;
    const changes = namedLevels(instruction.changes, current.terms);
    const before = levelsOf(current.terms);
    const stop =
      obstacle(current, changes) ?? (current.terms ? unapproved(instruction, { ...before, ...changes }) : WAITING);
    if (stop) return stop;

    if (isCheckable(instruction) && hasLevels(before, changes)) return noChange('It has these levels already.');
    if (earlier) await applyEvents(job.context, earlier, { type: 'superseded' });
    return {
      kind: 'ready',
      command: { kind: 'amend', current, changes, native },
      instruction: { ...instruction, sent: { before, changes } },
    };
  },

  async observe(job, operation) {
    const { before = {}, changes = {} } = operation.instruction.sent ?? {};
    const sighting = await sightTarget(job, operation);
    const byRef = await venueOf(job.context, job.account).amendment?.(refOf(operation.id), lookUntilMs(job));
    if (byRef) return findingOf(byRef);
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
