import { MINUTE_MS, SECOND_MS } from '../platform/timing.ts';

/**
 * The breaker. After a few unclear sends in a row an account is down, and its new orders wait. When a probe gets an
 * answer it is up again, but on trial: new orders go one at a time until one of them gets a clear answer.
 */

/** Stored format. An account that has never had trouble has none. */
export interface Connection {
  isDown?: boolean;
  /** When it last went down or came up. */
  sinceMs?: number;
  lastError?: string;
  /** Sends in a row that had no clear answer, and when the last of them ended. */
  failures?: number;
  failedAtMs?: number;
  /** When the next probe may go, or on trial the next order. */
  nextTryAtMs?: number;
  /** The venue has answered 429, and named a time. */
  pause?: { sinceMs: number; untilMs: number };
}

const MAX_FAILURES = 3;
/** Failures that are further apart than this are not in a row. A trial lapses after as long. */
const FORGET_MS = 2 * MINUTE_MS;
/** Before the first probe, and after each failed trial. A venue may answer reads while its trades hang. */
const DOWN_FOR_MS = [2, 30, 60, 90].map((seconds) => seconds * SECOND_MS);

const isRecent = ({ failedAtMs = 0, sinceMs = 0 }: Connection, nowMs: number): boolean =>
  nowMs < Math.max(failedAtMs, sinceMs) + FORGET_MS;

export const isOnTrial = (connection: Connection, nowMs: number): boolean =>
  !connection.isDown && (connection.failures ?? 0) >= MAX_FAILURES && isRecent(connection, nowMs);

export const pausedUntilMs = ({ pause }: Connection, nowMs: number): number | undefined =>
  pause && nowMs < pause.untilMs ? pause.untilMs : undefined;

/** False for an account whose order may go without a further look at the breaker. */
export const hasTrouble = ({ connection = {} }: { connection?: Connection }, nowMs: number): boolean =>
  Boolean(connection.isDown || isOnTrial(connection, nowMs) || pausedUntilMs(connection, nowMs));

/** Each of these returns undefined if nothing changes, so that nothing is written. */

export function afterFailure(
  connection: Connection,
  { sentAtMs, message }: { sentAtMs: number; message: string },
  nowMs: number,
): Connection | undefined {
  // A send that was already on its way says nothing of the trial.
  if (connection.isDown || sentAtMs < (connection.sinceMs ?? 0)) return undefined;
  const failures = (isRecent(connection, nowMs) ? (connection.failures ?? 0) : 0) + 1;
  const failed = { ...connection, failures, failedAtMs: nowMs, lastError: message };
  if (failures < MAX_FAILURES) return failed;
  const downForMs = DOWN_FOR_MS[Math.min(failures - MAX_FAILURES, DOWN_FOR_MS.length - 1)] ?? 0;
  return { ...failed, isDown: true, sinceMs: nowMs, nextTryAtMs: nowMs + downForMs };
}

export function afterAnswer(connection: Connection, nowMs: number): Connection | undefined {
  const { isDown, failures, sinceMs, lastError, pause } = connection;
  return failures ? { sinceMs: isDown ? nowMs : sinceMs, lastError, pause } : undefined;
}

/** A venue that fails its probe is wholly down, so when it does answer, its trades are likely to work too. */
export function afterProbe(connection: Connection, failure: string | undefined, nowMs: number): Connection | undefined {
  if (!connection.isDown) return undefined;
  if (failure === undefined) return { ...connection, isDown: undefined, sinceMs: nowMs, nextTryAtMs: undefined };
  const isKnown = connection.failures === MAX_FAILURES && connection.lastError === failure;
  return isKnown ? undefined : { ...connection, failures: MAX_FAILURES, lastError: failure };
}

export function afterThrottling(connection: Connection, untilMs: number, nowMs: number): Connection | undefined {
  const pausedMs = pausedUntilMs(connection, nowMs);
  if (untilMs <= (pausedMs ?? nowMs) + (pausedMs ? SECOND_MS : 0)) return undefined;
  const sinceMs = pausedMs ? (connection.pause?.sinceMs ?? nowMs) : nowMs;
  return { ...connection, pause: { sinceMs, untilMs }, lastError: 'The venue answered HTTP 429.' };
}

export function stateOf(
  connection: Connection,
  nowMs: number,
): { state: 'up' | 'throttled' | 'down'; sinceMs: number } {
  const { isDown, sinceMs = 0, pause } = connection;
  if (isDown) return { state: 'down', sinceMs };
  if (pause && nowMs < pause.untilMs) return { state: 'throttled', sinceMs: pause.sinceMs };
  return { state: 'up', sinceMs: Math.max(sinceMs, pause?.untilMs ?? 0) };
}
