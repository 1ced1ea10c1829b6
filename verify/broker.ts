import type { Clock } from '../lambdas/platform/clock.ts';
import type { BrokerEvidence, Platform } from './audit/evidence.ts';
import { type AlpacaBroker, alpacaBroker } from './brokers/alpaca.ts';
import type { UpdateListener } from './brokers/alpaca-account.ts';
import { type MetaTraderBroker, metaTraderBroker } from './brokers/metatrader.ts';
import type { Chance, Faults } from './chance.ts';
import type { Answer, Question } from './exchange.ts';

/** The guarantee assumes that these together stay within an account's `settleAfterMs`. */
export const MAX_TRANSIT_MS = 4_000;
export const MAX_CACHE_LAG_MS = 2_000;
const MAX_DELAY_MS = 3_000;
const SETTLE_AFTER_MS = MAX_TRANSIT_MS + MAX_CACHE_LAG_MS + MAX_DELAY_MS + 1_000;

/** Less than any order that the bots make. */
const PART_FILL = 40;
const REF = /oo_\w{12}_\w{10}/;

export interface Setup {
  platform: Platform;
  /** Only MetaApi has a cache. */
  cacheLagMs?: number;
  requestsPerMinute?: number;
  /** The odds that an order fills only in part, whatever other faults there are. */
  partFillOdds?: number;
}

const answer = (status: number, body: object): Answer => ({ status, body: JSON.stringify(body) });
const code = (numericCode: number): Answer => answer(200, { numericCode });

/** The answers of each protocol that say that the request was not looked at, and those that say nothing. */
const METATRADER = {
  turnedAway: { throttled: answer(429, { error: 'TooManyRequestsError' }), 'never sent': code(-10) },
  unclear: {
    'timeout code': code(10012),
    'unlisted code': code(31337),
    'bad gateway': answer(502, {}),
    'garbled reply': { status: 200, body: '{"numericCo' },
  },
};
const ALPACA = {
  turnedAway: { throttled: answer(429, { code: 42910000, message: 'rate limit exceeded' }) },
  unclear: {
    'internal error': answer(500, { code: 50010000, message: 'internal server error' }),
    'bad gateway': answer(502, {}),
    'garbled reply': { status: 200, body: '{"client_ord' },
  },
};

