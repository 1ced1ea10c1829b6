import type { Account } from '../../accounts/account.ts';
import { readAccountFor } from '../../accounts/credentials/reach.ts';
import type { Batch, Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { accountIdOf, type Prefix, parsePublicId } from '../../domain/id.ts';
import { isOrder, type Operation } from '../../domain/operation.ts';
import { reconcile } from '../../orders/send/reconcile.ts';
import { readBatch, readLegs } from '../../orders/store/batch-store.ts';
import { logFields } from '../../orders/store/log-fields.ts';
import { readOperation } from '../../orders/store/operation-store.ts';
import { orderView } from '../../orders/views/order.ts';
import { loggedOf, submissionView } from '../../orders/views/submission.ts';
import { notFound } from '../../platform/refusal.ts';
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
      const trade: Submission | undefined = found.batch
        ? await readLegs(context, found.batch)
        : await refreshed(context, found);
      return trade && (await maySee(request, trade))
        ? { ...json(200, await submissionView(context, trade)), logged: loggedOf(trade) }
        : notFound(thing);
    },
  });

export const readOperationRoute = readTradeRoute('GET /v1/operations/{id}', 'operation', ['op', 'bat']);
export const readBatchRoute = readTradeRoute('GET /v1/batches/{id}', 'batch', ['bat']);
