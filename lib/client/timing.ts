/** The client's clocks, and its only waits. */

/** Outlasts a function that dies at its 28 s limit, and the retry that then finds out what it did. */
export const DEFAULT_DEADLINE_MS = 60_000;
/** Well over the 8 s that a venue is given by default. Cutting an attempt short is safe: its retry has its key. */
export const DEFAULT_ATTEMPT_TIMEOUT_MS = 15_000;
export const DEFAULT_BACKOFF_MS = 200;
/** Twice what it takes, by default, to prove that a lost order never arrived. */
export const DEFAULT_WAIT_MS = 5 * 60_000;
/** The longest that the API holds an empty page of the feed. */
export const FEED_HOLD_MS = 20_000;
export const MIN_EMPTY_POLL_MS = 1_000;

/** Keeps a recovery from going unnoticed for long. */
const MAX_BACKOFF_MS = 5_000;
/** A timer that is set for longer than this fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export function checkedMs(name: string, ms: number): number {
  if (ms >= 0 && ms <= MAX_TIMER_MS) return ms;
  throw new TypeError(`${name} must be from 0 to ${MAX_TIMER_MS} milliseconds.`);
}

/** Gives the time that is left, by a clock that nobody can set back. */
export function countdown(deadlineMs: number): () => number {
  const endMs = performance.now() + checkedMs('deadlineMs', deadlineMs);
  return () => Math.max(0, endMs - performance.now());
}

/** Half of it is random, so that bots which failed together do not return together. */
export const backoff = (firstMs: number, attempt: number): number =>
  Math.min(Math.max(firstMs, 1) * 2 ** (attempt - 1), MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);

/** `Retry-After` is in seconds, or a date. One that is neither asks for nothing. */
export function retryAfterMs(header: string | null): number {
  const ms = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - Date.now();
  return Number.isNaN(ms) ? 0 : Math.max(ms, 0);
}

/** Calls `act` after `ms`, or sooner if `signal` aborts. What it returns calls that off. */
export function alarm(ms: number, signal: AbortSignal | undefined, act: () => void): () => void {
  const timer = setTimeout(ring, signal?.aborted ? 0 : ms);
  function clear(): void {
    clearTimeout(timer);
    signal?.removeEventListener('abort', ring);
  }
  function ring(): void {
    clear();
    act();
  }
  signal?.addEventListener('abort', ring);
  return clear;
}

/** An abort ends it early, and is left for the caller to notice. */
export const pause = (ms: number, signal?: AbortSignal): Promise<void> =>
  new Promise((resolve) => void alarm(ms, signal, resolve));
