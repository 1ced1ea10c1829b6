import { ANSWERS } from './answers.ts';
import type { EventOptions } from './options.ts';
import {
  countdown,
  DEFAULT_ATTEMPT_TIMEOUT_MS,
  FEED_HOLD_MS,
  MAX_TIMER_MS,
  MIN_EMPTY_POLL_MS,
  pause,
} from './timing.ts';
import type { Transport } from './transport.ts';
import type { EventPage, FeedItem } from './types.ts';

/** The events after `options.cursor`, oldest first. */
export async function* readFeed(transport: Transport, own: EventOptions = {}): AsyncGenerator<FeedItem, void> {
  const options = transport.withDefaults(own);
  const { follow, signal, onCaughtUp } = options;
  let { cursor } = options;
  // An empty cursor is a store that lost its value. Taken for none, it would replay 30 days of events.
  if (cursor?.trim() === '') throw new TypeError('The cursor is empty. Leave it out to start at the oldest event.');

  try {
    for (let hasMore = true; hasMore || follow;) {
      const restOfPollMs = countdown(MIN_EMPTY_POLL_MS);
      const page = await readPage(transport, { ...options, cursor });
      for (const [index, event] of page.items.entries()) {
        signal?.throwIfAborted();
        yield { event, cursor: page.cursors[index] as string };
      }
      ({ nextCursor: cursor, hasMore } = page);
      if (hasMore) continue;
      await onCaughtUp?.(cursor);
      // A proxy may drop `Prefer`, and empty pages then come back at once.
      if (follow && page.items.length === 0) await pause(restOfPollMs(), signal);
    }
  } catch (error) {
    // An abort is how following ends. A read that has an end must not look complete when it was cut short.
    if (!(follow && signal?.aborted && error === signal.reason)) throw error;
  }
}

function readPage(transport: Transport, options: EventOptions): Promise<EventPage> {
  const { accountId, cursor, pageSize: limit, follow, attemptTimeoutMs = DEFAULT_ATTEMPT_TIMEOUT_MS } = options;
  const held = {
    headers: { prefer: `wait=${FEED_HOLD_MS / 1000}` },
    attemptTimeoutMs: Math.min(FEED_HOLD_MS + attemptTimeoutMs, MAX_TIMER_MS),
    deadlineMs: MAX_TIMER_MS,
  };
  const query = { accountId, cursor, limit };
  return transport.read('/v1/events', ANSWERS.events, { ...options, ...(follow && held), query });
}
