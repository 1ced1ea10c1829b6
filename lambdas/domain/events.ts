import { compare } from '../platform/decimal.ts';
import { isSettled, type Operation } from './operation.ts';
import { hasFills, isResting, type Report } from './report.ts';

/** What a webhook may hear of an operation. */
export const EVENT_TYPES = [
  'operation.unknown',
  'operation.settled',
  'order.filled',
  'order.ended',
  'order.leg_filled',
  'order.corrected',
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** What one write makes known. `before` is absent for the write that creates it. */
export function eventsOf(before: Operation | undefined, after: Operation): EventType[] {
  const [was, is] = [before?.report, after.report];
  const happened: Record<EventType, boolean> = {
    'operation.unknown': hasGoneUnknown(before, after),
    'operation.settled': isSettled(after) && !(before && isSettled(before)),
    'order.filled': hasFills(is) && (!hasFills(was) || hasFilledMore(was, is)),
    'order.ended': hasEnded(is) && !hasEnded(was),
    'order.leg_filled': filledLegs(is) > filledLegs(was),
    'order.corrected': before !== undefined && after.breaks !== before.breaks,
  };
  return EVENT_TYPES.filter((type) => happened[type]);
}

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
