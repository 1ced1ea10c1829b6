import * as z from 'zod';
import { Batch, DryRun, Operation, Voiding } from '../../../orders/views/schemas/submission.ts';
import { OrderBody } from '../../order-body.ts';
import { AllocationBody, BatchBody } from '../../routes/batches.ts';
import { AmendBody, CancelBody, ReplaceBody } from '../../routes/orders.ts';
import { CloseBody, FlattenBody } from '../../routes/positions.ts';
import { ResolveBody } from '../../routes/resolve.ts';
import { VoidBody } from '../../routes/void-key.ts';
import { BATCH_OUTCOMES, named, OPERATION_OUTCOMES, ok, placed, type Section } from '../description.ts';

const ACTING = { keyedBy: 'header_or_client_order_id', answers: OPERATION_OUTCOMES } as const;
const PLACING = { ...ACTING, answers: { ...OPERATION_OUTCOMES, ...placed(Operation) } };
const FLATTENING = { ...ACTING, body: named('FlattenRequest', FlattenBody), answers: BATCH_OUTCOMES };
const BATCHING = {
  keyedBy: 'header',
  answers: { ...BATCH_OUTCOMES, ...placed(Batch), ...ok(z.union([DryRun, Batch]), 'A dry run, or `no_change`.') },
} as const;

export const TRADING: Section = {
  name: 'Trading',
  description: 'Each call trades at most once under its key, and answers with its operation.',
  routes: {
    'POST /v1/accounts/{accountId}/orders': {
      operationId: 'placeOrder',
      summary: 'Place an order',
      body: named('OrderRequest', OrderBody, 'Give `quantity` or `notional`. `type` is `market` by default.'),
      ...PLACING,
    },
    'POST /v1/orders/{id}/cancel': {
      operationId: 'cancelOrder',
      summary: 'Cancel an order',
      description:
        'It is repeated until the order has ended. If the order filled first, the cancel is `rejected`, and shows the fill.',
      body: named('CancelRequest', CancelBody),
      ...ACTING,
    },
    'PATCH /v1/orders/{id}': {
      operationId: 'amendOrder',
      summary: 'Amend an order in place',
      body: named('AmendRequest', AmendBody, 'Give at least one level. "0" takes a stop-loss or take-profit off.'),
      ...ACTING,
    },
    'POST /v1/orders/{id}/replace': {
      operationId: 'replaceOrder',
      summary: 'Cancel an order, and place another',
      description: 'The new order is sent only once the cancel is proven, less what the old one filled.',
      body: named('ReplaceRequest', ReplaceBody, 'The fields that change.'),
      ...PLACING,
    },
    'POST /v1/accounts/{accountId}/positions/{positionId}/close': {
      operationId: 'closePosition',
      summary: 'Close a position',
      body: named('CloseRequest', CloseBody, 'Without `quantity`, all of it is closed.'),
      ...ACTING,
    },
    'POST /v1/accounts/{accountId}/cancel-all': {
      operationId: 'cancelAll',
      summary: 'Cancel all working orders',
      description: 'They are fixed at acceptance, so a retry never touches a later one.',
      ...FLATTENING,
    },
    'POST /v1/accounts/{accountId}/liquidate': {
      operationId: 'liquidate',
      summary: 'Cancel all working orders, and close all positions',
      description:
        'It also closes what those orders open meanwhile, and ends by saying what is `remaining`. It spares later orders.',
      ...FLATTENING,
    },
    'POST /v1/batches': {
      operationId: 'placeBatch',
      summary: 'Place many orders under one key',
      description: 'One bad leg refuses the whole batch. After that, each leg has its own outcome.',
      body: named('BatchRequest', BatchBody),
      ...BATCHING,
    },
    'POST /v1/allocations': {
      operationId: 'placeAllocation',
      summary: 'Split one order over accounts',
      description: 'Shares are whole lots, and sum exactly to `quantity`.',
      body: named('AllocationRequest', AllocationBody),
      ...BATCHING,
    },
    'POST /v1/operations/{id}/resolve': {
      operationId: 'resolveOperation',
      summary: 'Settle an unknown, or end a missing order, by hand',
      description:
        'It is audited, and sends nothing. The venue is asked first, and `rejected` is refused during the quiet period.',
      body: named(
        'ResolveRequest',
        ResolveBody,
        'Give `outcome`, `status` or both. `filled` needs the `quantity` and average `price` of the fills.',
      ),
      answers: ok(Operation, 'As it now stands.'),
    },
    'POST /v1/idempotency-keys/void': {
      operationId: 'voidKey',
      summary: 'Make sure of a key whose call went unanswered',
      description: 'Gives what has traded under this name, if anything has, and otherwise burns the name for good.',
      body: named('VoidRequest', VoidBody, 'Without `accountId`, it covers every account that the API key reaches.'),
      answers: ok(Voiding, 'What has become of the key.'),
    },
  },
};
