import type { FeedEvent } from '../audit/views.ts';
import type { Habits } from './bot.ts';

interface Page {
  items: FeedEvent[];
  cursors: string[];
  nextCursor: string;
  hasMore: boolean;
}

const MAX_FAILED_READS = 10;

/** A bot that knows nothing but what `GET /v1/events` tells it. It stores its cursor along with each event. */
export class Follower {
  /** By id, in the order in which they came. */
  readonly #events = new Map<string, FeedEvent>();
  readonly #habits: Habits;
  #cursor: string | undefined;
  #isStopped = false;
  #following: Promise<void> | undefined;

  constructor(habits: Habits) {
    this.#habits = habits;
  }

  eventsOf(accountId: string): FeedEvent[] {
    return [...this.#events.values()].filter(({ data }) => data.accountId === accountId);
  }

  start(): void {
    this.#following = this.#follow();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#following;
  }

  /** Reads to the end of the feed as it stands. */
  async catchUp(): Promise<void> {
    for (let failures = 0; failures < MAX_FAILED_READS;) {
      const page = await this.#read(200, '');
      if (page) this.#take(page, page.items.length);
      else failures++;
      if (page?.hasMore === false) return;
    }
  }

  async #follow(): Promise<void> {
    const { clock, chance, pauseMs } = this.#habits;
    while (!this.#isStopped) {
      const page = await this.#read(chance.pick([2, 20, 200]), chance.pick(['', '', 'wait=2']));
      // Now and then it dies in the middle of a page.
      if (page) this.#take(page, chance.odds(0.2) ? chance.between(0, page.items.length) : page.items.length);
      if (!page?.hasMore) await clock.sleep(chance.between(0, chance.pick([pauseMs / 100, pauseMs / 4])));
    }
  }

  async #read(limit: number, prefer: string): Promise<Page | undefined> {
    const path = `/v1/events?limit=${limit}${this.#cursor ? `&cursor=${this.#cursor}` : ''}`;
    const answer = await this.#habits.ask({ method: 'GET', path, headers: { prefer } });
    return answer?.status === 200 ? JSON.parse(answer.body) : undefined;
  }

  #take({ items, cursors, nextCursor }: Page, count: number): void {
    for (const event of items.slice(0, count)) if (!this.#events.has(event.id)) this.#events.set(event.id, event);
    this.#cursor = count === items.length ? nextCursor : (cursors[count - 1] ?? this.#cursor);
  }
}
