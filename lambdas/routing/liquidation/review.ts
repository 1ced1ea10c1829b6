import { venueOf } from '../../accounts/connection.ts';
import { CONFIRM_PAUSES_MS, SECOND_MS } from '../../core/timing.ts';
import type { Batch, BatchState, LegEntry, Liquidation, PlanEntry } from '../../model/batch.ts';
import { acceptedAtMs, newId } from '../../model/id.ts';
import { closesOf, furtherCloses, isFinished, type NewClose } from '../../model/liquidation.ts';
import { isSettled, type Operation, reasonOf } from '../../model/operation.ts';
import { isResting } from '../../model/report.ts';
import { ensureLegs, storeReview } from '../../operations/batch-store.ts';
import { sightTarget } from '../conduct/target.ts';
import type { Job } from '../job.ts';
import { scopeKey } from '../queue-stop.ts';
import { refreshAll } from '../refresh.ts';
import { readPositions, type Survey, survey } from './holdings.ts';
import { closeLeg } from './scope.ts';

/** They are kept in the batch's own item, which must stay below DynamoDB's 400 KB. */
const MAX_ADDED_LEGS = 300;
const MAX_REMAINING = 2_000;
/** A venue's list of positions can trail a fill by this much, so a position that should be gone is looked at again. */
const POSITION_LAG_MS = 3 * SECOND_MS;
/** With more failed cancels than this, it is not worth asking whether their orders have ended by themselves. */
const MAX_CANCELS_CHECKED = 10;

/**
 * Looks at the account again whenever some of a liquidation's legs have finished. It adds a close for each position
 * that has been left or has been opened meanwhile. When there is nothing more to do, it records what remains.
 */
export async function reviewLiquidation(job: Job, known: BatchState): Promise<BatchState> {
  const state = await withClosesRefreshed(job, known);
  const { batch, legs } = state;
  const liquidation = batch.liquidation as Liquidation;
  const nowMs = job.context.clock.nowMs();
  const isOverdue = nowMs >= liquidation.closeByMs;
  const finishedLegs = legs.filter(isFinished).length;
  const isIdle = legs.every(isOverdue ? isSettled : isFinished);
  if (!isIdle && finishedLegs === (liquidation.finishedLegs ?? 0)) return state;

  const store = async (change: Partial<Liquidation>, more: Partial<Batch> = {}): Promise<BatchState> => {
    const next = { ...batch, ...more, liquidation: { ...liquidation, finishedLegs, ...change } };
    const stored = await storeReview(job.context, batch, next);
    return stored.plan.length === legs.length ? { batch: stored, legs } : ensureLegs(job.context, stored);
  };
  const shortfallWith = (...reasons: (string | undefined)[]): Partial<Batch> => ({
    shortfall: [batch.shortfall, ...reasons].filter(Boolean).join(' ') || undefined,
  });

  const listed = await readPositions(job, { orCached: isOverdue || batch.shortfall !== undefined });
  const reading = listed.kind === 'read' ? await survey(job, state, listed.value) : listed;
  if (reading.kind === 'failed') {
    const why = `The positions could not be read afterwards. ${reading.message}`;
    return isIdle && isOverdue ? store({ remaining: null }, shortfallWith(why)) : state;
  }

  const { open, closes } = furtherCloses(closesOf(state), reading.value);
  const { added, plan } = addLegs(job, state, reading.value, isOverdue ? [] : closes);
  if (plan.length > legs.length && !batch.restored) return store({ added }, { plan });
  if (!isIdle) return store({});

  const lastSentMs = Math.max(...legs.map(({ attemptedAtMs = 0 }) => attemptedAtMs));
  const isExplained = open.every(({ id }) => closesOf(state).get(id)?.at(-1)?.leg.progress.state === 'rejected');
  if (!isExplained && nowMs < lastSentMs + POSITION_LAG_MS) return state;
  const remaining = open
    .slice(0, MAX_REMAINING)
    .map(({ id, symbol, side, quantity }) => ({ id: reading.value.tickets.get(id) ?? id, symbol, side, quantity }));
  const cached = batch.shortfall ? undefined : listed.shortfall;
  return store({ remaining }, shortfallWith(cached, await stillWorking(job, legs)));
}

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

function addLegs(
  { context, account }: Job,
  { batch }: BatchState,
  { overlooked, tickets }: Survey,
  closes: NewClose[],
): { added: LegEntry[]; plan: PlanEntry[] } {
  const { added = [], closeByMs, cancelByMs, clientOrderId, announces } = batch.liquidation as Liquidation;
  const venue = venueOf(context, account);
  /** The first close may have been refused because of any order in its symbol, so this one waits for them all. */
  const cancelsIn = (symbol: string): number[] =>
    batch.plan.flatMap((entry, index) => (entry.symbol === scopeKey(venue, batch.kind, symbol) ? [index] : []));

  const wanted = [
    ...overlooked.map(({ id }) => ({
      leg: { instruction: { kind: 'cancel', target: { orderId: id } }, sendByMs: cancelByMs } as const,
      place: {},
    })),
    ...closes.map((close) => {
      // Without the position, the close reads it first, and so follows it to its new ticket.
      const position = tickets.has(close.positionId) ? undefined : close.position;
      return {
        leg: { ...closeLeg({ ...close, position }, closeByMs), clientOrderId },
        place: { stage: 0, covers: close.covers, after: close.position && cancelsIn(close.position.symbol) },
      };
    }),
  ].slice(0, MAX_ADDED_LEGS - added.length);
  const idAt = (index: number): string =>
    newId(account.id, batch.keyHash, acceptedAtMs(batch.id), batch.plan.length + index);
  return {
    added: [...added, ...wanted.map(({ leg }, index) => ({ ...leg, id: idAt(index), announces }))],
    plan: [...batch.plan, ...wanted.map(({ place }, index) => ({ ...place, id: idAt(index) }))],
  };
}

/** An order whose cancel failed can open a position again, so the account cannot be called flat while one may work. */
async function stillWorking(job: Job, legs: Operation[]): Promise<string | undefined> {
  let count = 0;
  for (const leg of legs) {
    const { instruction } = leg;
    if (instruction.kind !== 'cancel' || (reasonOf(leg) ?? 'order_filled') === 'order_filled') continue;
    const sighting = count < MAX_CANCELS_CHECKED ? await sightTarget(job, { ...leg, instruction }) : undefined;
    if (sighting?.kind !== 'found' || isResting(sighting.report)) count++;
  }
  return count > 0 ? `Orders that could not be canceled, and may still be working: ${count}.` : undefined;
}
