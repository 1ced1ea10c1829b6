import type * as z from 'zod/mini';
import { allocate } from '../../domain/allocate.ts';
import { publicId } from '../../domain/id.ts';
import {
  type BatchIntent,
  type CheckedLeg,
  checkBatch,
  type LegIntent,
  ON_REFUSAL,
} from '../../orders/accept/check-batch.ts';
import { loadAdmissionStates, MAX_BATCH_ORDERS, placeBatch } from '../../orders/accept/place-batch.ts';
import { type Refusal, refuseField } from '../../platform/refusal.ts';
import { LegBody, legIntent } from '../leg-body.ts';
import { COMMON, ORDER, orderIntent } from '../order-body.ts';
import { json, Refused, type Reply } from '../reply.ts';
import { type Authenticated, callOf, openapi, route, type View } from '../route.ts';
import { accountId, choice, flag, list, object, optional, positiveDecimal } from '../schema.ts';
import { executeTrading, loadTrading } from '../trading-route.ts';

const dryRun = optional(flag);
const onRefusal = optional(choice(ON_REFUSAL));

const BatchBody = object({
  orders: list(LegBody, MAX_BATCH_ORDERS),
  sendBy: COMMON.sendBy,
  ifLost: ORDER.ifLost,
  allowDuplicate: COMMON.allowDuplicate,
  onRefusal,
  stopOnRejection: optional(flag),
  dryRun,
});

const { notional: _notional, ...SPLITTABLE } = ORDER;
const AllocationBody = object({
  ...SPLITTABLE,
  quantity: positiveDecimal,
  lotStep: positiveDecimal,
  accounts: list(object({ accountId, weight: positiveDecimal }), MAX_BATCH_ORDERS),
  onRefusal,
  dryRun,
});

interface Basket extends BatchIntent {
  allowDuplicate?: boolean;
  dryRun?: boolean;
}

function batchBasket(body: z.infer<typeof BatchBody>): Basket {
  const { orders: rows, sendBy, ifLost, allowDuplicate, ...rest } = body;
  const legs = rows.map((row, index) => legIntent(row, { sendBy, ifLost, allowDuplicate }, `orders.${index}`));
  return { legs, allowDuplicate, ...rest };
}

function allocationBasket(body: z.infer<typeof AllocationBody>): Basket {
  const { accounts, lotStep, onRefusal, dryRun, ...order } = body;
  const shares = allocate(
    order.quantity,
    lotStep,
    accounts.map(({ weight }) => weight),
  );
  const repeated = accounts.findIndex(
    (one, index) => accounts.findIndex(({ accountId }) => accountId === one.accountId) < index,
  );
  if (!shares) throw new Refused(refuseField('quantity', 'must be a whole number of lotStep'));
  if (repeated >= 0) throw new Refused(refuseField(`accounts.${repeated}.accountId`, 'is given twice'));

  const legs = accounts.flatMap(({ accountId }, index) =>
    shares[index] === '0'
      ? []
      : [{ ...orderIntent(accountId, { ...order, quantity: shares[index] }), stage: 0, path: `accounts.${index}` }],
  );
  return { legs, allowDuplicate: order.allowDuplicate, onRefusal, dryRun };
}

/** Unlike one order's, a basket's reads are many, so they wait until the API key is known to be good. */
async function placeBasket(request: Authenticated, basket: Basket): Promise<Reply | Refusal> {
  const { caller, context } = request;
  const { allowDuplicate = false, dryRun } = basket;
  if (!dryRun) {
    const loaded = await loadTrading(request, { build: (call) => placeBatch(context, call, basket), allowDuplicate });
    return executeTrading(request, loaded);
  }

  const states = await loadAdmissionStates(context, caller, basket.legs);
  const checked = await checkBatch(context, callOf(request, 'unknown'), basket, states, { dryRun });
  if (checked.kind === 'refused') return checked;
  const legs = basket.legs.map((leg, index) => dryRunLeg(leg, checked.legs[index] as CheckedLeg));
  return json(200, { dryRun: true, legs } satisfies View<'BatchDryRun'>);
}

function dryRunLeg(leg: LegIntent, checked: CheckedLeg): View<'BatchDryRun'>['legs'][number] {
  const { accountId, stage, instruction, clientOrderId } = leg;
  const skipped = checked.kind === 'skipped' ? checked.skip : undefined;
  if (instruction.kind === 'place')
    return { accountId, stage, order: { ...instruction.terms, clientOrderId }, skipped };
  const target = instruction.kind === 'close' ? instruction : instruction.target;
  const orderId = 'orderId' in target ? publicId('ord', target.orderId) : undefined;
  const positionId = 'positionId' in target ? target.positionId : undefined;
  return { accountId, stage, action: instruction.kind, orderId, positionId, skipped };
}

export const BATCH_ROUTES = [
  route('POST /v1/batches', {
    access: 'trade',
    body: BatchBody,
    docs: openapi({
      operationId: 'placeBatch',
      summary: 'Place, cancel, amend or close many orders under one key',
      description:
        'One refused leg refuses the whole batch, unless `onRefusal` is `skip`. After that, each leg has its own outcome.',
      body: ['BatchRequest', "A leg's `action` is `place` by default."],
      keyedBy: 'header',
      outcome: 'Batch',
      responses: {
        200: ['BatchOrDryRun', 'A dry run, or `no_change`.'],
        201: ['Batch', 'At the venue: `applied` or `partial`.', 'Location'],
      },
    }),
    handle: async (request) => placeBasket(request, batchBasket(request.body())),
  }),

  route('POST /v1/allocations', {
    access: 'trade',
    body: AllocationBody,
    docs: openapi({
      operationId: 'placeAllocation',
      summary: 'Split one order over accounts',
      description: 'Shares are whole lots, and sum exactly to `quantity`.',
      body: ['AllocationRequest'],
      keyedBy: 'header',
      outcome: 'PlacementBatch',
      responses: { 200: ['AllocationOrDryRun', 'A dry run, or `no_change`.'] },
    }),
    handle: async (request) => placeBasket(request, allocationBasket(request.body())),
  }),
];
