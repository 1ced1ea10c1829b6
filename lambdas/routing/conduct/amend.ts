import { venueOf } from '../../accounts/connection.ts';
import { CLOCK_SKEW_MS, SECOND_MS } from '../../core/timing.ts';
import { applied, noChange, rejected } from '../../model/conclusion.ts';
import { refOf } from '../../model/id.ts';
import type { Amend, Instruction } from '../../model/instruction.ts';
import { attemptsOf, isSettled, type Operation } from '../../model/operation.ts';
import { hasFills, isResting, type Report } from '../../model/report.ts';
import { hasLevels, LEVELS, type Levels, levelsOf, namedLevels } from '../../model/terms.ts';
import type { Finding } from '../../model/transition.ts';
import type { AccountExecution, AmendmentState, Reading, Sighting } from '../../venues/venue.ts';
import { readFills } from '../fills.ts';
import { type Job, lookUntilMs } from '../job.ts';
import { readTurn } from './amendment-turn.ts';
import { type Conduct, type Readiness, unapproved, WAITING } from './conduct.ts';
import { currentOrder, justPlaced, sightTarget } from './target.ts';

const GONE = rejected('target_gone', 'There is no such working order or open position.');

/** How long after the venue confirmed an amendment its old levels are taken for a late read, and not for a change back. */
const SHOWS_WITHIN_MS = 10 * SECOND_MS;

/** How often an amendment follows a target that keeps changing under it. */
const MAX_ATTEMPTS = 4;

type Sent = NonNullable<Amend['sent']>;

const exitsOf = ({ stopLoss, takeProfit }: Levels): Levels => levelsOf({ stopLoss, takeProfit });

const namesOnlyExits = (changes: Levels): boolean =>
  Object.keys(exitsOf(changes)).length === Object.keys(changes).length;

/** The order itself can be changed while it rests, and its stop-loss and take-profit while its position is open. */
function obstacle(report: Report, changes: Levels): Readiness | undefined {
  if (isResting(report)) return undefined;
  const ofPosition = hasFills(report) && namesOnlyExits(changes);
  if (ofPosition && report.positionOpen !== false) return report.positionOpen ? undefined : WAITING;
  return report.status === 'filled' && !ofPosition ? rejected('order_filled', 'The order had filled.') : GONE;
}

/** A stop-limit order that has triggered is a limit order. A stop price sent to it would move its limit instead. */
function lostStop({ price, limitPrice, stopPrice }: Amend['changes'], current: Report): Readiness | undefined {
  const namesStop = stopPrice !== undefined || (price !== undefined && (limitPrice ?? price) !== price);
  return namesStop && isResting(current) && current.terms?.type === 'limit'
    ? rejected('target_gone', 'The order has no stop price. If it had one, it has triggered, and is a limit order.')
    : undefined;
}

/** The next request of an amendment. */
interface Step {
  /** What it is sent to, as an order. */
  current: Report;
  changes: Levels;
  part?: Sent['part'];
}

/**
 * Where the filled part of an order has levels of its own, it gets the new ones first, as it is what is at risk. Only
 * one request is ever the first, so a venue that rounds a level cannot keep an amendment going round.
 */
function nextStep({ instruction, partDone }: Operation, current: Report, changes: Levels): Step {
  const { positionLevels, positionOpen, terms = {} } = current;
  const whole = { current, changes };
  if (!isResting(current) || !positionOpen) return whole;
  const [exits, checkable] = [exitsOf(changes), isCheckable(instruction)];
  const toPosition = (part: Step['part']): Step => ({
    current: { ...current, status: 'filled', terms: { ...terms, ...positionLevels } },
    changes: exits,
    part,
  });
  // The rest of a market order cannot be changed unless it has a price. It fills into the same position.
  if (!positionLevels) return terms.type === 'market' ? toPosition('position') : whole;

  const relative = ['stopLoss', 'takeProfit', 'trailingStopLoss'].some((name) => instruction.native?.[name]);
  if (hasLevels(positionLevels, exits) && !relative) return whole;
  if (checkable && hasLevels(terms, changes)) return toPosition('position');
  return partDone ? whole : toPosition('first');
}

/** Whether the target shows the levels from before this request, or those that it asked for. */
function shownOf({ before, changes, part }: Sent, report: Report): 'before' | 'after' | undefined {
  const unseen = part && isResting(report) && !report.positionOpen;
  const now = unseen ? {} : levelsOf({ ...report.terms, ...(part && report.positionLevels) });
  const changed = LEVELS.filter((name) => changes[name] !== undefined && changes[name] !== (before[name] ?? '0'));
  const shown = changed.filter((name) => now[name] !== undefined);
  const shows = (levels: Levels): boolean =>
    shown.length > 0 && shown.every((name) => now[name] === (levels[name] ?? '0'));
  return shows(changes) ? 'after' : shows(before) ? 'before' : undefined;
}

