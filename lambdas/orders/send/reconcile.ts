import { carriesRef, isWatched, type Operation } from '../../domain/operation.ts';
import { hasFills, isWorking } from '../../domain/report.ts';
import { layout, TTL_ATTRIBUTE } from '../../platform/layout.ts';
import { MINUTE_MS, SECOND_MS, WATCH_MS } from '../../platform/timing.ts';
import { applyEvents, noteChecked } from '../store/operation-store.ts';
import { handlerOf } from './instructions/index.ts';
import type { Job } from './job.ts';
import { metered } from './meter.ts';
import { applyReport } from './reports.ts';

/** The venue may know something that we do not. */
const isUncertain = ({ progress, report }: Operation): boolean => progress.state === 'unknown' || isWorking(report);

/** A finished order whose fills we have not been told, or that is young enough for the venue to correct. */
function mayHaveChanged(operation: Operation, nowMs: number): boolean {
  const { report, closedAtMs = 0 } = operation;
  if (!carriesRef(operation) || !report) return isWatched(operation, nowMs);
  return nowMs < closedAtMs + WATCH_MS || (hasFills(report) && !report.executions);
}

/** Brings an operation up to date, and sends nothing: passed deadlines take effect, and the venue is asked if it may know more. */
export async function reconcile(job: Job, known: Operation): Promise<Operation> {
  const operation = await applyEvents(job.context, known, { type: 'tick' });
  // A deleted account's history outlives its secrets.
  return job.account.sealedSecrets && isUncertain(operation) ? (await ask(job, operation)).operation : operation;
}

/** The same for a replay or a read, while the budget has room. A `thorough` caller asks about a finished order too. */
export async function reconcileForCaller(job: Job, known: Operation, { thorough = false } = {}): Promise<Operation> {
  const { context, account } = job;
  const ticked = await applyEvents(context, known, { type: 'tick' });
  const askedAtMs = context.clock.nowMs();
  const isWanted = async (): Promise<boolean> =>
    isUncertain(ticked) || (thorough && mayHaveChanged(ticked, askedAtMs) && (await takeTurn(job, ticked)));
  if (!account.sealedSecrets || !(await isWanted())) return ticked;
  const { operation, isFound } = await ask(metered(job, 'read'), ticked);
  return isFound && thorough && operation.checkedAtMs !== askedAtMs && operation.version === ticked.version
    ? noteChecked(context, operation, askedAtMs)
    : operation;
}

async function ask(job: Job, known: Operation): Promise<{ operation: Operation; isFound: boolean }> {
  const askedAtMs = job.context.clock.nowMs();
  const finding = await handlerOf(known).observe(job, known);
  return { operation: await applyReport(job, known, { finding, askedAtMs }), isFound: finding.kind === 'found' };
}

/** However many callers poll a finished order, the venue is asked once a minute, or once a second while it lacks a price. */
async function takeTurn(
  { context, account }: Job,
  { id, version, report, checkedAtMs = 0 }: Operation,
): Promise<boolean> {
  const nowMs = context.clock.nowMs();
  const isWhole = !hasFills(report) || report?.executions !== undefined;
  if (isWhole && report?.venueStatus && nowMs < checkedAtMs + MINUTE_MS) return false;
  const turn = Math.floor(nowMs / (isWhole ? MINUTE_MS : SECOND_MS));
  const key = layout.refreshClaim(account.id, `${id} ${version} ${turn}`);
  const item = { [TTL_ATTRIBUTE]: Math.ceil((nowMs + MINUTE_MS) / SECOND_MS) };
  return (await context.table.write({ action: 'put', key, item, if: 'absent' })).written;
}
