import type { Account } from '../../accounts/account.ts';
import { listAccountsFor, readAccountFor } from '../../accounts/credentials/reach.ts';
import { type Batch, isBatch, outcomeOfSubmission, type Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { acceptedAtMs, accountIdOf, type Prefix, parsePublicId } from '../../domain/id.ts';
import { isOpen, isOrder, type Operation, ORDER_STATUSES, OUTCOMES, statusOf } from '../../domain/operation.ts';
import { isMissing } from '../../domain/resolution.ts';
import { isSameSymbol, SIDES } from '../../domain/terms.ts';
import { submissionsNamed } from '../../orders/accept/named-submissions.ts';
import { reconcileForCaller } from '../../orders/send/reconcile.ts';
import { readBatch, readLegs } from '../../orders/store/batch-store.ts';
import { listOperations } from '../../orders/store/list-operations.ts';
import { logFields } from '../../orders/store/log-fields.ts';
import { readOperation } from '../../orders/store/operation-store.ts';
import { asChecked, orderView } from '../../orders/views/order.ts';
import { loggedOf, submissionView } from '../../orders/views/submission.ts';
import { notFound, type Refusal } from '../../platform/refusal.ts';
import { PAGE, pagingIn } from '../paging.ts';
import { json, type Reply } from '../reply.ts';
import {
  type Authenticated,
  checkedAccountId,
  maySee,
  openapi,
  type Request,
  readNamedAccount,
  route,
} from '../route.ts';
import { choice, key, object, optional, text } from '../schema.ts';

interface Found {
  account?: Account;
  operation?: Operation;
  batch?: Batch;
}

/** Finds only what is the caller's. */
async function find({ param, caller, context }: Request, prefixes: Prefix[]): Promise<Found> {
  for (const prefix of prefixes) {
    const id = parsePublicId(prefix, param('id'));
    if (!id) continue;
    if (prefix === 'bat') {
      const batch = await readBatch(context, id);
      return batch?.orgId === caller.orgId ? { batch } : {};
    }
    const [account, operation] = await Promise.all([
      readAccountFor(context, caller, accountIdOf(id)),
      readOperation(context, id),
    ]);
    return account ? { account, operation } : {};
  }
  return {};
}

const refreshed = async (context: Context, { account, operation }: Found): Promise<Operation | undefined> =>
  account &&
  operation &&
  asChecked(await reconcileForCaller({ context, account, hurried: true }, operation, { thorough: true }), account);

async function foundReply(request: Authenticated, found: Found, thing: string): Promise<Reply | Refusal> {
  const { context } = request;
  // A batch is read from the table alone: polling it must not spend the rate limit that its legs need.
  const trade = found.batch ? await readLegs(context, found.batch) : await refreshed(context, found);
  return trade && (await maySee(request, trade))
    ? { ...json(200, await submissionView(context, trade)), logged: loggedOf(trade) }
    : notFound(thing);
}

const ONLY_OPEN: readonly unknown[] = [
  'open',
  'pending',
  'accepted',
  'pending_route',
  'unknown',
  'acknowledged',
  'partially_filled',
];

export const READ_ROUTES = [
  route('GET /v1/orders/{id}', {
    access: 'read',
    docs: openapi({
      operationId: 'getOrder',
      summary: 'Read an order',
      responses: {
        200: ['Order', 'The order, refreshed from the venue if it may have changed and the rate limit has room.'],
      },
    }),
    load: (request) => find(request, ['ord']),
    async handle({ context }, found) {
      const order = isOrder(found.operation) ? await refreshed(context, found) : undefined;
      return isOrder(order) ? { ...json(200, orderView(order)), logged: logFields(order) } : notFound('order');
    },
  }),

  route('GET /v1/operations/{id}', {
    access: 'read',
    docs: openapi({
      operationId: 'getOperation',
      summary: 'Read an operation',
      responses: { 200: ['Trade', 'The operation, whatever its outcome; or the batch, for the id of one.'] },
    }),
    load: (request) => find(request, ['op', 'bat']),
    handle: (request, found) => foundReply(request, found, 'operation'),
  }),

  route('GET /v1/batches/{id}', {
    access: 'read',
    docs: openapi({
      operationId: 'getBatch',
      summary: 'Read a batch',
      responses: { 200: ['Batch', 'The batch, whatever its outcome. The venue is not asked.'] },
    }),
    load: (request) => find(request, ['bat']),
    handle: (request, found) => foundReply(request, found, 'batch'),
  }),

  route('GET /v1/operations', {
    access: 'read',
    query: object({
      idempotencyKey: optional(key),
      accountId: optional(text(64)),
      outcome: optional(choice(OUTCOMES)),
      missing: optional(choice(['true'])),
      ...PAGE,
    }),
    docs: openapi({
      operationId: 'listOperations',
      summary: 'List operations, or find one by its key',
      description: 'An empty list does not prove that a request will never arrive. To be sure, void its key.',
      responses: { 200: ['Page<Trade>', 'Newest first.'] },
    }),
    async load(request) {
      const { caller, context } = request;
      const query = request.query();
      const account = query.accountId && (await readAccountFor(context, caller, checkedAccountId(query.accountId)));
      return { query, account };
    },

    async handle(request, { query, account }) {
      const { caller, context, credential } = request;
      const { idempotencyKey, accountId, outcome, missing } = query;
      if (accountId && !account) return notFound('account');
      const where = (trade: Submission): boolean =>
        (!outcome || outcome === outcomeOfSubmission(trade)) && (!missing || (!isBatch(trade) && isMissing(trade)));
      const reply = async (trades: Submission[], nextCursor: string | null): Promise<Reply> =>
        json(200, { items: await Promise.all(trades.map((trade) => submissionView(context, trade))), nextCursor });

      if (idempotencyKey !== undefined) {
        const named = await submissionsNamed(context, caller, { key: idempotencyKey, accountId });
        const visible = await Promise.all(named.map((trade) => maySee(request, trade)));
        const { from = 0, to = Infinity } = query;
        const inTime = (atMs: number): boolean => atMs >= from && atMs < to;
        const isShown = (trade: Submission, index: number) =>
          visible[index] && where(trade) && inTime(acceptedAtMs(isBatch(trade) ? trade.batch.id : trade.id));
        return reply(named.filter(isShown), null);
      }
      const accountIds = accountId
        ? [accountId]
        : (await listAccountsFor(context, caller, credential.grant)).map(({ id }) => id);
      const { items, nextCursor } = await listOperations(context, accountIds, {
        ...pagingIn(query),
        onlyOpen: ONLY_OPEN.includes(outcome) || missing !== undefined,
        where,
      });
      return reply(items, nextCursor);
    },
  }),

  route('GET /v1/accounts/{accountId}/orders', {
    access: 'read',
    query: object({
      status: optional(choice(['open', ...ORDER_STATUSES])),
      symbol: optional(text(64)),
      side: optional(choice(SIDES)),
      ...PAGE,
    }),
    docs: openapi({
      operationId: 'listOrders',
      summary: "List an account's orders",
      responses: { 200: ['Page<Order>', 'Newest first.'] },
    }),
    load: async (request) => ({ query: request.query(), account: await readNamedAccount(request) }),
    async handle({ context }, { query: { status, symbol, side, ...paging }, account }) {
      if (!account) return notFound('account');
      const { items, nextCursor } = await listOperations(context, [account.id], {
        ...pagingIn(paging),
        onlyOpen: ONLY_OPEN.includes(status),
        where: (order) =>
          isOrder(order) &&
          (!status || (status === 'open' ? isOpen(order) : status === statusOf(order))) &&
          (!symbol || isSameSymbol(symbol, order.instruction.terms.symbol)) &&
          (!side || side === order.instruction.terms.side),
      });
      return json(200, {
        items: items.filter(isOrder).map((order) => orderView(asChecked(order, account))),
        nextCursor,
      });
    },
  }),
];
