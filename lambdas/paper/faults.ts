import * as z from 'zod/mini';
import { flag, integer, object, optional, positiveDecimal, tagged, text } from '../api/schema.ts';
import { HOUR_MS, MAX_VENUE_TIMEOUT_MS, SECOND_MS } from '../platform/timing.ts';
import type { Book } from './book.ts';

/** Longer than any account waits, and shorter than the function lives. */
const MAX_HANG_MS = MAX_VENUE_TIMEOUT_MS + 5 * SECOND_MS;
export const MAX_FAULTS = 100;

const times = optional(integer(1, 1_000_000));
const execute = optional(flag);

export const FaultBody = tagged('kind', [
  object({ kind: z.literal('drop_request'), times }),
  object({ kind: z.literal('drop_reply'), times }),
  object({ kind: z.literal('hang'), ms: integer(1, MAX_HANG_MS), execute, times }),
  object({ kind: z.literal('show_late'), ms: integer(1, 24 * HOUR_MS), times }),
  object({ kind: z.literal('partial_fill'), volume: positiveDecimal, times }),
  object({
    kind: z.literal('return_code'),
    numericCode: integer(-99_999, 99_999),
    stringCode: optional(text(100)),
    execute,
    times,
  }),
  object({ kind: z.literal('return_status'), status: integer(400, 599), execute, times }),
  object({ kind: z.literal('fail_lookups'), times }),
]);

/** `times` counts down. Without it, `fail_lookups` lasts until it is cleared and any other fault strikes once. */
export type Fault = z.infer<typeof FaultBody>;

/** At most one fault of each kind strikes a request. */
export type Struck = { [Kind in Fault['kind']]?: Extract<Fault, { kind: Kind }> };

interface Armed {
  version: number;
  faults: Fault[];
}

const MAX_RACES = 100;

export const armedFaults = async (book: Book): Promise<Fault[]> =>
  (await book.table.get<Armed>(book.key('FAULTS')))?.faults ?? [];

/** Returns the list as it was before the change. */
export async function changeFaults(book: Book, change: (faults: Fault[]) => Fault[]): Promise<Fault[]> {
  const key = book.key('FAULTS');
  let armed = await book.table.get<Armed>(key);
  for (let races = 0; races < MAX_RACES; races++) {
    const { version = 0, faults = [] } = armed ?? {};
    const item = { version: version + 1, faults: change(faults) };
    if (JSON.stringify(item.faults) === JSON.stringify(faults)) return faults;
    const result = await book.table.write<Armed>({ action: 'put', key, item, if: armed ? { version } : 'absent' });
    if (result.written) return faults;
    armed = result.current;
  }
  throw new Error('The list of faults kept changing');
}

/** Uses up one strike of the first fault of each kind that applies to this sort of request. */
export async function strike(book: Book, request: 'trade' | 'lookup'): Promise<Struck> {
  const due = (faults: Fault[]): Fault[] =>
    faults.filter(
      (fault, index) =>
        (fault.kind === 'fail_lookups') === (request === 'lookup') &&
        faults.findIndex(({ kind }) => kind === fault.kind) === index,
    );
  const before = await changeFaults(book, (faults) => {
    const striking = due(faults);
    return faults.flatMap((fault) => (striking.includes(fault) ? afterStrike(fault) : [fault]));
  });
  return Object.fromEntries(due(before).map((fault) => [fault.kind, fault]));
}

function afterStrike(fault: Fault): Fault[] {
  if (fault.times === undefined) return fault.kind === 'fail_lookups' ? [fault] : [];
  return fault.times > 1 ? [{ ...fault, times: fault.times - 1 }] : [];
}
