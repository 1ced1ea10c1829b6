import { venueOf } from '../../../accounts/connection.ts';
import type { Limits } from '../../../accounts/limits.ts';
import { readSymbolRule } from '../../../accounts/symbol-rules.ts';
import { type Commitment, commitmentsOf, stillCounted } from '../../../domain/commitment.ts';
import { aheadOfRecord, type Exposure, exposureOf } from '../../../domain/exposure.ts';
import { heldSymbol, signed } from '../../../domain/fill.ts';
import type { Id } from '../../../domain/id.ts';
import { isOpen, isSettled, type Operation, updatedAtMsOf } from '../../../domain/operation.ts';
import { type Side, symbolKey } from '../../../domain/terms.ts';
import type { Position } from '../../../domain/venue.ts';
import { type Decimal, least, sum } from '../../../platform/decimal.ts';
import { layout } from '../../../platform/layout.ts';
import type { Refusal } from '../../../platform/refusal.ts';
import { collect } from '../../../platform/table.ts';
import {
  CLOCK_SKEW_MS,
  MAX_FUNCTION_TIMEOUT_MS,
  MAX_LIMIT_READING_AGE_MS,
  MINUTE_MS,
  RECOUNT_PAUSES_MS,
  SECOND_MS,
} from '../../../platform/timing.ts';
import { type Job, lookUntilMs } from '../../send/job.ts';
import { refreshAll } from '../../send/lookup.ts';
import { metered } from '../../send/meter.ts';
import { readForLimit, type Snapshot } from '../../send/snapshots.ts';
import { openOperations, operationsOf } from '../../store/list-operations.ts';
import { readOperation } from '../../store/operation-store.ts';
import { type Reservation, readReservations, readTally, type Tally } from './reservations.ts';

/** An account's exposure in each symbol, from the venue's positions and the account's operations. */
export interface Positions {
  /** By the name of the position. A symbol that is absent has no position and no orders. */
  exposures: Map<string, Exposure>;
  /** Those that were asked for, by `tallyName`. */
  tallies: Map<string, Tally>;
  shown: Snapshot<Position[]>;
  operations: Operation[];
}

/** A count that later counts carry forward. Any count will do, so it is stored only now and then. Stored format. */
interface StoredCount {
  version: number;
  atMs: number;
  positions: Record<string, Decimal>;
  /** The operations that must be read again, each with as much of its fill as is in `positions`. */
  filled: Record<Id, Decimal>;
}

const STORE_EVERY_MS = 10 * SECOND_MS;
/** Below DynamoDB's 400 KB. */
const MAX_STORED_OPERATIONS = 5_000;
/** An operation's id or its reservation bears a time this much before it is in the table, at the most. */
const COMMIT_MS = MAX_FUNCTION_TIMEOUT_MS + CLOCK_SKEW_MS;
/** After a longer pause, the open index is cheaper than reading every operation since the last count. */
const MAX_CATCH_UP_MS = 5 * MINUTE_MS;

export const tallyName = (side: Side, symbol: string): string => `${side} ${symbol}`;

/** The name of the position that an order for this symbol builds. */
export const positionNamer = ({ context, account }: Job): ((venueSymbol: string) => string) => {
  const venue = venueOf(context, account);
  return (symbol) => symbolKey(heldSymbol(venue, symbol));
};

/** The symbols that `maxPosition` lists, by the name of the position. If several names lead to one, the least holds. */
export async function listedPositionLimits(job: Job, { maxPosition }: Limits): Promise<Map<string, Decimal>> {
  const listed = Object.entries(typeof maxPosition === 'object' ? maxPosition : {});
  const rules = await Promise.all(listed.map(([symbol]) => readSymbolRule(job.context, job.account, symbol)));
  const [nameOf, limits] = [positionNamer(job), new Map<string, Decimal>()];
  for (const [index, [symbol, limit]] of listed.entries()) {
    const name = nameOf(rules[index]?.symbol ?? symbol);
    limits.set(name, least(limit, limits.get(name)));
  }
  return limits;
}

export async function readPositions(job: Job, tallyNames: string[], reuseMs?: number): Promise<Positions | Refusal> {
  // The venue is read first, so that every order of ours whose fill it shows is among the operations.
  const read = (asking: Job) => venueOf(asking.context, asking.account).positions(lookUntilMs(asking), true);
  const shown = await readForLimit(job, 'positions', read, reuseMs);
  if ('code' in shown) return shown;
  return count(job, shown, tallyNames);
}

/**
 * Counts again if the count may have a fill twice. An order that the venue has acknowledged is looked up, and one that
 * is still being sent is given a moment to record its answer.
 */
export async function recount(job: Job, first: Positions): Promise<Positions> {
  const again = (): Promise<Positions> => count(job, first.shown, [...first.tallies.keys()]);
  const acknowledged = unrecorded(first).filter(isSettled);
  await refreshAll(metered(job, 'read'), acknowledged);
  let positions = acknowledged.length > 0 ? await again() : first;
  for (const pauseMs of RECOUNT_PAUSES_MS) {
    if (!unrecorded(positions).some(({ progress }) => progress.state === 'sending')) break;
    await job.context.clock.sleep(pauseMs);
    positions = await again();
  }
  return positions;
}

/** A close is under way, or the venue's list and the fills on record disagree. So the worst case may be about to fall. */
export function isSettling({ exposures, operations }: Positions, symbol: string): boolean {
  const { shown, expected } = exposures.get(symbol) ?? {};
  return shown !== expected || operations.some((one) => one.instruction.kind === 'close' && isOpen(one));
}

