import { pauseOf } from '../../accounts/breaker.ts';
import { type Priority, reserve } from '../../accounts/budget.ts';
import { pauseMsIn } from '../../accounts/connection.ts';
import type { HttpResult, Transport } from '../../platform/http-exchange.ts';
import { SECOND_MS } from '../../platform/timing.ts';
import type { Job } from './job.ts';

/** One piece of work gives up on an address after this many failed reads in a row, or on the first if it is down. */
const MAX_FAILED_READS = 4;

const NO_ROOM = "the account's rate limit has no room for it";

export interface MeteredJob extends Job {
  /** Set once a read has been held back for the venue's rate limit: when there may be room again. */
  meter: { roomAtMs?: number };
}

/** The same job, with each read taken from the account's budget. The first `prepaid` reads have been provided for. */
export function metered(job: Job, priority: Priority, prepaid = 0): MeteredJob {
  const { context, account } = job;
  const meter: MeteredJob['meter'] = {};
  const failures = new Map<string, number>();
  const maxFailures = account.connection?.isDown ? 1 : MAX_FAILED_READS;
  let [reads, reserved] = [0, 0];

  async function objection(origin: string): Promise<string | undefined> {
    if ((failures.get(origin) ?? 0) >= maxFailures) return 'the venue is not answering';
    if (priority !== 'exit') meter.roomAtMs ??= pauseOf(account, context.clock.nowMs())?.untilMs;
    if (meter.roomAtMs !== undefined) return NO_ROOM;
    if (reads++ < prepaid) return undefined;
    // Half a lookup is of no use, so one that has begun goes on with a higher priority.
    const [first, later] = priority === 'exit' ? (['exitLookup', 'exit'] as const) : ([priority, 'begun'] as const);
    const wanted = { priority: reserved++ === 0 ? first : later, requests: 1, areReads: true };
    const { requests, moreAtMs } = await reserve(context, account, wanted);
    if (requests === 0) meter.roomAtMs = moreAtMs;
    return requests === 0 ? NO_ROOM : undefined;
  }

  const transport: Transport = async (request) => {
    const [{ origin }, isRead] = [new URL(request.url), request.method === 'GET'];
    const untilMs = context.clock.nowMs() + request.timeoutMs;
    const cause = isRead ? await objection(origin) : undefined;
    if (cause) return { kind: 'unsent', cause };
    // Reserving a read takes time. A read with none left would spend the venue's limit, and look like its failure.
    const timeoutMs = isRead ? untilMs - context.clock.nowMs() : request.timeoutMs;
    if (timeoutMs <= 0) return { kind: 'unsent', cause: 'no time was left' };
    const answer = await context.transport({ ...request, timeoutMs });
    failures.set(origin, isAnswer(answer) ? 0 : (failures.get(origin) ?? 0) + Number(isRead));
    if (isRead && priority !== 'exit' && answer.kind === 'answered' && answer.status === 429)
      meter.roomAtMs = context.clock.nowMs() + (pauseMsIn(context, account, answer) ?? SECOND_MS);
    return answer;
  };
  return { ...job, context: { ...context, transport }, meter };
}

const isAnswer = (result: HttpResult): boolean =>
  result.kind === 'answered' && result.status < 500 && result.status !== 429;
