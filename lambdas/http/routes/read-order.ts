import { readAccount } from '../../accounts/account.ts';
import { notFound } from '../../core/refusal.ts';
import type { Order } from '../../orders/order.ts';
import { accountIdOf, parsePublicId } from '../../orders/order-id.ts';
import { logFields, readOrder } from '../../orders/order-store.ts';
import { reconcile } from '../../routing/reconcile.ts';
import { json } from '../reply.ts';
import { type Route, route } from '../route.ts';
import { operationView, orderView } from '../views.ts';

function readRoute(thing: string, prefix: 'ord' | 'op', view: (order: Order) => object): Route {
  return route(`GET /v1/${thing}s/{id}`, {
    async read({ event, caller, context }) {
      const id = parsePublicId(prefix, event.pathParameters?.id ?? '');
      if (!id) return [];
      return Promise.all([readAccount(context, caller.orgId, accountIdOf(id)), readOrder(context, id)]);
    },

    async act([account, known], { context }) {
      if (!account || !known) return notFound(thing);
      const order = await reconcile(context, account, known, { limitMs: account.venue.timeoutMs, withPrice: true });
      return { ...json(200, view(order)), logged: logFields(order) };
    },
  });
}

export const readOrderRoute = readRoute('order', 'ord', orderView);
export const readOperationRoute = readRoute('operation', 'op', operationView);
