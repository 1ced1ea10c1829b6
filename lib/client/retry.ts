import { attempt, type HttpCall, type Reply } from './attempt.ts';
import { OutcomeUnknownError, UnavailableError } from './errors.ts';
import type { CallOptions } from './options.ts';
import {
  backoff,
  checkedMs,
  countdown,
  DEFAULT_ATTEMPT_TIMEOUT_MS,
  DEFAULT_BACKOFF_MS,
  DEFAULT_DEADLINE_MS,
  pause,
} from './timing.ts';

/** Repeats one request, byte for byte, until it is answered. `key` is absent for a call that changes nothing. */
export async function untilAnswered(exchange: HttpCall, key: string | undefined, options: CallOptions): Promise<Reply> {
  const { signal, onRetry } = options;
  const leftMs = countdown(options.deadlineMs ?? DEFAULT_DEADLINE_MS);
  const timeoutMs = checkedMs('attemptTimeoutMs', options.attemptTimeoutMs ?? DEFAULT_ATTEMPT_TIMEOUT_MS);
  const backoffMs = checkedMs('backoffMs', options.backoffMs ?? DEFAULT_BACKOFF_MS);
  signal?.throwIfAborted();

  for (let count = 1; ; count++) {
    const result = await attempt(exchange, Math.min(timeoutMs, leftMs()), signal);
    if (result.kind === 'answered') return result.reply;
    if (result.kind === 'refused') {
      const { error } = result;
      // A refusal speaks only for its own request. An earlier one may have landed, or may yet, unless the key is void.
      if (key === undefined || count === 1 || error.code === 'idempotency_key_voided') throw error;
      const why = `one attempt had no clear answer, and a later one was refused: ${error.message}`;
      throw new OutcomeUnknownError(key, why, { cause: error });
    }

    const { why, cause, code } = result;
    const pauseMs = result.notBeforeMs + backoff(backoffMs, count);
    if (pauseMs >= leftMs() && !signal?.aborted) {
      const last = `attempt ${count}, the last, got ${why}`;
      throw key === undefined
        ? new UnavailableError(last, { cause, code })
        : new OutcomeUnknownError(key, last, { cause });
    }
    try {
      signal?.throwIfAborted();
      onRetry?.({ attempt: count, why, pauseMs });
      await pause(pauseMs, signal);
      signal?.throwIfAborted();
    } catch (stop) {
      // An abort, or a callback that throws, stops the asking. It cannot call back what has been sent.
      throw key === undefined ? stop : new OutcomeUnknownError(key, `it was stopped (${stop})`, { cause: stop });
    }
  }
}
