import { newerReport } from './newer-report.ts';
import { closedNothing, isSettled, type Operation, statusOf } from './operation.ts';
import { isResting, isWorking, type Report } from './report.ts';
import { ticketMismatch } from './resolution.ts';
import type { Change, OperationEvent } from './transition.ts';

/** The part of the state machine that takes in what the venue shows of an order, or fails to show. */

type Lookup = OperationEvent & { type: 'looked_up' };

export function afterReport(operation: Operation, fresh: Report, lookup: Lookup): Change {
  if (hasUncheckedTicket(operation) && ticketMismatch(operation, fresh))
    return { report: { ...(operation.report as Report), venueOrderId: undefined } };

  const overtaken = lookup.basis.version !== operation.version;
  // The venue's own record takes the place of a person's word, whatever that was.
  const overrules = operation.reportedByHand && fresh.venueStatus !== undefined && !overtaken;
  const report = newerReport(overrules ? undefined : operation.report, fresh, overtaken);
  const shown = fresh.positionMissing ? afterUnseen(operation, lookup) : operation.missing && { missing: undefined };
  if (report === operation.report) return shown;

  const change = { ...shown, report, ...(overrules && { reportedByHand: undefined }) };
  if (report.status === 'rejected') {
    const verdict = { message: 'The venue lists this order as not carried out.' };
    return { ...change, progress: { state: 'rejected', reason: 'venue_refused' }, verdict };
  }
  if (closedNothing({ ...operation, report })) {
    const verdict = { message: `The closing order was ${report.status} before any of it filled.` };
    return { ...change, progress: { state: 'applied' }, verdict };
  }
  const verdict =
    operation.progress.state === 'applied' ? operation.verdict : { message: 'Found at the venue by its ref.' };
  return { ...change, progress: { state: 'applied' }, verdict };
}

/** A person gave the ticket, and the venue has not yet shown whose it is. */
export const hasUncheckedTicket = ({ resolvedBy, report }: Operation): boolean =>
  resolvedBy !== undefined && report?.venueOrderId !== undefined && report.venueStatus === undefined;

/** The venue answered, and did not show an order that is working by our record. */
export function afterUnseen(operation: Operation, { basis, startedAtMs, settleAfterMs }: Lookup): Change {
  const { report, missing } = operation;
  if (!isWorking(report) || !isSettled(basis) || missing?.confirmed) return undefined;
  if (!missing) return { missing: { sinceMs: startedAtMs } };
  return startedAtMs < missing.sinceMs + settleAfterMs ? undefined : { missing: { ...missing, confirmed: true } };
}

/** Learning what was not known is no contradiction. A second order under one ref always is. */
export function contradicts(before: Operation, after: Operation): boolean {
  const { progress, report } = before;
  if ((after.report?.duplicates?.length ?? 0) > (report?.duplicates?.length ?? 0)) return true;
  const final =
    progress.state === 'rejected' || progress.state === 'no_change' || (report !== undefined && !isResting(report));
  const differs = (fact: 'filledQuantity' | 'averagePrice'): boolean =>
    report?.[fact] !== undefined && after.report?.[fact] !== undefined && report[fact] !== after.report[fact];
  return final && (statusOf(before) !== statusOf(after) || differs('filledQuantity') || differs('averagePrice'));
}
