import { initOrganisation } from '../../lambdas/accounts/credentials/init-organisation.ts';
import type { Clock } from '../../lambdas/platform/clock.ts';
import type { Routing } from '../../lambdas/platform/settings.ts';
import { DAY_MS, HOUR_MS } from '../../lambdas/platform/timing.ts';
import type { AlpacaBroker } from '../../verify/brokers/alpaca.ts';
import type { SimulatedBroker } from '../../verify/brokers/simulated-broker.ts';
import { Chance, Faults } from '../../verify/chance.ts';
import { Scheduler } from '../../verify/simulator/scheduler.ts';
import { BROKERS, type VenueName } from '../brokers.ts';
import { adaptersFor } from './adapters.ts';
import { MeteredCloud } from './cloud.ts';
import { DOMAIN, type Host, Network } from './network.ts';
import type { Sizes, StackUsage } from './usage.ts';

/** As much of the API's responses as the scenarios read. */
export interface Reply {
  status: number;
  id: string;
  operationId: string;
  outcome: string;
  items: { type: string }[];
  order: { id: string; ref: string; positionId: string };
}

export interface Desk {
  id: string;
  broker: SimulatedBroker;
  host: Host;
  place(order: object): Promise<Reply>;
}

/** Runs a scenario in a new world. */
export type InWorld = <T>(scenario: (world: World) => Promise<T>, routing?: Routing) => Promise<T>;

export const worldsOf =
  (sizes: Sizes): InWorld =>
  (scenario, routing = 'inline') => {
    const scheduler = new Scheduler();
    const world = new World(scheduler, sizes, routing);
    return scheduler.run(world.init().then(() => scenario(world)));
  };

/** One organisation on one stack, with its brokers and its webhooks, on virtual time. */
export class World {
  readonly clock: Clock;
  readonly cloud: MeteredCloud;
  readonly chance = new Chance(1);
  readonly #network: Network;
  readonly #alpacas = new Map<string, AlpacaBroker>();
  #apiKey = '';

  constructor(clock: Clock, sizes: Sizes, routing: Routing) {
    const chance = this.chance;
    this.clock = clock;
    this.#network = new Network(clock);
    this.cloud = new MeteredCloud({ clock, chance, faults: new Faults(chance, () => 0) }, sizes, {
      settings: { routing, keyRetentionMs: DAY_MS, expiredKeyGuardMs: 0, allowedHosts: [`*.${DOMAIN}`] },
      transport: this.#network.transport,
      adapters: adaptersFor(clock, this.#alpacas),
    });
  }

  async init(): Promise<void> {
    const owner = await this.cloud.invoke('Api', (context) => initOrganisation(context, { organisation: 'bench' }));
    this.#apiKey = owner.apiKey;
  }

  async call(method: string, path: string, body?: object, key = this.chance.random(26)): Promise<Reply> {
    const headers = { 'auth-token': this.#apiKey, 'idempotency-key': key, 'x-actor': 'momentum-bot' };
    const answer = await this.cloud.api({ method, path, headers, body: body && JSON.stringify(body) });
    return { ...JSON.parse(answer.body), status: answer.status };
  }

  /** Fails unless the request is accepted. */
  async post(path: string, body: object = {}): Promise<Reply> {
    const reply = await this.call('POST', path, body);
    if (reply.status >= 300) throw new Error(`POST ${path}: ${JSON.stringify(reply).slice(0, 500)}`);
    return reply;
  }

  /** Sends a request again under its key, as a client does, until its outcome is final. */
  async settle(path: string, body: object = {}): Promise<Reply> {
    const key = this.chance.random(26);
    let reply = await this.call('POST', path, body, key);
    await this.until(async () => {
      if (reply.status === 202) reply = await this.call('POST', path, body, key);
      return reply.status !== 202;
    }, 5_000);
    return reply;
  }

  /** An account whose broker answers 429 beyond `requestsPerMinute`. */
  async openDesk(name: VenueName, requestsPerMinute = BROKERS[name].requestsPerMinute): Promise<Desk> {
    const options = { nowMs: () => this.clock.nowMs(), fraction: this.chance.fraction, requestsPerMinute };
    const broker = BROKERS[name].imitate(options);

    const host = this.#network.add(broker.answer);
    if ('onUpdate' in broker) this.#alpacas.set(host.url, broker);
    const venue = { ...broker.login, baseUrl: host.url, requestsPerMinute };
    const { id } = await this.post('/v1/accounts', { name, venue });
    return { id, broker, host, place: (order) => this.post(`/v1/accounts/${id}/orders`, order) };
  }

  async addWebhook(status = 200): Promise<Host> {
    const receiver = this.#network.add(() => ({ status, body: '' }));
    await this.post('/v1/webhooks', { url: `${receiver.url}/events` });
    return receiver;
  }

  /** Starts `act` at even intervals, without waiting for the one before. Lasts for all of the intervals. */
  async repeat<T>(times: number, everyMs: number, act: (index: number) => Promise<T>): Promise<T[]> {
    const acts: Promise<T>[] = [];
    for (let index = 0; index < times; index++) {
      acts.push(act(index));
      await this.clock.sleep(everyMs);
    }
    return Promise.all(acts);
  }

  /** Gives how long it took. */
  async until(isDone: () => boolean | Promise<boolean>, everyMs = 10): Promise<number> {
    const startMs = this.clock.nowMs();
    while (!(await isDone())) {
      if (this.clock.nowMs() > startMs + HOUR_MS) throw new Error(`This has not happened in an hour: ${isDone}`);
      await this.clock.sleep(everyMs);
    }
    return this.clock.nowMs() - startMs;
  }

  async usageOver(ms: number): Promise<StackUsage> {
    this.cloud.takeUsage();
    await this.clock.sleep(ms);
    return this.cloud.takeUsage();
  }
}
