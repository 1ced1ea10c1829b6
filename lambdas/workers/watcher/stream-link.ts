import type { Account } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import type { Context } from '../../domain/context.ts';
import type { Listener } from '../../domain/venue.ts';
import { MINUTE_MS, SECOND_MS } from '../../platform/timing.ts';

/** One account's connection to its venue's stream. After a failure it waits longer each time before it tries again. */
export class StreamLink {
  state: 'closed' | 'opening' | 'open' = 'closed';
  readonly #context: Context;
  readonly #listener: Listener;
  #close: (() => void) | undefined;
  #failures = 0;
  #retryAtMs = 0;

  constructor(context: Context, listener: Listener) {
    this.#context = context;
    this.#listener = listener;
  }

  get mayOpen(): boolean {
    return this.state === 'closed' && this.#context.clock.nowMs() >= this.#retryAtMs;
  }

  /** Does nothing at a venue that has no stream. */
  async open(account: Account): Promise<void> {
    const { clock, log } = this.#context;
    const venue = venueOf(this.#context, account);
    this.#retryAtMs = venue.listen
      ? clock.nowMs() + Math.min(2 ** this.#failures++ * (SECOND_MS / 2), MINUTE_MS)
      : Infinity;
    if (!venue.listen) return;
    this.state = 'opening';
    let openedAtMs = Infinity;
    try {
      this.#close = await venue.listen({
        onOpen: () => {
          [this.state, openedAtMs] = ['open', clock.nowMs()];
          this.#listener.onOpen();
        },
        onUpdate: (update) => this.#listener.onUpdate(update),
        onClose: (cause) => {
          if (this.state === 'closed') return;
          // A stream that is dropped as soon as it opens counts as failing.
          if (clock.nowMs() > openedAtMs + 10 * SECOND_MS) this.#failures = 0;
          this.state = 'closed';
          log.warn('stream closed', { accountId: account.id, cause });
          this.#listener.onClose(cause);
        },
      });
    } catch (error) {
      this.state = 'closed';
      throw error;
    }
  }

  close(): void {
    this.state = 'closed';
    this.#close?.();
  }
}
