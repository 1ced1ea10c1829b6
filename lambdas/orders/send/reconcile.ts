import { carriesRef, isWatched, type Operation } from '../../domain/operation.ts';
import { hasFills, isWorking } from '../../domain/report.ts';
import { WATCH_MS } from '../../platform/timing.ts';
import { applyEvents } from '../store/operation-store.ts';
import { handlerOf } from './instructions/index.ts';
import type { Job } from './job.ts';
import { applyReport } from './reports.ts';

/** The venue may know something that we do not. */
const isUncertain = ({ progress, report }: Operation): boolean => progress.state === 'unknown' || isWorking(report);

/** A finished order whose fills we have not been told, or that is young enough for the venue to correct. */
function mayHaveChanged(operation: Operation, nowMs: number): boolean {
  const { report, closedAtMs = 0 } = operation;
  if (!carriesRef(operation) || !report) return isWatched(operation, nowMs);
  return nowMs < closedAtMs + WATCH_MS || (hasFills(report) && !report.executions);
}

/**
 * Brings an operation up to date, and sends nothing: passed deadlines take effect, and the venue is asked if there is
 * anything to ask. A `thorough` caller asks about a finished order too.
 */
export async function reconcile(job: Job, known: Operation, { thorough = false } = {}): Promise<Operation> {
  const { context } = job;
  const operation = await applyEvents(context, known, { type: 'tick' });
  // A deleted account's history outlives its secrets.
  if (!job.account.sealedSecrets) return operation;
  if (!isUncertain(operation) && !(thorough && mayHaveChanged(operation, context.clock.nowMs()))) return operation;
  const askedAtMs = context.clock.nowMs();
  return applyReport(job, operation, { finding: await handlerOf(operation).observe(job, operation), askedAtMs });
}
