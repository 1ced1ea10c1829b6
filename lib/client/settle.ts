import { ANSWERS } from './answers.ts';
import { OutcomeUnknownError } from './errors.ts';
import type { WaitOptions } from './options.ts';
import { backoff, countdown, DEFAULT_BACKOFF_MS, DEFAULT_WAIT_MS, pause } from './timing.ts';
import type { Transport } from './transport.ts';
import type { Settled, Trade } from './types.ts';
import { segment } from './wire.ts';

export const isSettled = <T extends Trade>(trade: T): trade is Settled<T> =>
  ['applied', 'partial', 'no_change', 'rejected'].includes(trade.outcome);

/** Only reads. However the wait fails, the trade is still open, so every failure is an `OutcomeUnknownError`. */
export async function untilSettled<T extends Trade>(
  transport: Transport,
  accepted: T,
  { deadlineMs = DEFAULT_WAIT_MS, ...own }: WaitOptions<T> = {},
): Promise<Settled<T>> {
  const options = transport.withDefaults(own);
  const leftMs = countdown(deadlineMs);
  let trade = accepted;
  const stillOpen = (why: string, cause?: unknown): OutcomeUnknownError =>
    new OutcomeUnknownError(trade.idempotencyKey, `${trade.operationId} was ${trade.outcome} when ${why}`, {
      cause,
      trade,
    });

  for (let count = 1; !isSettled(trade); count++) {
    const pauseMs = backoff(options.backoffMs ?? DEFAULT_BACKOFF_MS, count);
    if (pauseMs >= leftMs()) throw stillOpen('the wait ran out');
    await pause(pauseMs, options.signal);
    try {
      const path = `/v1/operations/${segment(trade.operationId)}`;
      const fresh = await transport.read<T>(path, ANSWERS.trade, { ...options, deadlineMs: leftMs() });
      trade = 'replayed' in accepted ? { ...fresh, replayed: accepted.replayed } : fresh;
      options.onProgress?.(trade);
    } catch (cause) {
      throw stillOpen(`the wait was cut short (${cause})`, cause);
    }
  }
  return trade;
}
