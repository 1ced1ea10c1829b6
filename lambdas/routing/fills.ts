import { venueOf } from '../accounts/connection.ts';
import { DAY_MS } from '../core/timing.ts';
import type { AccountExecution, Reading } from '../venues/venue.ts';
import { type Job, lookUntilMs } from './job.ts';

const PAGE_SIZE = 1_000;
const MAX_PAGES = 50;

/** Every fill on the account from `fromMs` on, oldest first. */
export async function readFills(job: Job, fromMs: number): Promise<Reading<AccountExecution[]>> {
  const venue = venueOf(job.context, job.account);
  // A broker's clock may be ahead of ours.
  const range = { fromMs, toMs: job.context.clock.nowMs() + DAY_MS, limit: PAGE_SIZE };
  const untilMs = lookUntilMs(job);
  const fills: AccountExecution[] = [];
  for (let page = 0, after: string | undefined; page < MAX_PAGES; page++) {
    const reading = await venue.executions({ ...range, after }, untilMs);
    if (reading.kind === 'failed') return reading;
    fills.push(...reading.value.items);
    after = reading.value.next;
    if (after === undefined) return { kind: 'read', value: fills };
  }
  return { kind: 'failed', message: `There are more than ${MAX_PAGES} pages of fills.` };
}
