import { audit } from '../audit/auditor.ts';
import type { Evidence, Intent, OrderView, View, Violation } from '../audit/evidence.ts';
import type { Broker } from '../broker.ts';
import type { Ask, Question } from '../exchange.ts';
import { type Habits, pursue } from './bot.ts';
import { LIMIT_PRICE, newWish, STOP_LOSS } from './wishes.ts';

/** How many of an account's latest orders the bots act on. Few, so that they get in each other's way. */
const ORDERS_IN_MIND = 6;

export interface Verdict {
  violations: Violation[];
  operations: View[];
  intents: number;
  sends: number;
}

interface Account {
  id: string;
  venueId: string;
  orders: OrderView[];
}

/** An organisation's accounts and the bots that trade on them. The simulator and the chaos run both drive this. */
export class Floor {
  readonly #intents: Intent[] = [];
  readonly #accounts: Account[] = [];
  readonly #habits: Habits;
  readonly #broker: Broker;
  /** A line to the API with no faults on it. */
  readonly #direct: Ask;
  readonly #orderIds = new Set<string>();
  #marks = 0;
  #firstUndeployMs = Infinity;

  constructor(habits: Habits, broker: Broker, direct: Ask) {
    this.#habits = habits;
    this.#broker = broker;
    this.#direct = direct;
  }

  /** Those that a bot has heard of. */
  get ordersAccepted(): number {
    return this.#orderIds.size;
  }

  async openAccount(brokerUrl: string, tuning: object): Promise<void> {
    const venueId = `book-${this.#accounts.length}`;
    const venue = { ...this.#broker.login(brokerUrl, venueId), ...tuning };
    const { id } = await this.demand<{ id: string }>('POST', '/v1/accounts', { name: venueId, venue });
    this.#accounts.push({ id, venueId, orders: [] });
  }

  /** One bot wants one thing, and pursues it. */
  async trade(): Promise<void> {
    const { chance } = this.#habits;
    const account = this.#anyAccount();
    const intent: Intent = { key: `key-${this.#intents.length}`, accountId: account.venueId, marks: [], heard: [] };
    const mark = (base: number, step: number): string => {
      intent.marks.push(String(Number((base + step * ++this.#marks).toFixed(6))));
      return intent.marks.at(-1) as string;
    };
    const wish = newWish({ chance, accountId: account.id, orders: account.orders, mark });
    this.#intents.push(intent);
    await pursue(this.#habits, account.id, wish, intent);

    const seen = intent.heard.flatMap(({ view }) => view.legs ?? [view]).flatMap(({ order }) => order ?? []);
    for (const { id } of seen) this.#orderIds.add(id);
    const latest = new Map([...account.orders, ...seen].map((order) => [order.id, order]));
    account.orders = [...latest.values()].slice(-ORDERS_IN_MIND);
  }

  /** Fills some resting orders, and now and then hits the stop-losses. */
  moveMarket(): Promise<void> {
    const { chance } = this.#habits;
    const price = (chance.odds(0.1) ? STOP_LOSS : LIMIT_PRICE) + chance.between(0, this.#marks) / 1e6;
    return this.#broker.dip(this.#anyAccount().venueId, price.toFixed(6));
  }

  /** Throws the organisation's kill switch, and lifts it again. */
  async halt(forMs: number): Promise<void> {
    const { ask, clock } = this.#habits;
    this.#firstUndeployMs = Math.min(this.#firstUndeployMs, clock.nowMs());
    await ask({ method: 'POST', path: '/v1/organisation/undeploy' });
    await clock.sleep(forMs);
    await ask({ method: 'POST', path: '/v1/organisation/deploy' });
  }

  /** Audits again and again until nothing is unsettled. It only lists, which asks the venue nothing. */
  async verdict(
    wait: { everyMs: number; times: number },
    slack: Pick<Evidence, 'sendByGraceMs' | 'skewMs'>,
  ): Promise<Verdict> {
    for (let round = 1; ; round++) {
      await this.#habits.clock.sleep(wait.everyMs);
      const operations = await this.#operations();
      const ledger = await this.#broker.ledger(this.#accounts.map(({ venueId }) => venueId));
      const [intents, firstUndeployMs] = [this.#intents, this.#firstUndeployMs];
      const violations = audit({ intents, ledger, operations, firstUndeployMs, ...slack });
      const mayMend = violations.length > 0 && violations.every(({ kind }) => kind === 'unsettled' || kind === 'lost');
      if (!mayMend || round === wait.times)
        return { violations, operations, intents: intents.length, sends: ledger.arrivals.length };
    }
  }

  async demand<T>(method: Question['method'], path: string, body?: object): Promise<T> {
    const answer = await this.#direct({ method, path, body: JSON.stringify(body) });
    if (!answer || answer.status >= 300) throw new Error(`${method} ${path} answered ${answer?.body}`);
    return JSON.parse(answer.body);
  }

  async #operations(): Promise<View[]> {
    const operations: View[] = [];
    for (const { id } of this.#accounts) {
      for (let from: string | null = ''; from !== null; ) {
        const path: string = `/v1/operations?accountId=${id}&limit=200${from}`;
        const { items, nextCursor } = await this.demand<{ items: View[]; nextCursor: string | null }>('GET', path);
        operations.push(...items);
        from = nextCursor && `&cursor=${nextCursor}`;
      }
    }
    return operations;
  }

  #anyAccount(): Account {
    return this.#habits.chance.pick(this.#accounts) as Account;
  }
}
