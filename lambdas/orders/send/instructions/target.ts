import { venueOf } from '../../../accounts/connection.ts';
import { acceptedAtMs } from '../../../domain/id.ts';
import type { Amend, Cancel, Instruction, Target } from '../../../domain/instruction.ts';
import type { Operation } from '../../../domain/operation.ts';
import type { Report } from '../../../domain/report.ts';
import { type LookupResult, mapReading, type Position, type Reading } from '../../../domain/venue.ts';
import { collect } from '../../../platform/table.ts';
import { RESEND_WITHIN_MS } from '../../../platform/timing.ts';
import { operationsOf } from '../../store/list-operations.ts';
import { applyEvents, requireOperation } from '../../store/operation-store.ts';
import { type Job, lookUntilMs } from '../job.ts';
import { lookUpOne, refreshOne } from '../lookup.ts';

const MAX_RECENT = 500;

/** Looks at what a cancel or an amendment acts on. If that is an order of ours, it is brought up to date too. */
export async function lookUpTarget(
  job: Job,
  { id, instruction }: Operation<Instruction & (Cancel | Amend)>,
): Promise<LookupResult> {
  const { target } = instruction;
  const withLegs = instruction.kind === 'amend';
  if ('orderId' in target) {
    return (await refreshOne(job, await requireOperation(job.context, target.orderId), { withLegs, fresh: true }))
      .lookup;
  }
  return lookUpAtVenue(job, target, acceptedAtMs(id), withLegs);
}

export async function lookUpAtVenue(
  job: Job,
  target: Exclude<Target, { orderId: string }>,
  sinceMs: number,
  withLegs = true,
): Promise<LookupResult> {
  if ('venueOrderId' in target) return lookUpOne(job, { ...target, sinceMs, withLegs, fresh: true });
  return lookUpPosition(job, target.positionId);
}

/** Reads past any cache. The position's id may differ from the one that was asked for. */
export async function readPosition(job: Job, positionId: string): Promise<Reading<Position | undefined>> {
  const untilMs = lookUntilMs(job);
  const venue = venueOf(job.context, job.account);
  if (venue.position) return venue.position(positionId, untilMs);
  return mapReading(await venue.positions(untilMs, true), (open) => open.find(({ id }) => id === positionId));
}

export async function lookUpPosition(job: Job, positionId: string): Promise<LookupResult> {
  const position = await readPosition(job, positionId);
  if (position.kind === 'failed') return position;
  return position.value ? { kind: 'found', report: asFilledOrder(position.value) } : { kind: 'absent' };
}

const asFilledOrder = ({ id, symbol, side, quantity, stopLoss = '0', takeProfit = '0' }: Position): Report => ({
  status: 'filled',
  positionId: id,
  positionOpen: true,
  terms: { symbol, side, quantity, stopLoss, takeProfit },
});

/** The order with its deadlines applied. If it is unknown, its own workflow is asking the venue. */
export const currentOrder = async ({ context }: Job, id: string): Promise<Operation> =>
  applyEvents(context, await requireOperation(context, id), { type: 'tick' });

/** The order of ours that got one of these tickets so recently that the venue may not show it yet. */
export async function justPlaced({ context, account }: Job, tickets: string[]): Promise<Operation | undefined> {
  const sinceMs = context.clock.nowMs() - account.venue.settleAfterMs;
  const recent = await collect(operationsOf(context, account.id, { fromMs: sinceMs - RESEND_WITHIN_MS }), MAX_RECENT);
  return recent.find(
    ({ instruction, attemptedAtMs = 0, report }) =>
      instruction.kind === 'place' &&
      attemptedAtMs > sinceMs &&
      tickets.some((ticket) => ticket === report?.venueOrderId || ticket === report?.positionId),
  );
}
