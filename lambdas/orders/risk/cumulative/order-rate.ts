import type { Context } from '../../../domain/context.ts';
import { stepsOf } from '../../../domain/history.ts';
import type { Id } from '../../../domain/id.ts';
import { attemptsOf, isOrder, type Operation } from '../../../domain/operation.ts';
import { CLOCK_SKEW_MS, MAX_FUNCTION_TIMEOUT_MS, MINUTE_MS } from '../../../platform/timing.ts';
import { readOperation } from '../../store/operation-store.ts';
import { readReservations, readTally, type Tally } from './reservations.ts';

/** One order's place within `maxOrdersPerMinute`. */
export interface Slot {
  id: Id;
  isQueued: boolean;
  /** At the earliest. */
  freeAtMs: number;
}

export interface OrderRate {
  tally: Tally;
  /** The first to come free is first. */
  slots: Slot[];
}

/** A slot is held for a minute by any instance's clock. */
export const SLOT_MS = MINUTE_MS + CLOCK_SKEW_MS;
/** An order that the venue has not answered is taken to arrive this long after its attempt, at the latest. */
const ARRIVAL_MS = 2 * MAX_FUNCTION_TIMEOUT_MS;
/** Each attempt is stored along with a reservation. */
const LOOK_BACK_MS = ARRIVAL_MS + SLOT_MS;

export async function readOrderRate(context: Context, holderId: string): Promise<OrderRate> {
  const tally = await readTally(context, holderId, 'orders');
  const reservations = await readReservations(context, holderId, { fromMs: context.clock.nowMs() - LOOK_BACK_MS });
  const ids = [...new Set(reservations.map(({ id }) => id))];
  const operations = await Promise.all(ids.map((id) => readOperation(context, id)));
  const nowMs = context.clock.nowMs();
  const slots = ids.flatMap((id, index) => slotOf(id, operations[index], nowMs) ?? []);
  return {
    tally,
    slots: slots.filter(({ freeAtMs }) => freeAtMs > nowMs).sort((left, right) => left.freeAtMs - right.freeAtMs),
  };
}

/** The minute runs from the last moment at which the order can have reached the venue, so that the limit holds there. */
function slotOf(id: Id, operation: Operation | undefined, nowMs: number): Slot | undefined {
  if (operation && !isOrder(operation)) return undefined;
  if (!operation || operation.progress.state === 'queued') return { id, isQueued: true, freeAtMs: nowMs + SLOT_MS };
  if (attemptsOf(operation) === 0) return undefined;
  const { attemptedAtMs = 0 } = operation;
  const steps = stepsOf(operation);
  const sinceSent = steps.slice(steps.findLastIndex(({ type }) => type === 'sent'));
  const { atMs: answeredAtMs = nowMs } = sinceSent.find(({ outcome }) => outcome !== 'unknown') ?? {};
  return { id, isQueued: false, freeAtMs: Math.min(answeredAtMs, attemptedAtMs + ARRIVAL_MS) + SLOT_MS };
}
