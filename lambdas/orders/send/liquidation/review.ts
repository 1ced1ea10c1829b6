import { venueOf } from '../../../accounts/connection.ts';
import type { Batch, BatchState, Liquidation } from '../../../domain/batch.ts';
import { closesOf, furtherCloses, isFinished } from '../../../domain/liquidation.ts';
import { isSettled, type Operation, reasonOf } from '../../../domain/operation.ts';
import { isResting } from '../../../domain/report.ts';
import type { Position } from '../../../domain/venue.ts';
import { refuse } from '../../../platform/refusal.ts';
import { CONFIRM_PAUSES_MS, SECOND_MS } from '../../../platform/timing.ts';
import { recordFailedClose } from '../../alerts/refusals.ts';
import { ensureLegs, storeReview } from '../../store/batch-store.ts';
import { lookUpTarget } from '../instructions/target.ts';
import type { Job } from '../job.ts';
import { refreshAll } from '../lookup.ts';
import { metered } from '../meter.ts';
import { addLegs } from './add-legs.ts';
import { readPositions, survey } from './holdings.ts';
import { misnamedFault } from './scope.ts';

/** They are kept in the batch's own item, which must stay below DynamoDB's 400 KB. */
const MAX_REMAINING = 1_000;
/** A venue's list of positions can trail a fill by this much, so a position that should be gone is looked at again. */
const POSITION_LAG_MS = 3 * SECOND_MS;
/** With more failed cancels than this, it is not worth asking whether their orders have ended by themselves. */
const MAX_CANCELS_CHECKED = 10;

/**
 * Looks at the account again whenever some of a liquidation's legs have finished. It adds a close for each position
 * that has been left or has been opened meanwhile. When there is nothing more to do, it records what remains.
 */
export async function reviewLiquidation(given: Job, known: BatchState): Promise<BatchState> {
  // Waiting for a close to fill must not use up the room that is kept for exits.
  const state = await withClosesRefreshed(metered(given, 'order'), known);
  const job = metered(given, 'exit');
  const { batch, legs } = state;
  const liquidation = batch.liquidation as Liquidation;
  const nowMs = job.context.clock.nowMs();
  const isOverdue = nowMs >= liquidation.closeByMs;
  const finishedLegs = legs.filter(isFinished).length;
  const isIdle = legs.every(isOverdue ? isSettled : isFinished);
  const { unread, owner } = liquidation;
  const hasChanged = finishedLegs !== (liquidation.finishedLegs ?? 0) || unread.positions || unread.orders;
  if (!isIdle && !hasChanged) return state;

  const store = async (change: Partial<Liquidation>, more: Partial<Batch> = {}): Promise<BatchState> => {
    const next = { ...batch, ...more, liquidation: { ...liquidation, finishedLegs, ...change } };
    const stored = await storeReview(job.context, batch, next);
    return stored.plan.length === legs.length ? { batch: stored, legs } : ensureLegs(job.context, stored);
  };
  const shortfallWith = (...reasons: (string | undefined)[]): Partial<Batch> => ({
    shortfall: [batch.shortfall, ...reasons].filter(Boolean).join(' ') || undefined,
  });

  // Asked before the positions are read, so that an order which is seen to have ended has its fills among them.
  const uncanceled = isIdle ? await stillWorking(job, legs) : [];
  const listed = await readPositions(job, { orCached: isOverdue || batch.shortfall !== undefined, owner });
  const reading = listed.kind === 'read' ? await survey(job, state, listed.value) : listed;
  if (reading.kind === 'failed') {
    if (!isIdle || !isOverdue) return state;
    const cause = `The positions could not be read. ${reading.message}`;
    job.context.measure('ExitsFailed');
    await recordFailedClose(job.context, batch, refuse('venue_unreachable', cause));
    return store({ remaining: null, endedAtMs: nowMs }, shortfallWith(cause));
  }

  const found = reading.value;
  const { open, closes } = furtherCloses(closesOf(state), found, unread.positions);
  // The first list is closed whole, less what later orders opened. So it has not been seen until that is known.
  const inDoubt = unread.positions ? found.inDoubt : [];
  const wanted = isOverdue || batch.restored ? [] : closes.filter(({ positionId }) => !inDoubt.includes(positionId));
  const due = wanted.filter(({ notBeforeMs = 0 }) => notBeforeMs <= nowMs);
  const { added, plan, isFull } = addLegs(job, batch, batch.restored ? { ...found, ...NO_ORDERS } : found, due);
  const seen = { unread: { positions: inDoubt.length > 0, orders: found.external === undefined } };
  // A close that is not due yet needs another review, though no further leg may have finished by then.
  const progress = due.length < wanted.length ? { ...seen, finishedLegs: -1 } : seen;
  if (plan.length > legs.length) return store({ ...progress, added }, { plan, ...(isFull && shortfallWith(TOO_MANY)) });
  const isUnread = seen.unread.orders || seen.unread.positions;
  if (!isIdle || due.length < wanted.length || (isUnread && !isOverdue)) return store(progress);

  const lastSentMs = Math.max(...legs.map(({ attemptedAtMs = 0 }) => attemptedAtMs));
  const isExplained = open.every(({ id }) => closesOf(state).get(id)?.at(-1)?.leg.progress.state === 'rejected');
  if (!isExplained && nowMs < lastSentMs + POSITION_LAG_MS) return state;
  // A venue refuses to cancel an order that has filled, and may be slow to show that it has.
  const mayYetShow = uncanceled.some(
    ({ attemptedAtMs = 0 }) => nowMs < attemptedAtMs + job.account.venue.settleAfterMs,
  );
  if (mayYetShow && !isOverdue) return state;
  // One that was accepted without the venue's lists has had no earlier chance to notice a wrong name.
  const misnamed = legs.length === 0 && listed.kind === 'read' ? misnamedSymbol(liquidation, listed.value) : undefined;
  if (open.length > 0 || misnamed) job.context.measure('ExitsFailed');
  if (misnamed) await recordFailedClose(job.context, batch, refuse('validation_failed', misnamed));
  const remaining = open
    .slice(0, MAX_REMAINING)
    .map(({ id, symbol, side, quantity }) => ({ id: found.tickets.get(id) ?? id, symbol, side, quantity }));
  return store(
    { ...seen, remaining, endedAtMs: nowMs },
    shortfallWith(
      batch.shortfall ? undefined : listed.shortfall,
      misnamed,
      seen.unread.orders ? ORDERS_UNREAD : undefined,
      uncanceled.length > 0
        ? `Orders that could not be canceled, and may still be working: ${uncanceled.length}.`
        : undefined,
      open.length > 0 && hasTakenStopsOff(job, legs) ? UNPROTECTED : undefined,
    ),
  );
}

