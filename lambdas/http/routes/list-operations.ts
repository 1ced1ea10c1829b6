import { listAccounts, readAccount } from '../../accounts/account.ts';
import { notFound } from '../../core/refusal.ts';
import { listOrders, matches } from '../../orders/list-orders.ts';
import { OUTCOMES } from '../../orders/order.ts';
import { SERIAL } from '../../orders/order-id.ts';
import { ordersNamed } from '../../orders/order-keys.ts';
import { readQuery } from '../body.ts';
import { json } from '../reply.ts';
import { checkedAccountId, route } from '../route.ts';
import { choice, Fault, field, instant, integer, key, object, optional, text, validate } from '../schema.ts';
import { operationView } from '../views.ts';

const Query = object({
  idempotencyKey: optional(key),
  accountId: optional(text(64)),
  outcome: optional(choice(OUTCOMES)),
  from: optional(instant),
  to: optional(instant),
  limit: optional(integer(1, 200)),
  cursor: optional(field((value) => (SERIAL.test(value) ? value : new Fault('must be a nextCursor from this route')))),
});

export const listOperationsRoute = route('GET /v1/operations', {
  async read({ event, caller, context }) {
    const query = validate(Query, readQuery(event));
    const account = query.accountId && (await readAccount(context, caller.orgId, checkedAccountId(query.accountId)));
    return { query, account };
  },

  async act({ query, account }, { caller, context }) {
    const { idempotencyKey, accountId, limit = 50, cursor } = query;
    if (accountId && !account) return notFound('account');
    const filter = { outcome: query.outcome, fromMs: query.from, toMs: query.to };

    if (idempotencyKey !== undefined) {
      const named = await ordersNamed(context, caller, { key: idempotencyKey, accountId });
      return json(200, { items: named.filter((order) => matches(order, filter)).map(operationView), nextCursor: null });
    }
    const accountIds = accountId ? [accountId] : (await listAccounts(context, caller.orgId)).map(({ id }) => id);
    const { orders, nextCursor = null } = await listOrders(context, accountIds, filter, { limit, cursor });
    return json(200, { items: orders.map(operationView), nextCursor });
  },
});
