import { DAY_MS } from '../../../lambdas/platform/timing.ts';
import { UsageError } from '../exit.ts';

/** A time with no zone is not among these, and nor is 01/02/2027: either could be read in two ways. */
const DAY_OR_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d))?$/;

/** `Date` takes 30 February for a day in March. */
const isRealDay = (day: string): boolean => new Date(day).toJSON()?.startsWith(day) ?? false;

const boundOf =
  (flag: string, afterMidnightMs: number) =>
  (text: string): Date => {
    const [, day = '', time, zone] = DAY_OR_TIME.exec(text.trim().toUpperCase()) ?? [];
    const atMs = time ? Date.parse(`${day}T${time}${zone}`) : Date.parse(day) + afterMidnightMs;
    if (atMs >= 0 && isRealDay(day)) return new Date(atMs);
    throw new UsageError(
      `${flag} takes a day such as 2027-01-04, or a time with a zone such as 2027-01-04T14:30:00Z, not "${text}"`,
    );
  };

export const periodStart = boundOf('--from', 0);
/** A day is included, as "from the 1st to the 31st" includes the 31st. */
export const periodEnd = boundOf('--to', DAY_MS);
