import { venueOf } from '../../accounts/connection.ts';
import type { Cancel, Close, Target } from '../../domain/instruction.ts';
import { isOrder, type Operation } from '../../domain/operation.ts';
import type { Reading } from '../../domain/venue.ts';
import { lookUpAtVenue } from '../send/instructions/target.ts';
import { type Job, lookUntilMs } from '../send/job.ts';
import { listOperations } from '../store/list-operations.ts';
import { readOperation } from '../store/operation-store.ts';

/** One page of the account's latest operations, among which is whatever is too new for the venue's lists. */
const LATEST = { limit: 50, onlyOpen: false, where: () => true };

/** The symbols that a cancel or a close acts on. A target that is not there has `undefined`. */
export async function exitSymbols(job: Job, exit: Cancel | Close): Promise<Reading<(string | undefined)[]>> {
  const targets: Target[] =
    exit.kind === 'cancel'
      ? [exit.target]
      : [exit.positionId, exit.byPositionId].flatMap((positionId) => (positionId ? [{ positionId }] : []));
  const readings = await Promise.all(targets.map((target) => targetSymbol(job, target)));
  const value = readings.map((reading) => (reading.kind === 'read' ? reading.value : undefined));
  return readings.find((reading) => reading.kind === 'failed') ?? { kind: 'read', value };
}

/** A ticket never changes its symbol, so our own record or a cached list will do, and the exit need not wait. */
async function targetSymbol(job: Job, target: Target): Promise<Reading<string | undefined>> {
  const { context, account } = job;
  if ('orderId' in target) return { kind: 'read', value: symbolOf(await readOperation(context, target.orderId)) };

  const { items } = await listOperations(context, [account.id], LATEST);
  const own = items
    .filter(isOrder)
    .find(({ report }) =>
      'positionId' in target ? report?.positionId === target.positionId : report?.venueOrderId === target.venueOrderId,
    );
  if (own) return { kind: 'read', value: symbolOf(own) };

  const lookup = await lookUpAtVenue(job, target, context.clock.nowMs(), false);
  if (lookup.kind === 'absent') return { kind: 'read', value: undefined };
  const symbol = lookup.kind === 'found' ? lookup.report.terms?.symbol : await cachedSymbol(job, target);
  if (symbol) return { kind: 'read', value: symbol };
  return lookup.kind === 'failed' ? lookup : { kind: 'failed', message: 'The venue did not give the symbol.' };
}

const symbolOf = (order: Operation | undefined): string | undefined =>
  isOrder(order) ? (order.instruction.venueSymbol ?? order.instruction.terms.symbol) : undefined;

async function cachedSymbol(job: Job, target: Target): Promise<string | undefined> {
  if (!('positionId' in target)) return undefined;
  const open = await venueOf(job.context, job.account).positions(lookUntilMs(job));
  return open.kind === 'read' ? open.value.find(({ id }) => id === target.positionId)?.symbol : undefined;
}
