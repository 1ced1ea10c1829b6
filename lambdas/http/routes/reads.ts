import type { Account } from '../../accounts/account.ts';
import type { Context } from '../../core/context.ts';
import { notFound } from '../../core/refusal.ts';
import { readAccountFor } from '../../credentials/reach.ts';
import type { Batch, Trade } from '../../model/batch.ts';
import { accountIdOf, type Prefix, parsePublicId } from '../../model/id.ts';
import { isOrder, type Operation } from '../../model/operation.ts';
import { readBatch, readLegs } from '../../operations/batch-store.ts';
import { logFields } from '../../operations/log-fields.ts';
import { readOperation } from '../../operations/operation-store.ts';
import { reconcile } from '../../routing/reconcile.ts';
import { orderView } from '../../views/order.ts';
import { loggedOf, tradeView } from '../../views/trade.ts';
import { json } from '../reply.ts';
import { maySee, type Request, type Route, route } from '../route.ts';

interface Found {
  account?: Account;
  operation?: Operation;
  batch?: Batch;
}

/** Finds only what is the caller's. */
async function find({ event, caller, context }: Request, prefixes: Prefix[]): Promise<Found> {
  for (const prefix of prefixes) {
    const id = parsePublicId(prefix, event.pathParameters?.id ?? '');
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
  account && operation && reconcile({ context, account, hurried: true }, operation, { thorough: true });

export const readOrderRoute = route('GET /v1/orders/{id}', {
  read: (request) => find(request, ['ord']),
  async act(found, { context }) {
    const order = isOrder(found.operation) ? await refreshed(context, found) : undefined;
    return isOrder(order) ? { ...json(200, orderView(order)), logged: logFields(order) } : notFound('order');
  },
});

const readTradeRoute = (key: string, thing: string, prefixes: Prefix[]): Route =>
  route(key, {
    read: (request) => find(request, prefixes),
    async act(found, request) {
      const { context } = request;
      // A batch is read from the table alone: polling it must not spend the rate limit that its legs need.
      const trade: Trade | undefined = found.batch
        ? await readLegs(context, found.batch)
        : await refreshed(context, found);
      return trade && (await maySee(request, trade))
        ? { ...json(200, await tradeView(context, trade)), logged: loggedOf(trade) }
        : notFound(thing);
    },
  });

export const readOperationRoute = readTradeRoute('GET /v1/operations/{id}', 'operation', ['op', 'bat']);
export const readBatchRoute = readTradeRoute('GET /v1/batches/{id}', 'batch', ['bat']);
