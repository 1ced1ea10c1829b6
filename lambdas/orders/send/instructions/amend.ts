import { venueOf } from '../../../accounts/connection.ts';
import { isCheckable, nativeEffectOf } from '../../../domain/amendment-effect.ts';
import { type Conclusion, noChange, rejected } from '../../../domain/conclusion.ts';
import type { Amend, Instruction } from '../../../domain/instruction.ts';
import { attemptsOf, isSettled, type Operation } from '../../../domain/operation.ts';
import { hasFills, isResting, type Report } from '../../../domain/report.ts';
import { hasLevels, type Levels, levelsOf, namedLevels, type Terms } from '../../../domain/terms.ts';
import type { NativeEffect } from '../../../domain/venue.ts';
import { isWithin } from '../../../platform/decimal.ts';
import { SECOND_MS } from '../../../platform/timing.ts';
import { recheck } from '../../risk/recheck.ts';
import type { Job } from '../job.ts';
import { observeAmendment, type Sent, shownOf } from './amendment-lookup.ts';
import { readTurn } from './amendment-turn.ts';
import { type InstructionHandler, type Readiness, unapproved, WAITING } from './handler.ts';
import { currentOrder, justPlaced, lookUpTarget } from './target.ts';

const GONE = rejected('target_gone', 'There is no such working order or open position.');

/** How long after the venue confirmed an amendment its old levels are taken for a late read, and not for a change back. */
const SHOWS_WITHIN_MS = 10 * SECOND_MS;

/** A level that differs from the one that was sent by no more than this share of it has only been rounded. */
const ROUNDING = '0.0001';

/** How often an amendment follows a target that keeps changing under it. */
const MAX_ATTEMPTS = 4;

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

/** The order triggered while the request was on its way. MetaTrader then reads the stop price as a limit order's price. */
const tookStopForLimit = (sent: Partial<Terms>, { terms }: Report): boolean =>
  sent.type === 'stop_limit' &&
  terms?.type === 'limit' &&
  terms.limitPrice === sent.stopPrice &&
  terms.limitPrice !== sent.limitPrice;

const MISREAD: Conclusion = {
  ...rejected('target_gone', 'The order triggered just then, so the venue took its stop price for its limit price.'),
  partDone: true,
};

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
function nextStep({ partDone }: Operation, current: Report, changes: Levels, native: NativeEffect): Step {
  const { positionLevels, positionOpen, terms = {} } = current;
  const whole = { current, changes };
  if (!isResting(current) || !positionOpen) return whole;
  const exits = exitsOf(changes);
  const toPosition = (part: Step['part']): Step => ({
    current: { ...current, status: 'filled', terms: { ...terms, ...positionLevels } },
    changes: exits,
    part,
  });
  // The rest of a market order cannot be changed unless it has a price. It fills into the same position.
  if (!positionLevels) return terms.type === 'market' ? toPosition('position') : whole;

  if (hasLevels(positionLevels, exits) && !native.stopLoss && !native.takeProfit) return whole;
  if (isCheckable(native) && hasLevels(terms, changes)) return toPosition('position');
  return partDone ? whole : toPosition('first');
}

/** The venue has confirmed the previous amendment, but does not show it yet. To send its old levels back would undo it. */
function isYetToShow(earlier: Operation, report: Report, named: Levels, nowMs: number): boolean {
  const { instruction, progress, closedAtMs = 0 } = earlier;
  const sent = instruction.kind === 'amend' && progress.state === 'applied' ? instruction.sent : undefined;
  if (!sent || nowMs >= closedAtMs + SHOWS_WITHIN_MS) return false;
  const shown = shownOf(sent, report);
  if (shown) return shown !== 'after';
  // The level is neither the old one nor the new. On a netting account, a fill may have set it just before the request.
  const ofPosition = report.positionOpen ? (report.positionLevels ?? report.terms) : undefined;
  return (['stopLoss', 'takeProfit'] as const).some((name) => {
    const [asked, now] = [sent.changes[name], ofPosition?.[name]];
    return named[name] === undefined && asked !== undefined && now !== undefined && !isWithin(now, asked, ROUNDING);
  });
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
  const lookup = await lookUpTarget(job, operation);
  if (lookup.kind === 'absent' && !('orderId' in instruction.target))
    return (await justPlaced(job, tickets)) ? WAITING : GONE;
  if (lookup.kind !== 'found' || lookup.report.changing) return WAITING;
  const { report } = lookup;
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
  if (turn.earlier.some((earlier) => isYetToShow(earlier, report, named, job.context.clock.nowMs()))) return WAITING;

  const native = nativeEffectOf(venueOf(job.context, job.account), instruction);
  const { current, changes, part } = nextStep(operation, report, named, native);
  const before = levelsOf(current.terms);
  if (isCheckable(native) && hasLevels(before, changes)) return noChange('It has these levels already.');
  const command = {
    kind: 'amend',
    current,
    changes,
    native: instruction.native,
    firstOfTwo: part === 'first',
  } as const;
  // Whether it tightens a stop-loss or loosens it shows only beside the levels that have just been read.
  const objection = await recheck(job, operation, command);
  if (objection) return objection;
  // Last of all, because an earlier amendment that is unknown can no longer be proven once its turn has been taken.
  if (!(await turn.take())) return WAITING;
  return { kind: 'ready', command, instruction: { ...instruction, sent: { before, changes, part } } };
}

export const amend: InstructionHandler<Instruction & Amend> = {
  async prepare(job, operation) {
    const { target } = operation.instruction;
    if (!('orderId' in target)) return prepareOn(job, operation, ticketsIn(job, target));
    const order = await currentOrder(job, target.orderId);
    if (!isSettled(order)) return WAITING;
    return order.report ? prepareOn(job, operation, ticketsIn(job, order.report)) : GONE;
  },

  observe: observeAmendment,

  async review(job, operation, result, command) {
    // This also has the order show its new levels.
    const lookup = await lookUpTarget(job, operation);
    if (lookup.kind !== 'found' || command.kind !== 'amend') return undefined;
    const [{ report }, { current, changes }] = [lookup, command];
    if (result.kind === 'accepted')
      return tookStopForLimit({ ...current.terms, ...changes }, report) ? MISREAD : undefined;
    if (result.kind !== 'refused') return undefined;
    // The order filled, or its position got a new ticket, just before the request arrived. Its stop-loss is still to move.
    const hasMoved = isResting(current) ? !isResting(report) : report.positionId !== current.positionId;
    const follows = result.missing && hasMoved && !obstacle(report, changes) && attemptsOf(operation) < MAX_ATTEMPTS;
    return follows ? { kind: 'again' } : undefined;
  },
};
