import type { Decimal } from '../platform/decimal.ts';
import { carriesRef, isOrder, type Operation } from './operation.ts';
import { isWorking, type Report } from './report.ts';
import { isSameSymbol } from './terms.ts';
import type { Change } from './transition.ts';

/** The part of the state machine by which a person settles what the venue's API could not prove. */

export const RESOLVED_STATUSES = ['filled', 'canceled', 'acknowledged'] as const;

/** What a person has established by other means. */
export interface Resolution {
  outcome: 'applied' | 'rejected';
  evidence: string;
  /** By which the order is followed from now on, if the venue has lost its ref. */
  venueOrderId?: string;
  /** How an order or a close stands. Its fills are otherwise still the venue's to report. */
  status?: (typeof RESOLVED_STATUSES)[number];
  /** How much of it filled, and at what average price. */
  quantity?: Decimal;
  price?: Decimal;
}

/** It is working by our record, and the venue has stopped showing it. */
export const isMissing = ({ missing, report }: Operation): boolean => missing?.confirmed === true && isWorking(report);

/** A person may end an order that the last lookup did not show, with no wait for a second. */
export const isResolvable = ({ progress, missing, report }: Operation): boolean =>
  progress.state === 'unknown' || (missing !== undefined && isWorking(report));

export function afterResolution(operation: Operation, resolution: Resolution & { by: string }, nowMs: number): Change {
  const { progress } = operation;
  const { outcome, evidence, status = 'acknowledged', by: resolvedBy } = resolution;
  if (!isResolvable(operation)) return undefined;
  const resolved = { verdict: { message: `Resolved by ${resolvedBy}: ${evidence}` }, resolvedBy };
  // While the request may still arrive, nobody can know that it did not trade.
  const mayArrive = progress.state === 'unknown' && nowMs < progress.attempt.quietUntilMs;
  if (mayArrive && (outcome === 'rejected' || status === 'canceled')) return undefined;
  if (outcome === 'rejected')
    return progress.state === 'unknown'
      ? { ...resolved, progress: { state: 'rejected', reason: 'resolved' } }
      : undefined;
  if (!carriesRef(operation)) return { ...resolved, progress: { state: 'applied' } };
  return {
    ...resolved,
    progress: { state: 'applied' },
    report: reportOf(operation.report, { ...resolution, status }),
    reportedByHand: status !== 'acknowledged' || undefined,
    missing: undefined,
  };
}

function reportOf(known: Report | undefined, resolution: Resolution & Required<Pick<Resolution, 'status'>>): Report {
  const { status, quantity, price, venueOrderId = known?.venueOrderId } = resolution;
  const { venueStatus: _venueStatus, changing: _changing, ...lasting } = known ?? { status };
  if (status === 'acknowledged') return { ...lasting, venueOrderId };
  return {
    ...lasting,
    status,
    venueOrderId,
    filledQuantity: quantity ?? known?.filledQuantity ?? '0',
    averagePrice: price ?? known?.averagePrice,
    legs: known?.legs?.map((leg) => (leg.status === 'filled' ? leg : { ...leg, status: 'canceled' })),
  };
}

/** How the venue's record of a ticket differs from this operation, if it is plainly not this operation's. */
export function ticketMismatch(operation: Operation, { terms = {} }: Report): string | undefined {
  if (!isOrder(operation)) return undefined;
  const { terms: asked, venueSymbol = asked.symbol } = operation.instruction;
  if (terms.symbol && !isSameSymbol(terms.symbol, venueSymbol)) return `its symbol is ${terms.symbol}`;
  // Prices are left out: a broker rounds them, and the order may have been amended.
  const field = (['side', 'quantity'] as const).find(
    (name) => terms[name] && asked[name] && terms[name] !== asked[name],
  );
  if (field) return `its ${field} is ${terms[field]}`;
  const triggered = asked.type === 'stop_limit' && terms.type === 'limit';
  return terms.type && terms.type !== asked.type && !triggered ? `it is a ${terms.type} order` : undefined;
}