/** One account at a simulated broker, behind the faults that a broker can have. It writes down what it injected. */
export class FaultyAccount {
  readonly platform: Platform;
  readonly login: object;
  readonly #broker: MetaTraderBroker | AlpacaBroker;
  readonly #clock: Clock;
  readonly #chance: Chance;
  readonly #faults: Faults;
  readonly #notes: Omit<BrokerEvidence, 'platform' | 'settleAfterMs' | 'ledger'> = {
    positionIds: {},
    lostRequests: [],
    refusalsAtMs: [],
    prices: [],
    garbledRefs: [],
  };
  readonly #ownRequestsAtMs: number[] = [];
  /** The broker's own rate limit can turn a request away, and the next one then meets what was arranged. */
  #garbling = false;
  /** It can answer an amendment falsely. Only its order shows that, so such an account shows nothing late. */
  readonly #misanswers: boolean;
  readonly #partFillOdds: number;

  constructor(clock: Clock, chance: Chance, faults: Faults, setup: Setup) {
    const { platform, cacheLagMs = 0, requestsPerMinute, partFillOdds = 0 } = setup;
    const options = { nowMs: () => clock.nowMs(), fraction: chance.fraction, requestsPerMinute };
    this.platform = platform;
    this.#misanswers = platform === 'alpaca' && chance.odds(0.3);
    this.#broker =
      platform === 'alpaca'
        ? alpacaBroker({
            ...options,
            confirmAfterMs: chance.pick([0, 300, MAX_DELAY_MS]),
            legsListed: chance.pick(['first', 'latest', 'all']),
            successorListsLegs: chance.odds(0.5),
            listsHeld: chance.odds(0.5),
            losingLeg: chance.pick(['canceled', 'replaced', 'replaced_by_winner']),
          })
        : metaTraderBroker({ ...options, platform, cacheLagMs });
    this.login = { ...this.#broker.login, settleAfterMs: SETTLE_AFTER_MS, requestsPerMinute };
    this.#notes.requestsPerMinute = requestsPerMinute;
    this.#notes.ownRequestsAtMs = this.#ownRequestsAtMs;
    this.#partFillOdds = partFillOdds;
    this.#clock = clock;
    this.#chance = chance;
    this.#faults = faults;
  }

  answer(question: Question, isBlind: boolean): Answer {
    if (question.method !== 'GET') return this.#trade(question);
    const fault = this.#faults.strike('venue', 0.01, 'lookup fails', 'lookup cut short');
    if (fault === 'lookup fails' || isBlind) return answer(503, {});
    const truth = this.#broker.answer(question);
    return fault ? { ...truth, body: truth.body.slice(0, -1) } : truth;
  }

  noteLost({ body = '' }: Question): void {
    const [ref] = REF.exec(body) ?? [];
    if (ref) this.#notes.lostRequests.push({ ref, atMs: this.#clock.nowMs() });
  }

  noteOwnWork(): void {
    this.#ownRequestsAtMs.push(this.#clock.nowMs());
  }

  /** Alpaca's trade updates. Gives the function that ends the subscription. */
  subscribe(listener: UpdateListener): () => void {
    if (!('onUpdate' in this.#broker)) throw new Error(`A ${this.platform} account has no stream`);
    return this.#broker.onUpdate(listener);
  }

  /** With `inPart`, the first order that the price reaches fills only in part. */
  movePrice(symbol: string, price: number, inPart = false): void {
    if (inPart) this.#broker.fillPart(PART_FILL);
    this.#notes.prices.push({ symbol, price, atMs: this.#clock.nowMs() });
    this.#broker.movePrice(price, symbol);
  }

  moveEquity(change: number): void {
    this.#broker.moveEquity(change);
  }

  evidence(): BrokerEvidence {
    return { platform: this.platform, settleAfterMs: SETTLE_AFTER_MS, ledger: this.#broker.ledger(), ...this.#notes };
  }

  #trade(question: Question): Answer {
    const { turnedAway, unclear } = this.platform === 'alpaca' ? ALPACA : METATRADER;
    const unread = this.#strike(0.02, turnedAway);
    if (unread) return unread;
    const instead = this.#strike(0.02, unclear);
    if (instead && this.#chance.odds(0.5)) {
      this.noteLost(question);
      return instead;
    }

    this.#arrange();
    const truth = this.#broker.answer(question);
    if (this.#garbling && truth.status !== 429) {
      this.#notes.garbledRefs.push(...(REF.exec(question.body ?? '') ?? []));
      this.#garbling = false;
    }
    // MT4 gives the rest of a partly closed position a new ticket, and the ledger names those of open positions only.
    for (const { id, aliases } of this.platform === 'mt4' ? this.#broker.ledger().positions : []) {
      for (const alias of aliases) this.#notes.positionIds[alias] = id;
    }
    return (truth.status !== 429 && instead) || truth;
  }

  #strike(odds: number, answers: Record<string, Answer>): Answer | undefined {
    return answers[this.#faults.strike('venue', odds, ...(Object.keys(answers) as [string])) ?? ''];
  }

  /** Decides what the next trade request meets at the broker. */
  #arrange(): void {
    const [broker, faults] = [this.#broker, this.#faults];
    const delayMs = (): number => this.#chance.between(1, MAX_DELAY_MS);
    if (faults.strike('venue', 0.02, 'refused')) {
      broker.refuseNext();
      this.#notes.refusalsAtMs.push(this.#clock.nowMs());
      return;
    }
    const usual = faults.strike(
      'venue',
      0.08,
      'fills in part',
      this.#misanswers ? 'refused yet replaced' : 'shows late',
    );
    if (usual === 'shows late') broker.showLate(delayMs());
    if (usual === 'fills in part' || (!faults.stopped && this.#chance.odds(this.#partFillOdds)))
      broker.fillPart(PART_FILL);
    if ('nextPatch' in broker) {
      if (usual === 'refused yet replaced') broker.nextPatch('refused_yet_replaced');
      else if (faults.strike('venue', 0.02, 'successor rejected')) broker.nextPatch('rejected');
      return;
    }
    if (usual) return;
    const placed = this.platform !== 'mt4' && faults.strike('venue', 0.02, '10008, then done', '10008, never done');
    if (placed) broker.answerPlaced(placed === '10008, then done' ? delayMs() : undefined);
    else if (faults.strike('venue', 0.02, 'comment garbled')) {
      broker.garbleNext();
      this.#garbling = true;
    }
  }
}

/** The brokers, in memory and outside everything that is crashed. Each account has a path of its own. */
export class Broker {
  /** Until then, no lookup succeeds. */
  blindUntilMs = 0;
  readonly #accounts = new Map<string, FaultyAccount>();
  readonly #clock: Clock;
  readonly #chance: Chance;
  readonly #faults: Faults;

  constructor(clock: Clock, chance: Chance, faults: Faults) {
    this.#clock = clock;
    this.#chance = chance;
    this.#faults = faults;
  }

  /** Opens an account, and gives the `venue` with which it is registered. */
  login(origin: string, name: string, setup: Setup = { platform: 'hedging' }): object {
    const account = new FaultyAccount(this.#clock, this.#chance, this.#faults, setup);
    this.#accounts.set(name, account);
    return { ...account.login, baseUrl: `${origin}/${name}` };
  }

  account(name: string): FaultyAccount {
    const account = this.#accounts.get(name);
    if (!account) throw new Error(`The broker has no account ${name}`);
    return account;
  }

  async answer(question: Question): Promise<Answer> {
    return this.#addressee(question).answer(question, this.#clock.nowMs() < this.blindUntilMs);
  }

  /** The network has lost this request on its way here. */
  noteLost(question: Question): void {
    this.#addressee(question).noteLost(question);
  }

  /** This request, which has just left, is one that Orderonce makes by itself. */
  noteOwnWork(question: Pick<Question, 'path'>): void {
    this.#addressee(question).noteOwnWork();
  }

  subscribe(baseUrl: string, listener: UpdateListener): () => void {
    return this.#addressee({ path: new URL(baseUrl).pathname }).subscribe(listener);
  }

  #addressee({ path }: Pick<Question, 'path'>): FaultyAccount {
    return this.account(path.split('/')[1] ?? '');
  }
}