function unrecorded({ exposures, operations }: Positions): Operation[] {
  const ids = new Set([...exposures.values()].flatMap(aheadOfRecord).map(({ id }) => id));
  return operations.filter(({ id }) => ids.has(id));
}

async function count(job: Job, shown: Snapshot<Position[]>, tallyNames: string[]): Promise<Positions> {
  const { context, account } = job;
  // The tallies are read before the operations, so that whatever the operations lack makes a tally grow.
  const [last, ...tallies] = await Promise.all([
    context.table.get<StoredCount>(layout.positionCount(account.id)),
    ...tallyNames.map(async (name) => [name, await readTally(context, account.id, name)] as const),
  ]);
  const atMs = context.clock.nowMs();
  const { operations, uncreated } = await readCounted(job, last);
  const doubtsFromMs = shown.checkedAtMs - account.venue.settleAfterMs - CLOCK_SKEW_MS;
  const commitments = [...commitmentsOf(operations, doubtsFromMs), ...uncreated.map(asQueued)];

  const nameOf = positionNamer(job);
  const held = Map.groupBy(shown.value, ({ symbol }) => nameOf(symbol));
  const committed = Map.groupBy(commitments, ({ symbol }) => nameOf(symbol));
  const exposures = new Map<string, Exposure>();
  for (const name of new Set([...held.keys(), ...committed.keys()])) {
    const evidence = {
      shown: sum((held.get(name) ?? []).map(signed)),
      commitments: committed.get(name) ?? [],
      doubtsFromMs,
    };
    exposures.set(name, exposureOf(evidence, last && { position: last.positions[name] ?? '0', filled: last.filled }));
  }
  const isDue = !last || atMs >= last.atMs + STORE_EVERY_MS || [...exposures.values()].some((one) => one.isCorrected);
  if (isDue) await storeCount(job, last, { atMs, exposures, operations });
  return { exposures, tallies: new Map(tallies), shown, operations };
}

/** An operation that last changed before this is in any reading of the venue that a count from `atMs` on can use. */
const forgottenBeforeMs = ({ account }: Job, atMs: number): number =>
  atMs - MAX_LIMIT_READING_AGE_MS - COMMIT_MS - account.venue.settleAfterMs - CLOCK_SKEW_MS;

/** The operations of the last count, and all that have been accepted or sent since, whichever key asked for them. */
async function readCounted(
  job: Job,
  last: StoredCount | undefined,
): Promise<{ operations: Operation[]; uncreated: Reservation[] }> {
  const { context, account } = job;
  const nowMs = context.clock.nowMs();
  const catchesUp = last !== undefined && nowMs < last.atMs + MAX_CATCH_UP_MS;
  const fromMs = (catchesUp ? last.atMs : nowMs) - COMMIT_MS;
  // An order that was counted against a position was sent within moments of a stored count.
  const around = last && { fromMs: last.atMs - COMMIT_MS, toMs: last.atMs + STORE_EVERY_MS + 2 * COMMIT_MS };
  const [accepted, open, recent, earlier] = await Promise.all([
    collect(operationsOf(context, account.id, { fromMs })),
    catchesUp ? [] : openOperations(context, account.id),
    readReservations(context, account.id, { fromMs }),
    around && !catchesUp ? readReservations(context, account.id, around) : [],
  ]);
  const byId = new Map([...open, ...accepted].map((operation) => [operation.id, operation]));
  const named = new Set([...Object.keys(last?.filled ?? {}), ...[...recent, ...earlier].map(({ id }) => id)]);
  const others = await Promise.all([...named].filter((id) => !byId.has(id)).map((id) => readOperation(context, id)));
  for (const operation of others) if (operation) byId.set(operation.id, operation);

  // The fill of an operation that the last count let go is in that count.
  const forgottenMs = last ? forgottenBeforeMs(job, last.atMs) : 0;
  const isNews = (one: Operation): boolean => last?.filled[one.id] !== undefined || updatedAtMsOf(one) >= forgottenMs;
  return {
    operations: [...byId.values()].filter((operation) => isNews(operation) || isOpen(operation)),
    uncreated: recent.filter(({ id }) => !byId.has(id)),
  };
}

const asQueued = ({ quantity, ...order }: Reservation): Commitment => ({
  ...order,
  filled: '0',
  open: '0',
  queued: quantity,
  changedAtMs: 0,
});

/** If another count has been stored meanwhile, that one stays. */
async function storeCount(
  job: Job,
  last: StoredCount | undefined,
  { atMs, exposures, operations }: { atMs: number; exposures: Map<string, Exposure>; operations: Operation[] },
): Promise<void> {
  const kept = stillCounted(operations, forgottenBeforeMs(job, atMs));
  if (kept.length > MAX_STORED_OPERATIONS) return;
  const commitments = [...exposures.values()].flatMap((exposure) => exposure.commitments);
  const filled = new Map(commitments.map((commitment) => [commitment.id, commitment.filled]));
  const item: StoredCount = {
    version: (last?.version ?? 0) + 1,
    atMs,
    positions: Object.fromEntries([...exposures].map(([name, { expected }]) => [name, expected])),
    filled: Object.fromEntries(kept.map(({ id }) => [id, filled.get(id) ?? '0'])),
  };
  const key = layout.positionCount(job.account.id);
  await job.context.table.write({ action: 'put', key, item, if: last ? { version: last.version } : 'absent' });
}
