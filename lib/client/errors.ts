import type { Problem, Trade } from './types.ts';

/** A rejection is not among these: it is an outcome, and is returned. */
export class OrderonceError extends Error {}

/** The API turned the call away, and none of its attempts took effect. Mend it, and use the same key again. */
export class RefusedError extends OrderonceError {
  override readonly name = 'RefusedError';
  readonly status: number;
  readonly code: string;
  readonly problem: Problem;

  constructor(status: number, problem: Problem) {
    super(`${problem.detail} (${problem.code})`);
    this.status = status;
    this.code = problem.code;
    this.problem = problem;
  }
}

/** It may or may not have happened. Repeat the call with `key`, or void that key. Never send it under another. */
export class OutcomeUnknownError extends OrderonceError {
  override readonly name = 'OutcomeUnknownError';
  /** Null only when waiting for a trade that some other client made without a key. */
  readonly key: string | null;
  /** As it was last seen, if it is known to have been accepted. */
  readonly trade: Trade | undefined;

  constructor(key: string | null, why: string, { cause, trade }: { cause?: unknown; trade?: Trade }) {
    super(`The outcome under the key ${JSON.stringify(key)} is unknown: ${why}.`, { cause });
    this.key = key;
    this.trade = trade;
  }
}

/** A call that changes nothing could not be answered in time. */
export class UnavailableError extends OrderonceError {
  override readonly name = 'UnavailableError';
  /** The last response's code, such as `rate_limited` or `venue_unreachable`. Undefined if there was no error response. */
  readonly code: string | undefined;

  constructor(why: string, { cause, code }: { cause?: unknown; code?: string }) {
    super(`${summaryOf(code)}: ${why}.`, { cause });
    this.code = code;
  }
}

function summaryOf(code: string | undefined): string {
  if (code === 'venue_unreachable') return 'The venue could not be read';
  return code === 'rate_limited' ? 'A rate limit has no room for this read' : 'Orderonce is not answering';
}