const NO_ORDERS = { overlooked: [], external: [] };
const TOO_MANY = 'There was more to cancel and close than one liquidation can add. Liquidate again.';
const ORDERS_UNREAD = 'The open orders could not be read, so any that were placed outside Orderonce were not canceled.';
const UNPROTECTED = 'Open orders were canceled, stop-losses among them, so what remains may have no stop-loss.';

function misnamedSymbol({ symbols: [symbol] = [] }: Liquidation, positions: Position[]): string | undefined {
  const holds = positions.map((position) => position.symbol);
  const fault = symbol && misnamedFault(symbol, holds);
  return fault && `${symbol} ${fault}.`;
}

const hasTakenStopsOff = ({ context, account }: Job, legs: Operation[]): boolean =>
  venueOf(context, account).stopLossIsOrder === true &&
  legs.some(({ instruction, progress }) => instruction.kind === 'cancel' && progress.state === 'applied');

/** Alpaca answers a close before it fills it, so one that has only just gone is given a moment. */
async function withClosesRefreshed(job: Job, { batch, legs }: BatchState): Promise<BatchState> {
  const { clock } = job.context;
  const current = new Map(legs.map((leg) => [leg.id, leg]));
  for (const pauseMs of [0, ...CONFIRM_PAUSES_MS]) {
    const filling = [...current.values()].filter(({ report }) => isResting(report));
    const isFresh = filling.some(({ attemptedAtMs = 0 }) => attemptedAtMs > clock.nowMs() - SECOND_MS);
    if (pauseMs > 0 && !isFresh) break;
    if (pauseMs > 0) await clock.sleep(pauseMs);
    for (const leg of await refreshAll(job, filling)) current.set(leg.id, leg);
  }
  return { batch, legs: [...current.values()] };
}

/** An order whose cancel failed can open a position again, so the account cannot be called flat while one may work. */
async function stillWorking(job: Job, legs: Operation[]): Promise<Operation[]> {
  const failed: Operation[] = [];
  for (const leg of legs) {
    const { instruction } = leg;
    if (instruction.kind !== 'cancel' || (reasonOf(leg) ?? 'order_filled') === 'order_filled') continue;
    const lookup = failed.length < MAX_CANCELS_CHECKED ? await lookUpTarget(job, { ...leg, instruction }) : undefined;
    if (lookup?.kind !== 'found' || isResting(lookup.report)) failed.push(leg);
  }
  return failed;
}
