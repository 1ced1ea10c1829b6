import { listAccountsFor, readAccountFor } from '../../accounts/credentials/reach.ts';
import { isBatch, outcomeOfSubmission, type Submission } from '../../domain/batch.ts';
import { acceptedAtMs, SERIAL } from '../../domain/id.ts';
import { isOpen, isOrder, ORDER_STATUSES, OUTCOMES, statusOf } from '../../domain/operation.ts';
import { isMissing } from '../../domain/resolution.ts';
import { isSameSymbol, SIDES } from '../../domain/terms.ts';
import { submissionsNamed } from '../../orders/accept/named-submissions.ts';
import { listOperations } from '../../orders/store/list-operations.ts';
import { orderView } from '../../orders/views/order.ts';
import { submissionView } from '../../orders/views/submission.ts';
import type { Paging } from '../../platform/paging.ts';
import { notFound } from '../../platform/refusal.ts';
import { readQuery } from '../body.ts';
import { json, type Reply } from '../reply.ts';
import { checkedAccountId, maySee, readNamedAccount, route } from '../route.ts';
import { choice, cursor, instant, key, object, optional, pageLimit, text, validate } from '../schema.ts';

const PAGE = { from: optional(instant), to: optional(instant), limit: pageLimit, cursor: cursor(SERIAL) };

export const PageQuery = object(PAGE);

export const pagingIn = ({
  from,
  to,
  limit,
  cursor,
}: {
  from?: number;
  to?: number;
  limit: number;
  cursor?: string;
}): Paging => ({ fromMs: from, toMs: to, limit, cursor });

export const OperationsQuery = object({
  idempotencyKey: optional(key),
  accountId: optional(text(64)),
  outcome: optional(choice(OUTCOMES)),
  missing: optional(choice(['true'])),
  ...PAGE,
});

export const OrdersQuery = object({
  status: optional(choice(['open', ...ORDER_STATUSES])),
  symbol: optional(text(64)),
  side: optional(choice(SIDES)),
  ...PAGE,
});

const ONLY_OPEN: readonly unknown[] = [
  'open',
  'pending',
  'accepted',
  'pending_route',
  'unknown',
  'acknowledged',
  'partially_filled',
];

export const listOperationsRoute = route('GET /v1/operations', {
  async read({ event, caller, context }) {
    const query = validate(OperationsQuery, readQuery(event));
    const account = query.accountId && (await readAccountFor(context, caller, checkedAccountId(query.accountId)));
    return { query, account };
  },

  async act({ query, account }, request) {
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
      return reply(
        named.filter(
          (trade, index) =>
            visible[index] && where(trade) && inTime(acceptedAtMs(isBatch(trade) ? trade.batch.id : trade.id)),
        ),
        null,
      );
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
});

export const listOrdersRoute = route('GET /v1/accounts/{accountId}/orders', {
  read: async (request) => ({
    query: validate(OrdersQuery, readQuery(request.event)),
    account: await readNamedAccount(request),
  }),

  async act({ query: { status, symbol, side, ...paging }, account }, { context }) {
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
    return json(200, { items: items.filter(isOrder).map(orderView), nextCursor });
  },
});
