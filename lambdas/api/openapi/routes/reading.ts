import { pageOf } from '../../../orders/views/schemas/common.ts';
import { Order } from '../../../orders/views/schemas/order.ts';
import { Batch, Trade } from '../../../orders/views/schemas/submission.ts';
import { Traces } from '../../../orders/views/schemas/trace.ts';
import { OperationsQuery, OrdersQuery } from '../../routes/lists.ts';
import { TraceQuery } from '../../routes/trace.ts';
import { ExecutionsQuery, PositionsQuery } from '../../routes/venue-reads.ts';
import { ok, type Section } from '../description.ts';
import { AccountExecution, Balance, Position } from '../schemas/holdings.ts';

export const READING: Section = {
  name: 'Reading',
  description: 'Orders, operations, and what an account holds.',
  routes: {
    'GET /v1/orders/{id}': {
      operationId: 'getOrder',
      summary: 'Read an order',
      answers: ok(Order, 'The order, refreshed from the venue if it may have changed.'),
    },
    'GET /v1/operations/{id}': {
      operationId: 'getOperation',
      summary: 'Read an operation',
      answers: ok(Trade, 'The operation, whatever its outcome; or the batch, for the id of one.'),
    },
    'GET /v1/batches/{id}': {
      operationId: 'getBatch',
      summary: 'Read a batch',
      answers: ok(Batch, 'The batch, whatever its outcome. The venue is not asked.'),
    },
    'GET /v1/operations': {
      operationId: 'listOperations',
      summary: 'List operations, or find one by its key',
      description: 'An empty list does not prove that a request will never arrive. To be sure, void its key.',
      query: OperationsQuery,
      answers: ok(pageOf(Trade), 'Newest first.'),
    },
    'GET /v1/trace': {
      operationId: 'trace',
      summary: 'Tell the whole story of an order, from any of its ids',
      description:
        "`id` is a key, a `clientOrderId`, a ref, or the id of an order, operation, batch, workflow execution or correction. With `accountId`, it may be the venue's id for an order, an execution or a position.",
      query: TraceQuery,
      answers: ok(Traces, 'One for each thing that goes by this id.'),
    },
    'GET /v1/accounts/{accountId}/orders': {
      operationId: 'listOrders',
      summary: "List an account's orders",
      query: OrdersQuery,
      answers: ok(pageOf(Order), 'Newest first.'),
    },
    'GET /v1/accounts/{accountId}/positions': {
      operationId: 'listPositions',
      summary: "List an account's positions",
      query: PositionsQuery,
      answers: ok(pageOf(Position), 'From the venue.'),
    },
    'GET /v1/accounts/{accountId}/executions': {
      operationId: 'listExecutions',
      summary: "List an account's fills",
      query: ExecutionsQuery,
      answers: ok(pageOf(AccountExecution), 'From the venue, oldest first. By default, those of the last day.'),
    },
    'GET /v1/accounts/{accountId}/balance': {
      operationId: 'getBalance',
      summary: "Read an account's balance",
      answers: ok(Balance, 'From the venue.'),
    },
  },
};
