import type { Clock } from '../lambdas/core/clock.ts';
import { createKeyring } from '../lambdas/core/keyring.ts';
import { handlePaperRequest, PAPER_PATH, PAPER_ROUTES, type PaperServices } from '../lambdas/paper/paper-api.ts';
import { router } from '../lib/local/router.ts';
import type { Arrival, Ledger } from './audit/evidence.ts';
import type { Chance, Faults } from './chance.ts';
import { type Answer, eventFor, type Question } from './exchange.ts';
import { MemoryTable } from './memory-table.ts';

const route = router(PAPER_ROUTES.keys());
const keyring = createKeyring('the broker');

/** The guarantee assumes that these two together stay within an account's `settleAfterMs`. */
export const MAX_TRANSIT_MS = 4_000;
const MAX_SHOW_LATE_MS = 3_000;
const SETTLE_AFTER_MS = MAX_TRANSIT_MS + MAX_SHOW_LATE_MS + 1_000;

const answer = (status: number, body: object): Answer => ({ status, body: JSON.stringify(body) });
const code = (numericCode: number): Answer => answer(200, { numericCode });

/** Answers that the broker gives without looking at the request, and that say so. */
const TURNED_AWAY = {
  throttled: answer(429, { error: 'TooManyRequestsError' }),
  'never sent': code(-10),
};

const UNCLEAR = {
  'timeout code': code(10012),
  'unlisted code': code(31337),
  'bad gateway': answer(502, {}),
  'garbled reply': { status: 200, body: '{"numericCo' },
};

/** The paper venue in memory, outside everything that is crashed. It misbehaves, and writes down what it really did. */
export class Broker {
  /** Until then, no lookup succeeds. */
  blindUntilMs = 0;
  readonly #arrivals: Arrival[] = [];
  readonly #services: PaperServices;
  readonly #chance: Chance;
  readonly #faults: Faults;

  constructor(clock: Clock, chance: Chance, faults: Faults) {
    this.#services = { table: new MemoryTable(), clock, random: chance.random, keyring };
    this.#chance = chance;
    this.#faults = faults;
  }

  login(origin: string, accountId: string): object {
    const token = keyring.hash('paper-trade', accountId);
    return { type: 'metatrader', baseUrl: origin + PAPER_PATH, accountId, token, settleAfterMs: SETTLE_AFTER_MS };
  }

  async answer(question: Question): Promise<Answer> {
    if (question.method === 'POST') return this.#trade(question);
    const fault = this.#faults.strike('venue', 0.01, 'lookup fails', 'lookup cut short');
    if (fault === 'lookup fails' || this.#services.clock.nowMs() < this.blindUntilMs) return answer(503, {});
    const truth = await this.#handle(question);
    return fault ? { ...truth, body: truth.body.slice(0, -1) } : truth;
  }

  /** The price falls for an instant, which fills the orders and triggers the stop-losses above it. */
  async dip(accountId: string, price: string): Promise<void> {
    for (const level of [price, '1.0849']) await this.#control(accountId, 'prices', { symbol: 'EURUSD', price: level });
  }

  async ledger(accountIds: string[]): Promise<Ledger> {
    const books = await Promise.all(accountIds.map((accountId) => this.#control(accountId, 'ledger')));
    const all = <Row>(list: string): Row[] => books.flatMap(({ body }) => JSON.parse(body)[list]);
    return { arrivals: this.#arrivals, orders: all('orders'), positions: all('positions') };
  }

  async #trade(question: Question): Promise<Answer> {
    const turnedAway = this.#faults.strike('venue', 0.02, 'throttled', 'never sent');
    if (turnedAway) return TURNED_AWAY[turnedAway];

    const accountId = question.path.split('/').at(-2) ?? '';
    const unclear = this.#faults.strike('venue', 0.02, 'timeout code', 'unlisted code', 'bad gateway', 'garbled reply');
    const refuses = unclear ? this.#chance.odds(0.5) : this.#faults.strike('venue', 0.02, 'refused');
    const truth = refuses ? code(10006) : await this.#execute(accountId, question);
    const executed = [10008, 10009, 10010].includes(JSON.parse(truth.body).numericCode);
    this.#arrivals.push({
      ...JSON.parse(question.body ?? ''),
      accountId,
      executed,
      atMs: this.#services.clock.nowMs(),
    });
    return unclear ? UNCLEAR[unclear] : truth;
  }

  async #execute(accountId: string, question: Question): Promise<Answer> {
    const fault = this.#faults.strike('venue', 0.1, 'show_late', 'partial_fill');
    const detail = fault === 'show_late' ? { ms: this.#chance.between(1, MAX_SHOW_LATE_MS) } : { volume: 100 };
    if (fault) await this.#control(accountId, 'faults', { kind: fault, ...detail });
    return this.#handle(question);
  }

  #control(accountId: string, name: string, body?: object): Promise<Answer> {
    return this.#handle({
      method: body ? 'POST' : 'GET',
      path: `${PAPER_PATH}/control/${accountId}/${name}`,
      headers: { 'auth-token': keyring.hash('paper-control', accountId) },
      body: JSON.stringify(body),
    });
  }

  async #handle(question: Question): Promise<Answer> {
    const { status, body = {} } = await handlePaperRequest(eventFor(route, question), this.#services);
    return answer(status, body);
  }
}
