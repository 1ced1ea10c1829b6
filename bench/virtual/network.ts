import type { Clock } from '../../lambdas/platform/clock.ts';
import type { Transport } from '../../lambdas/platform/http-exchange.ts';
import { MINUTE_MS, SECOND_MS } from '../../lambdas/platform/timing.ts';
import type { Answer, Question } from '../../verify/exchange.ts';
import { ASSUMED } from './assumed.ts';

/** No name under `.invalid` resolves, and nothing here opens a socket. */
export const DOMAIN = 'bench.invalid';

export interface Arrival extends Question {
  atMs: number;
  /** Absent if the host stayed silent. */
  status?: number;
}

/** A broker or a webhook's receiver. */
export interface Host {
  readonly url: string;
  readonly arrivals: Arrival[];
  /** Undefined is silence. A scenario may replace this. */
  answer(question: Question): Answer | undefined;
}

/** Whatever the functions call over HTTP. */
export class Network {
  readonly #clock: Clock;
  readonly #hosts = new Map<string, Host>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(answer: Host['answer']): Host {
    const host = { url: `https://host${this.#hosts.size}.${DOMAIN}`, arrivals: [], answer };
    this.#hosts.set(host.url, host);
    return host;
  }

  readonly transport: Transport = async ({ url, timeoutMs, ...request }) => {
    const [clock, { origin }] = [this.#clock, new URL(url)];
    const host = this.#hosts.get(origin);
    if (!host) throw new Error(`There is no host at ${origin}`);
    const question = { ...request, path: url.slice(origin.length) };
    await clock.sleep(ASSUMED.httpMs / 2);
    const answer = host.answer(question);
    host.arrivals.push({ ...question, atMs: clock.nowMs(), status: answer?.status });
    await clock.sleep((answer ? ASSUMED.httpMs : timeoutMs) - ASSUMED.httpMs / 2);
    if (!answer) return { kind: 'lost', cause: `no answer in ${timeoutMs} ms` };

    const { status, body, headers = {} } = answer;
    const msIn = (header: string): number | undefined => Number(headers[header]) * SECOND_MS || undefined;
    return { kind: 'answered', status, body, retryAfterMs: msIn('retry-after'), resetAtMs: msIn('x-ratelimit-reset') };
  };
}

/** The most arrivals in any sliding minute. */
export function busiestMinute(arrivals: Arrival[]): number {
  let [first, most] = [0, 0];
  for (const [last, { atMs }] of arrivals.entries()) {
    while ((arrivals[first] as Arrival).atMs <= atMs - MINUTE_MS) first++;
    most = Math.max(most, last - first + 1);
  }
  return most;
}
