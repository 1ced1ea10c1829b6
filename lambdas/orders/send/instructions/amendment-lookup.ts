import { venueOf } from '../../../accounts/connection.ts';
import { isCheckable, nativeEffectOf } from '../../../domain/amendment-effect.ts';
import { applied, rejected } from '../../../domain/conclusion.ts';
import { refOf } from '../../../domain/id.ts';
import type { Amend, Instruction } from '../../../domain/instruction.ts';
import type { Operation } from '../../../domain/operation.ts';
import { isResting, type Report } from '../../../domain/report.ts';
import { LEVELS, levelsOf } from '../../../domain/terms.ts';
import type { Finding } from '../../../domain/transition.ts';
import type { AccountExecution, AmendmentState, LookupResult, NativeEffect, Reading } from '../../../domain/venue.ts';
import { CLOCK_SKEW_MS } from '../../../platform/timing.ts';
import { type Job, lookUntilMs } from '../job.ts';
import { readFills } from '../lookup.ts';
import { lookUpTarget } from './target.ts';

export type Sent = NonNullable<Amend['sent']>;

/** After a send whose answer was unclear: has the amendment taken effect? */
export async function observeAmendment(job: Job, operation: Operation<Instruction & Amend>): Promise<Finding> {
  const { instruction, id } = operation;
  // The target is read second, so that an amendment which is found applied is stored beside its new levels.
  const venue = venueOf(job.context, job.account);
  const byRef = await venue.amendment?.(refOf(id), lookUntilMs(job));
  const lookup = await lookUpTarget(job, operation);
  const byLevels = findingIn(lookup, instruction, nativeEffectOf(venue, instruction));
  if (!byRef) return byLevels.kind === 'absent' ? unlessReset(job, operation, lookup) : byLevels;
  const finding = findingOf(byRef);
  // A venue can carry out an amendment without keeping its ref.
  return finding.kind === 'absent' && ['concluded', 'failed'].includes(byLevels.kind) ? byLevels : finding;
}

/** Whether the target shows the levels that this request asked for, or all or some of those from before it. */
export function shownOf(
  { before, changes, part }: Sent,
  report: Report,
): 'after' | 'before' | 'partly before' | undefined {
  const unseen = part && isResting(report) && !report.positionOpen;
  const now = unseen ? {} : levelsOf({ ...report.terms, ...(part && report.positionLevels) });
  const changed = LEVELS.filter((name) => changes[name] !== undefined && changes[name] !== (before[name] ?? '0'));
  const shown = changed.filter((name) => now[name] !== undefined);
  if (shown.length > 0 && shown.every((name) => now[name] === changes[name])) return 'after';
  const old = shown.filter((name) => now[name] === (before[name] ?? '0'));
  if (old.length === 0) return undefined;
  return old.length === shown.length ? 'before' : 'partly before';
}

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

function findingIn(lookup: LookupResult, instruction: Amend, native: NativeEffect): Finding {
  const { sent = { before: {}, changes: {} } } = instruction;
  if (lookup.kind === 'failed') return lookup;
  if (lookup.kind !== 'found' || lookup.report.changing || !isCheckable(native)) return { kind: 'undecided' };
  const shown = shownOf(sent, lookup.report);
  if (shown === 'after')
    return sent.part === 'first' ? { kind: 'part_done' } : applied('The venue shows the new levels.');
  // A level that the venue no longer shows, or that someone else has moved, says nothing of ours.
  return { kind: shown === 'before' ? 'absent' : 'undecided' };
}

/**
 * A later fill can bring the old levels back: one that adds to a netted position sets its levels, and the rest of an order
 * whose position has been closed opens another.
 */
async function unlessReset(
  job: Job,
  { instruction, progress, attemptedAtMs = 0 }: Operation<Instruction & Amend>,
  lookup: LookupResult,
): Promise<Finding> {
  const report = lookup.kind === 'found' ? lookup.report : undefined;
  const counts = progress.state === 'unknown' && job.context.clock.nowMs() >= progress.attempt.quietUntilMs;
  if (!counts || !report?.positionOpen) return { kind: 'absent' };
  const fills = await readFills(job, attemptedAtMs - CLOCK_SKEW_MS);
  if (fills.kind === 'failed') return fills;
  // A position has the ticket of the order that opened it.
  const own = [report.venueOrderId, report.positionId];
  // If part of that order still rested, only its first fill is sure to have come before the amendment.
  const isOpening = ({ id, venueOrderId }: AccountExecution): boolean =>
    own.includes(venueOrderId) && (!instruction.sent?.part || id === report.executions?.[0]?.id);
  const wasAddedTo = fills.value.some(
    (fill) => fill.positionId === report.positionId && fill.side === report.terms?.side && !isOpening(fill),
  );
  return { kind: wasAddedTo ? 'undecided' : 'absent' };
}
