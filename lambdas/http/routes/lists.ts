import { listAccounts, readAccount } from '../../accounts/account.ts';
import { isBatch } from '../../batches/batch.ts';
import { notFound } from '../../core/refusal.ts';
import { SERIAL } from '../../operations/id.ts';
import { isSelected, listOperations, type Selection } from '../../operations/list-operations.ts';
import { isOpen, isOrder, ORDER_STATUSES, OUTCOMES, outcomeOf, statusOf } from '../../operations/operation.ts';
import { tradesNamed } from '../../orders/named-trades.ts';
import { SIDES } from '../../orders/terms.ts';
import { readQuery } from '../body.ts';
import { json } from '../reply.ts';
import { checkedAccountId, readNamedAccount, route } from '../route.ts';
import { choice, cursor, instant, key, object, optional, pageLimit, text, validate } from '../schema.ts';
import { orderView } from '../views/order.ts';
import { outcomeOfTrade, tradeView } from '../views/trade.ts';

const PAGE = { from: optional(instant), to: optional(instant), limit: pageLimit, cursor: cursor(SERIAL) };

const OperationsQuery = object({
  idempotencyKey: optional(key),
  accountId: optional(text(64)),
  outcome: optional(choice(OUTCOMES)),
  ...PAGE,
});

const OrdersQuery = object({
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
    const account = query.accountId && (await readAccount(context, caller.orgId, checkedAccountId(query.accountId)));
    return { query, account };
  },

  async act({ query: { idempotencyKey, accountId, outcome, from, to, ...paging }, account }, { caller, context }) {
    if (accountId && !account) return notFound('account');
    const selection: Selection = {
      ...paging,
      fromMs: from,
      toMs: to,
      onlyOpen: ONLY_OPEN.includes(outcome),
      where: (operation) => !outcome || outcome === outcomeOf(operation),
    };

    if (idempotencyKey !== undefined) {
      const named = await tradesNamed(context, caller, { key: idempotencyKey, accountId });
      const selected = named.filter((trade) =>
        isBatch(trade) ? !outcome || outcome === outcomeOfTrade(trade) : isSelected(trade, selection),
      );
      return json(200, {
        items: await Promise.all(selected.map((trade) => tradeView(context, trade))),
        nextCursor: null,
      });
    }
    const accountIds = accountId ? [accountId] : (await listAccounts(context, caller.orgId)).map(({ id }) => id);
    const { operations, nextCursor = null } = await listOperations(context, accountIds, selection);
    return json(200, {
      items: await Promise.all(operations.map((operation) => tradeView(context, operation))),
      nextCursor,
    });
  },
});

export const listOrdersRoute = route('GET /v1/accounts/{accountId}/orders', {
  read: async (request) => ({
    query: validate(OrdersQuery, readQuery(request.event)),
    account: await readNamedAccount(request),
  }),

  async act({ query: { status, symbol, side, from, to, ...paging }, account }, { context }) {
    if (!account) return notFound('account');
    const { operations, nextCursor = null } = await listOperations(context, [account.id], {
      ...paging,
      fromMs: from,
      toMs: to,
      onlyOpen: ONLY_OPEN.includes(status),
      where: (order) =>
        isOrder(order) &&
        (!status || (status === 'open' ? isOpen(order) : status === statusOf(order))) &&
        (!symbol || symbol === order.instruction.terms.symbol) &&
        (!side || side === order.instruction.terms.side),
    });
    return json(200, { items: operations.filter(isOrder).map(orderView), nextCursor });
  },
});
