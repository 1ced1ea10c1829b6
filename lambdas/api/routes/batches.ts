import { allocate } from '../../domain/allocate.ts';
import {
  type BatchOrder,
  checkBatch,
  loadAdmissionStates,
  MAX_BATCH_ORDERS,
  placeBatch,
} from '../../orders/accept/place-batch.ts';
import type { DryRunView } from '../../orders/views/schemas/submission.ts';
import { refuseField } from '../../platform/refusal.ts';
import { readBody } from '../body.ts';
import { COMMON, ORDER, orderIntent } from '../order-body.ts';
import { Refused } from '../refused.ts';
import { json } from '../reply.ts';
import { callOf, plainRoute, type Route } from '../route.ts';
import { accountId, flag, integer, list, object, optional, positiveDecimal, validate } from '../schema.ts';
import { executeTrading, loadTrading } from '../trading.ts';

const dryRun = optional(flag);

export const BatchBody = object({
  orders: list(object({ accountId, stage: optional(integer(0, 100)), ...ORDER }), MAX_BATCH_ORDERS),
  sendBy: COMMON.sendBy,
  ifLost: ORDER.ifLost,
  allowDuplicate: COMMON.allowDuplicate,
  dryRun,
});

const { notional: _notional, ...SPLITTABLE } = ORDER;
export const AllocationBody = object({
  ...SPLITTABLE,
  quantity: positiveDecimal,
  lotStep: positiveDecimal,
  accounts: list(object({ accountId, weight: positiveDecimal }), MAX_BATCH_ORDERS),
  dryRun,
});

interface Basket {
  orders: BatchOrder[];
  allowDuplicate?: boolean;
  dryRun?: boolean;
}

function readBatch(body: unknown): Basket {
  const { orders: rows, sendBy, ifLost, allowDuplicate, ...rest } = validate(BatchBody, body);
  const orders = rows.map(({ accountId, stage = 0, ...row }, index) => {
    const order = {
      ...row,
      sendBy: row.sendBy ?? sendBy,
      ifLost: row.ifLost ?? ifLost,
      allowDuplicate: row.allowDuplicate ?? allowDuplicate,
    };
    return { ...orderIntent(accountId, order, `orders.${index}.`), stage, path: `orders.${index}` };
  });
  return { orders, allowDuplicate, ...rest };
}

function readAllocation(body: unknown): Basket {
  const { accounts, lotStep, dryRun, ...order } = validate(AllocationBody, body);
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

  const orders = accounts.flatMap(({ accountId }, index) =>
    shares[index] === '0'
      ? []
      : [{ ...orderIntent(accountId, { ...order, quantity: shares[index] }), stage: 0, path: `accounts.${index}` }],
  );
  return { orders, allowDuplicate: order.allowDuplicate, dryRun };
}

/** Unlike one order's, a basket's reads are many, so they wait until the API key is known to be good. */
const basketRoute = (key: string, readBasket: (body: unknown) => Basket): Route =>
  plainRoute(key, async (request) => {
    const { event, caller, context } = request;
    const { orders, allowDuplicate = false, dryRun } = readBasket(readBody(event));
    if (!dryRun) {
      const loaded = await loadTrading(request, {
        toTrade: (call) => placeBatch(context, call, orders),
        allowDuplicate,
      });
      return executeTrading(request, loaded);
    }

    const states = await loadAdmissionStates(context, caller, orders);
    const checked = await checkBatch(context, callOf(request, 'unknown'), orders, states, { dryRun });
    if (!Array.isArray(checked)) return checked;
    const legs = orders.map(({ accountId, stage, instruction, clientOrderId }) => ({
      accountId,
      stage,
      order: { ...instruction.terms, clientOrderId },
    }));
    return json(200, { dryRun: true, legs } satisfies DryRunView);
  });

export const batchRoute = basketRoute('POST /v1/batches', readBatch);
export const allocationRoute = basketRoute('POST /v1/allocations', readAllocation);
