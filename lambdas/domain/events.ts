import { compare } from '../platform/decimal.ts';
import { isSettled, type Operation } from './operation.ts';
import { hasFills, isResting, type Report } from './report.ts';

export const OPERATION_EVENTS = [
  'operation.unknown',
  'operation.settled',
  'order.filled',
  'order.ended',
  'order.leg_filled',
  'order.corrected',
] as const;
export const FILL_EVENTS = ['execution.recorded', 'execution.corrected', 'position.closed'] as const;
export const ALERT_REFUSED = 'alert.refused';

/** What the feed and webhooks tell. */
export const EVENT_TYPES = [...OPERATION_EVENTS, ...FILL_EVENTS, ALERT_REFUSED] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** What one write makes known. `before` is absent for the write that creates it. */
export function eventsOf(before: Operation | undefined, after: Operation): EventType[] {
  const [was, is] = [before?.report, after.report];
  const happened: Record<(typeof OPERATION_EVENTS)[number], boolean> = {
    'operation.unknown': hasGoneUnknown(before, after),
    'operation.settled': isSettled(after) && !(before && isSettled(before)),
    'order.filled':
      after.unpricedSinceMs === undefined &&
      (hasNewFill(was, is) || (hasFills(is) && before?.unpricedSinceMs !== undefined)),
    'order.ended': hasEnded(is) && !hasEnded(was),
    'order.leg_filled': filledLegs(is) > filledLegs(was),
    'order.corrected': before !== undefined && after.breaks !== before.breaks,
  };
  return OPERATION_EVENTS.filter((type) => happened[type]);
}

/** MetaTrader's reply has no price, and a bot that hears of a fill should not have to ask for it. */
export function unpricedSinceMs(before: Operation, after: Operation, nowMs: number): number | undefined {
  const { report } = after;
  if (!hasFills(report) || report?.averagePrice !== undefined) return undefined;
  return after.unpricedSinceMs ?? (hasNewFill(before.report, report) ? nowMs : undefined);
}

const hasNewFill = (was: Report | undefined, is: Report | undefined): boolean =>
  hasFills(is) && (!hasFills(was) || hasFilledMore(was, is));

/** A cancel that is being repeated has been unknown since its first attempt. */
export const hasGoneUnknown = (before: Operation | undefined, { progress }: Operation): boolean =>
  progress.state === 'unknown' && !progress.attempt.repeat && before?.progress.state !== 'unknown';

/** Learning the size of a fill that was already told is no new fill. */
const hasFilledMore = (was: Report | undefined, is: Report | undefined): boolean =>
  was?.filledQuantity === undefined
    ? isResting(was) && is?.status === 'filled'
    : compare(is?.filledQuantity ?? '0', was.filledQuantity) > 0;

const hasEnded = (report: Report | undefined): boolean => report?.status === 'canceled' || report?.status === 'expired';

const filledLegs = (report: Report | undefined): number =>
  report?.legs?.filter(({ status }) => status === 'filled').length ?? 0;
