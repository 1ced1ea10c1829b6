import type { Clock } from '../../lambdas/platform/clock.ts';
import type { Restriction } from '../audit/evidence.ts';
import type { View } from '../audit/views.ts';
import type { Answer, Ask, Question } from '../exchange.ts';

const MAX_TRIES = 10;

/** The owner of the organisation, who sets things up, restricts the bots and reads the books. Its line has no faults. */
export class Office {
  readonly #clock: Clock;
  readonly #ask: Ask;
  #calls = 0;

  constructor(clock: Clock, ask: Ask) {
    this.#clock = clock;
    this.#ask = ask;
  }

  /** The function that answers can still fail, so it asks again under one key. Undefined if it never got an answer. */
  async call(method: Question['method'], path: string, body?: object): Promise<Answer | undefined> {
    const headers = method === 'GET' ? {} : { 'idempotency-key': `office-${this.#calls++}` };
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const answer = await this.#ask({ method, path, headers, body: JSON.stringify(body) });
      if (answer && answer.status < 500 && !answer.body.includes('idempotency_in_flight')) return answer;
      await this.#clock.sleep(1_000);
    }
    return undefined;
  }

  async demand<T>(method: Question['method'], path: string, body?: object): Promise<T> {
    const answer = await this.call(method, path, body);
    if (!answer || answer.status >= 300) throw new Error(`${method} ${path} answered ${answer?.body}`);
    return JSON.parse(answer.body);
  }

  /** Makes the call that imposes a restriction, and notes in `list` when it was asked for and when it held. */
  async impose(
    list: Restriction[],
    what: Pick<Restriction, 'reason' | 'limits'>,
    ...call: Parameters<Office['call']>
  ): Promise<Restriction> {
    const restriction = { ...what, askedAtMs: this.#clock.nowMs(), answeredAtMs: Infinity, liftedAtMs: Infinity };
    list.push(restriction);
    const answer = await this.call(...call);
    if (answer && answer.status < 300) restriction.answeredAtMs = this.#clock.nowMs();
    return restriction;
  }

  async connectionState(accountId: string): Promise<string> {
    const { connection } = await this.demand<{ connection: { state: string } }>('GET', `/v1/accounts/${accountId}`);
    return connection.state;
  }

  /** An account's operations and batches. These reads ask the broker nothing, so they help nothing to settle. */
  async books(accountId: string, heardOf: string[]): Promise<{ operations: View[]; batches: View[] }> {
    const operations: View[] = [];
    for (let from: string | null = ''; from !== null;) {
      const path: string = `/v1/operations?accountId=${accountId}&limit=200${from}`;
      const { items, nextCursor } = await this.demand<{ items: View[]; nextCursor: string | null }>('GET', path);
      operations.push(...items);
      from = nextCursor && `&cursor=${nextCursor}`;
    }
    const batches: View[] = [];
    for (const id of new Set([...heardOf, ...operations.flatMap(({ batchId }) => batchId ?? [])]))
      batches.push(await this.demand('GET', `/v1/batches/${id}`));
    return { operations, batches };
  }
}
