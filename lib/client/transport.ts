import { ANSWERS, anyAnswerTo, type Recognises } from './answers.ts';
import type { HttpCall, Reply } from './attempt.ts';
import { checkedKey, randomKey } from './keys.ts';
import type {
  CallOptions,
  ChangeOptions,
  ClientOptions,
  ListOptions,
  RequestOptions,
  TradeOptions,
} from './options.ts';
import { untilAnswered } from './retry.ts';
import type { Answered, DryRun, Page, Trade } from './types.ts';
import { checkedApiKey, checkedUrl, headersOf, jsonOf, target } from './wire.ts';

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** The kinds of call that every route is one of. They differ in where the key comes from. */
export class Transport {
  readonly #url: string;
  readonly #apiKey: string;
  readonly #fetch: typeof fetch | undefined;
  readonly #defaults: CallOptions;

  constructor({ url, apiKey, fetch, ...defaults }: ClientOptions) {
    this.#url = checkedUrl(url);
    this.#apiKey = checkedApiKey(apiKey);
    this.#fetch = fetch;
    this.#defaults = defaults;
  }

  async read<T>(path: string, recognises: Recognises, options?: RequestOptions): Promise<T> {
    return (await this.#send<T>('GET', path, { ...options, key: undefined }, recognises)).body;
  }

  async page<T>(path: string, query: object, options?: CallOptions): Promise<Page<T>> {
    const call = { ...options, query, key: undefined };
    return (await this.#send<Page<T>>('GET', path, call, ANSWERS.page)).body;
  }

  /** A filtered page can be empty and still have a cursor. */
  async *pages<P extends Page<unknown>>(path: string, filter?: object, options?: ListOptions): AsyncGenerator<P, void> {
    let cursor: Page<unknown>['nextCursor'];
    do {
      const page = (await this.page(path, { ...filter, limit: options?.pageSize, cursor }, options)) as P;
      yield page;
      cursor = page.nextCursor;
    } while (cursor);
  }

  async *list<T>(path: string, filter?: object, options?: ListOptions): AsyncGenerator<T, void> {
    for await (const page of this.pages<Page<T>>(path, filter, options)) yield* page.items;
  }

  /** It stores nothing, so it has no key and no outcome to be unsure of. */
  async dryRun(path: string, body: object, options?: CallOptions): Promise<DryRun> {
    const call = { ...options, body: { ...body, dryRun: true }, key: undefined };
    return (await this.#send<DryRun>('POST', path, call, ANSWERS.dryRun)).body;
  }

  async change<T>(
    method: Method,
    path: string,
    body: object | undefined,
    recognises: Recognises,
    options?: ChangeOptions,
  ): Promise<T> {
    const call = { ...options, body, key: options?.key ?? randomKey() };
    return (await this.#send<T>(method, path, call, recognises)).body;
  }

  /** A change that has no body, and is answered with a 204. */
  act(method: Method, path: string, options?: ChangeOptions): Promise<void> {
    return this.change(method, path, undefined, ANSWERS.nothing, options);
  }

  async trade<T extends Trade>(
    method: Method,
    path: string,
    body: object,
    options: TradeOptions,
  ): Promise<Answered<T>> {
    const headers = options?.respondAsync ? { prefer: 'respond-async' } : undefined;
    const call = { ...options, body, headers, key: checkedKey(options?.key) };
    const reply = await this.#send<Record<string, unknown>>(method, path, call, ANSWERS.trade);
    // A rejection comes inside a problem document. Without that, it reads as any other outcome does.
    const { type: _type, title: _title, status: _status, code: _code, detail: _detail, ...trade } = reply.body;
    return { ...trade, replayed: reply.headers.has('idempotent-replayed') } as Answered<T>;
  }

  /** Nothing says whether the route trades, so a change is held to a trade's rule. */
  async request<T>(method: Method, path: string, options?: RequestOptions): Promise<Reply<T>> {
    const key = method === 'GET' ? undefined : checkedKey(options?.key);
    return this.#send(method, path, { ...options, key }, anyAnswerTo(method, path));
  }

  /** A call's own options, over the client's. */
  withDefaults<Options extends CallOptions>(options: Options): Options {
    const stated = Object.entries(options).filter(([, value]) => value !== undefined);
    return { ...this.#defaults, ...Object.fromEntries(stated) } as Options;
  }

  #send<T>(method: Method, path: string, call: RequestOptions, recognises: Recognises): Promise<Reply<T>> {
    const options = this.withDefaults(call);
    const url = target(this.#url, path, call.query);
    const init = { method, headers: headersOf(this.#apiKey, options), body: jsonOf(call.body) };
    if (method === 'GET' && init.body !== undefined) throw new TypeError('A GET has no body.');
    const send: HttpCall['send'] = (signal) => (this.#fetch ?? fetch)(url, { ...init, redirect: 'manual', signal });
    return untilAnswered({ send, recognises }, call.key, options) as Promise<Reply<T>>;
  }
}
