/** How a client, and each of its calls, may be set up. */

export interface Retry {
  /** The attempt that just failed, from 1. */
  attempt: number;
  why: string;
  pauseMs: number;
}

/** Each may be given to the client, for all its calls, or to one call. */
export interface CallOptions {
  signal?: AbortSignal;
  /** For the whole call, retries included. */
  deadlineMs?: number;
  attemptTimeoutMs?: number;
  /** The longest pause before the first retry. It doubles from there. */
  backoffMs?: number;
  onRetry?(retry: Retry): void;
  /** Who acts and why, for the audit log. */
  actor?: string;
  reason?: string;
}

export interface ClientOptions extends CallOptions {
  url: string;
  apiKey: string;
  /** In place of the global one. It must not follow redirects when told not to. */
  fetch?: typeof fetch;
}

/** A change that is not a trade is given a random key, for its own retries, unless you bring one. */
export interface ChangeOptions extends CallOptions {
  key?: string;
}

/** A trade's key is always yours: one that was made up here would be lost in a crash. */
export interface TradeOptions extends CallOptions {
  key: string;
  /** Answers as soon as it is stored, as `pending`. */
  respondAsync?: boolean;
}

export interface ListOptions extends CallOptions {
  /** How many to ask for at a time; 200 at most. */
  pageSize?: number;
}

export interface ExecutionOptions extends ListOptions {
  /** Called for each account whose fills may not all be in the list, as when its venue cannot be read. */
  onGap?: (gap: { accountId: string; message: string }) => void;
}

export interface EventOptions extends ListOptions {
  /** Resumes after the event that came with this cursor. Without one, the feed starts at the oldest event kept. */
  cursor?: string | null;
  accountId?: string;
  /** Waits for new events until `signal` aborts. Outages are waited out, whatever `deadlineMs` is. */
  follow?: boolean;
  /** Called at the end of the feed. Store this cursor too: the last event's cursor expires if the feed stays quiet. */
  onCaughtUp?(cursor: string): unknown;
}

export interface RequestOptions extends CallOptions {
  /** Required unless the method is GET. */
  key?: string;
  query?: object;
  /** Sent as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
}

export interface WaitOptions<T> extends CallOptions {
  /** Called with each fresh reading. */
  onProgress?(trade: T): void;
}
