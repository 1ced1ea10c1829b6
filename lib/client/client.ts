import { Accounts, accountPath, OwnOrganisation } from './accounts.ts';
import { ANSWERS } from './answers.ts';
import type { Reply } from './attempt.ts';
import { readFeed } from './feed.ts';
import type {
  CallOptions,
  ChangeOptions,
  ClientOptions,
  EventOptions,
  ExecutionOptions,
  ListOptions,
  RequestOptions,
  TradeOptions,
  WaitOptions,
} from './options.ts';
import { type ApiKeys, apiKeysOf, type Hooks, hooksAt, type Webhooks } from './secrets.ts';
import { untilSettled } from './settle.ts';
import { type Method, Transport } from './transport.ts';
import type * as Api from './types.ts';
import { segment } from './wire.ts';

type Traded<T> = Promise<Api.Answered<T>>;
type Items<T> = AsyncGenerator<T, void>;

const orderPath = (id: string): string => `/v1/orders/${segment(id)}`;

/**
 * A call that trades returns its operation, whatever the outcome. It throws a `RefusedError` if nothing was done, and
 * an `OutcomeUnknownError` if it cannot tell.
 */
export class OrderonceClient {
  readonly accounts: Accounts;
  readonly organisation: OwnOrganisation;
  /** By role, as in `apiKeys.agent.create(...)`. */
  readonly apiKeys: ApiKeys;
  readonly pretradeHooks: Hooks;
  readonly webhooks: Webhooks;
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    const transport = new Transport(options);
    this.#transport = transport;
    this.accounts = new Accounts(transport);
    this.organisation = new OwnOrganisation(transport);
    this.apiKeys = apiKeysOf(transport);
    this.pretradeHooks = hooksAt(transport, '/v1/pretrade-hooks');
    this.webhooks = hooksAt(transport, '/v1/webhooks');
  }

  async placeOrder(accountId: string, order: Api.OrderRequest, options: TradeOptions): Traded<Api.Placement> {
    return this.#transport.trade('POST', `${accountPath(accountId)}/orders`, order, options);
  }

  /** One that loses to a fill is `rejected`, and shows the fill. */
  async cancelOrder(orderId: string, request: Api.TradeRequest, options: TradeOptions): Traded<Api.Operation> {
    return this.#transport.trade('POST', `${orderPath(orderId)}/cancel`, request, options);
  }

  async amendOrder(orderId: string, changes: Api.AmendRequest, options: TradeOptions): Traded<Api.Operation> {
    return this.#transport.trade('PATCH', orderPath(orderId), changes, options);
  }

  /** Not atomic: if the new order is `rejected`, `replacedOrder` may have been canceled all the same. */
  async replaceOrder(id: string, changes: Partial<Api.OrderRequest>, options: TradeOptions): Traded<Api.Placement> {
    return this.#transport.trade('POST', `${orderPath(id)}/replace`, changes, options);
  }

  async closePosition(
    accountId: string,
    positionId: string,
    request: Api.CloseRequest,
    options: TradeOptions,
  ): Traded<Api.Operation> {
    const path = `${accountPath(accountId)}/positions/${segment(positionId)}/close`;
    return this.#transport.trade('POST', path, request, options);
  }

  async cancelAll(accountId: string, request: Api.FlattenRequest, options: TradeOptions): Traded<Api.Batch> {
    return this.#transport.trade('POST', `${accountPath(accountId)}/cancel-all`, request, options);
  }

  /** Cancels every order and closes every position. It may gain legs until it settles; `remaining` is what it left open. */
  async liquidate(accountId: string, request: Api.FlattenRequest, options: TradeOptions): Traded<Api.Batch> {
    return this.#transport.trade('POST', `${accountPath(accountId)}/liquidate`, request, options);
  }

  /** The answer's legs are in the order of the request's. Where all are new orders, each is sure to have its `order`. */
  placeBatch(batch: Api.BatchRequest, options: TradeOptions): Traded<Api.Batch<Api.Placement>>;
  placeBatch(batch: Api.BatchRequest<Api.BatchLeg>, options: TradeOptions): Traded<Api.Batch>;
  placeBatch(batch: Api.BatchRequest<Api.BatchLeg>, options: TradeOptions): Traded<Api.Batch> {
    return this.#transport.trade('POST', '/v1/batches', batch, options);
  }

  /** A dry run: every check but the hooks' and the venue's own. */
  checkBatch(batch: Api.BatchRequest, options?: CallOptions): Promise<Api.DryRun>;
  checkBatch(batch: Api.BatchRequest<Api.BatchLeg>, options?: CallOptions): Promise<Api.BatchDryRun>;
  checkBatch(batch: Api.BatchRequest<Api.BatchLeg>, options?: CallOptions): Promise<Api.BatchDryRun> {
    return this.#transport.dryRun('/v1/batches', batch, options);
  }

  /** One order, split over accounts by weight. */
  allocate(allocation: Api.AllocationRequest, options: TradeOptions): Traded<Api.Batch<Api.Placement>> {
    return this.#transport.trade('POST', '/v1/allocations', allocation, options);
  }

  checkAllocation(allocation: Api.AllocationRequest, options?: CallOptions): Promise<Api.DryRun> {
    return this.#transport.dryRun('/v1/allocations', allocation, options);
  }

  /** Waits, five minutes by default, until it is neither `pending` nor `unknown`. It need not have filled. */
  settled<T extends Api.Trade>(trade: T, options?: WaitOptions<T>): Promise<Api.Settled<T>> {
    return untilSettled(this.#transport, trade, options);
  }

  /** What a key has led to so far. Finding nothing does not prove that nothing will arrive: `voidKey` does. */
  async findByKey(
    { key, accountId }: Pick<Api.KeyName, 'key' | 'accountId'>,
    options?: CallOptions,
  ): Promise<Api.Trade[]> {
    // With no key in its query, the route lists everything.
    if (!key) throw new TypeError('findByKey needs a key.');
    const query = { idempotencyKey: key, accountId };
    return (await this.#transport.page<Api.Trade>('/v1/operations', query, options)).items;
  }

  /** Ends the doubt about a key or a `clientOrderId`: gives its trade, or makes sure that it never has one. */
  voidKey(name: Api.KeyName, options?: ChangeOptions): Promise<Api.Voiding> {
    return this.#transport.change('POST', '/v1/idempotency-keys/void', name, ANSWERS.voiding, options);
  }

  /** An admin's word on an `unknown`. It sends nothing. */
  async resolve(operationId: string, resolution: Api.Resolution, options?: ChangeOptions): Promise<Api.Operation> {
    return this.#transport.change(
      'POST',
      `/v1/operations/${segment(operationId)}/resolve`,
      resolution,
      ANSWERS.trade,
      options,
    );
  }

  /** The whole story, from any id. One of the venue's needs `accountId`. */
  async trace(query: { id: string; accountId?: string }, options?: CallOptions): Promise<Api.Traces> {
    return (await this.#transport.page('/v1/trace', query, options)) as Api.Traces;
  }

  async getOrder(id: string, options?: CallOptions): Promise<Api.Order> {
    return this.#transport.read(orderPath(id), ANSWERS.order, options);
  }

  async getOperation(id: string, options?: CallOptions): Promise<Api.Operation> {
    return this.#transport.read(`/v1/operations/${segment(id)}`, ANSWERS.trade, options);
  }

  async getBatch(id: string, options?: CallOptions): Promise<Api.Batch> {
    return this.#transport.read(`/v1/batches/${segment(id)}`, ANSWERS.trade, options);
  }

  async getBalance(accountId: string, options?: CallOptions): Promise<Api.Balance> {
    return this.#transport.read(`${accountPath(accountId)}/balance`, ANSWERS.balance, options);
  }

  /** All of an account's positions, with the time at which the venue was read for the oldest of them. */
  async getPositions(accountId: string, filter?: { symbol?: string }, options?: ListOptions): Promise<Api.Positions> {
    const path = `${accountPath(accountId)}/positions`;
    const pages: Api.PositionPage[] = [];
    for await (const page of this.#transport.pages<Api.PositionPage>(path, filter, options)) pages.push(page);
    const [checkedAt = ''] = pages.map((page) => page.checkedAt).sort();
    return { items: pages.flatMap(({ items }) => items), checkedAt };
  }

  /** Compares the account's recorded fills with a fresh reading of its positions at the venue. */
  async getReconciliation(accountId: string, options?: CallOptions): Promise<Api.Reconciliation> {
    return this.#transport.read(`${accountPath(accountId)}/reconciliation`, ANSWERS.reconciliation, options);
  }

  listOperations(filter?: Api.OperationFilter, options?: ListOptions): Items<Api.Operation> {
    return this.#transport.list('/v1/operations', filter, options);
  }

  listOrders(accountId: string, filter?: Api.OrderFilter, options?: ListOptions): Items<Api.Order> {
    return this.#transport.list(`${accountPath(accountId)}/orders`, filter, options);
  }

  listPositions(accountId: string, filter?: { symbol?: string }, options?: ListOptions): Items<Api.Position> {
    return this.#transport.list(`${accountPath(accountId)}/positions`, filter, options);
  }

  listExecutions(
    accountId: string,
    filter?: Api.Period & { symbol?: string },
    options?: ListOptions,
  ): Items<Api.AccountExecution> {
    return this.#transport.list(`${accountPath(accountId)}/executions`, filter, options);
  }

  /** The recorded fills on all accounts, oldest first. Without `from`, those of the last day. */
  async *listAllExecutions(filter?: Api.ExecutionFilter, options?: ExecutionOptions): Items<Api.AccountExecution> {
    for await (const { items, gaps } of this.#transport.pages<Api.ExecutionPage>('/v1/executions', filter, options)) {
      for (const gap of gaps) options?.onGap?.(gap);
      yield* items;
    }
  }

  /** The feed, oldest first. A cursor that is invalid or has expired throws a `RefusedError`. */
  events(options?: EventOptions): Items<Api.FeedItem> {
    return readFeed(this.#transport, options);
  }

  /** Any other route, with the same retries and errors. */
  request<T = unknown>(method: Method, path: string, options?: RequestOptions): Promise<Reply<T>> {
    return this.#transport.request(method, path, options);
  }
}