/** The venue has confirmed the previous amendment, but does not show it yet. To send its old levels back would undo it. */
function isYetToShow({ instruction, progress, closedAtMs = 0 }: Operation, report: Report, nowMs: number): boolean {
  const sent = instruction.kind === 'amend' && progress.state === 'applied' ? instruction.sent : undefined;
  return sent !== undefined && nowMs < closedAtMs + SHOWS_WITHIN_MS && shownOf(sent, report) === 'before';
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

function findingIn(sighting: Sighting, instruction: Instruction & Amend): Finding {
  const { sent = { before: {}, changes: {} } } = instruction;
  if (sighting.kind === 'failed') return sighting;
  if (sighting.kind !== 'found' || sighting.report.changing || !isCheckable(instruction)) return { kind: 'undecided' };
  const shown = shownOf(sent, sighting.report);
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
  sighting: Sighting,
): Promise<Finding> {
  const report = sighting.kind === 'found' ? sighting.report : undefined;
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

/** A venue that renumbers an order refuses a request for the old number, so there two amendments cannot overlap. */
function ticketsIn({ context, account }: Job, { venueOrderId, positionId }: Partial<Report>): string[] {
  if (venueOf(context, account).renumbersOrders) return [];
  return [...new Set([venueOrderId, positionId])].filter((ticket) => ticket !== undefined);
}

/** `tickets` are those that the target is thought to have. If the venue shows another, this begins once more. */
async function prepareOn(
  job: Job,
  operation: Operation<Instruction & Amend>,
  tickets: string[],
  mayBeginAgain = true,
): Promise<Readiness> {
  const { instruction } = operation;
  const turn = await readTurn(job, operation, tickets);
  if (turn.isBlocked) return WAITING;

  // The venue is sent every level, so those that stay must be the ones that it has now.
  const sighting = await sightTarget(job, operation);
  if (sighting.kind === 'absent' && !('orderId' in instruction.target))
    return (await justPlaced(job, tickets)) ? WAITING : GONE;
  if (sighting.kind !== 'found' || sighting.report.changing) return WAITING;
  const { report } = sighting;
  const unforeseen = ticketsIn(job, report).filter((ticket) => !tickets.includes(ticket));
  if (unforeseen.length > 0)
    return mayBeginAgain ? prepareOn(job, operation, [...tickets, ...unforeseen], false) : WAITING;

  const named = namedLevels(instruction.changes, report.terms);
  const stop =
    obstacle(report, named) ??
    lostStop(instruction.changes, report) ??
    (report.terms ? unapproved(instruction, { ...levelsOf(report.terms), ...named }) : WAITING);
  if (stop) return stop;
  // Part of it has filled, but that part's own levels could not be read.
  if (report.positionLevels && !report.positionOpen) return WAITING;
  if (turn.earlier.some((earlier) => isYetToShow(earlier, report, job.context.clock.nowMs()))) return WAITING;

  const { current, changes, part } = nextStep(operation, report, named);
  const before = levelsOf(current.terms);
  if (isCheckable(instruction) && hasLevels(before, changes)) return noChange('It has these levels already.');
  if (!(await turn.take())) return WAITING;
  return {
    kind: 'ready',
    command: { kind: 'amend', current, changes, native: instruction.native, firstOfTwo: part === 'first' },
    instruction: { ...instruction, sent: { before, changes, part } },
  };
}

export const amend: Conduct<Instruction & Amend> = {
  async prepare(job, operation) {
    const { target } = operation.instruction;
    if (!('orderId' in target)) return prepareOn(job, operation, ticketsIn(job, target));
    const order = await currentOrder(job, target.orderId);
    if (!isSettled(order)) return WAITING;
    return order.report ? prepareOn(job, operation, ticketsIn(job, order.report)) : GONE;
  },

  async observe(job, operation) {
    const { instruction, id } = operation;
    // The target is read second, so that an amendment which is found applied is stored beside its new levels.
    const byRef = await venueOf(job.context, job.account).amendment?.(refOf(id), lookUntilMs(job));
    const sighting = await sightTarget(job, operation);
    const byLevels = findingIn(sighting, instruction);
    if (!byRef) return byLevels.kind === 'absent' ? unlessReset(job, operation, sighting) : byLevels;
    const finding = findingOf(byRef);
    // A venue can carry out an amendment without keeping its ref.
    return finding.kind === 'absent' && ['concluded', 'failed'].includes(byLevels.kind) ? byLevels : finding;
  },

  async review(job, operation, result, command) {
    // This also has the order show its new levels.
    const sighting = await sightTarget(job, operation);
    if (result.kind !== 'refused' || sighting.kind !== 'found' || command.kind !== 'amend') return undefined;
    // The order filled, or its position got a new ticket, just before the request arrived. Its stop-loss is still to move.
    const [{ report }, { current, changes }] = [sighting, command];
    const hasMoved = isResting(current) ? !isResting(report) : report.positionId !== current.positionId;
    const follows = result.missing && hasMoved && !obstacle(report, changes) && attemptsOf(operation) < MAX_ATTEMPTS;
    return follows ? { kind: 'again' } : undefined;
  },
};
