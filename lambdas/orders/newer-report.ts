import { isDeepStrictEqual } from 'node:util';
import { compare } from '../core/decimal.ts';
import type { Report } from '../venues/venue.ts';
import { isWorking } from './order.ts';

/**
 * A lookup can be slow, and a venue's history can lag. Neither may take back what is already known.
 * Returns `known` itself when there is nothing to learn.
 */
export function newerReport(known: Report | undefined, fresh: Report): Report {
  if (!known) return fresh;
  const gain = compare(fresh.filledQuantity ?? '0', known.filledQuantity ?? '0');
  // Only the venue's own record of the order may correct what was merely read from its reply, or end an order short.
  const onlyFromReply = !known.venueStatus && !known.executions;
  const authoritative = fresh.venueStatus !== undefined && (onlyFromReply || !isWorking(fresh.status));
  const reopens = isWorking(fresh.status) && !isWorking(known.status);
  const forgetsFill = fresh.status === 'acknowledged' && known.status !== 'acknowledged';
  if (forgetsFill || (!authoritative && (gain < 0 || reopens))) return known;

  const kept = gain === 0 ? known : { venueOrderId: known.venueOrderId, positionId: known.positionId };
  const report = withoutAbsent({ ...kept, ...withoutAbsent(fresh) });
  if (gain === 0 && (fresh.executions?.length ?? 0) < (known.executions?.length ?? 0)) {
    report.executions = known.executions;
  }
  return isDeepStrictEqual(report, withoutAbsent(known)) ? known : report;
}

const withoutAbsent = (report: Report): Report => JSON.parse(JSON.stringify(report));
