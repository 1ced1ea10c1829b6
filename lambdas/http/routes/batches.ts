import { refuseField } from '../../core/refusal.ts';
import { allocate } from '../../model/allocate.ts';
import type { DryRunView } from '../../openapi/schemas/trade.ts';
import { type BatchOrder, checkBatch, MAX_BATCH_ORDERS, placeBatch, readScenes } from '../../trading/place-batch.ts';
import { readBody } from '../body.ts';
import { COMMON, ORDER, orderIntent } from '../order-body.ts';
import { Refused } from '../refused.ts';
import { json } from '../reply.ts';
import { callOf, type Route, route } from '../route.ts';
import { accountId, flag, integer, list, object, optional, positiveDecimal, validate } from '../schema.ts';
import { beginTrade, finishTrade } from '../trading.ts';

const dryRun = optional(flag);

export const BatchBody = object({
  orders: list(object({ accountId, stage: optional(integer(0, 100)), ...ORDER }), MAX_BATCH_ORDERS),
  sendBy: COMMON.sendBy,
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
  const { orders: rows, sendBy, allowDuplicate, ...rest } = validate(BatchBody, body);
  const orders = rows.map(({ accountId, stage = 0, ...row }, index) => {
    const order = { ...row, sendBy: row.sendBy ?? sendBy, allowDuplicate: row.allowDuplicate ?? allowDuplicate };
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

function basketRoute(key: string, readBasket: (body: unknown) => Basket): Route {
  return route(key, {
    async read(request) {
      const { event, caller, context } = request;
      const { orders, allowDuplicate = false, dryRun } = readBasket(readBody(event));
      if (dryRun) return { orders, scenes: await readScenes(context, caller, orders) };
      return beginTrade(request, { command: (call) => placeBatch(context, call, orders), allowDuplicate });
    },

    async act(loaded, request) {
      if ('first' in loaded) return finishTrade(request, loaded);
      const checked = await checkBatch(request.context, callOf(request, 'unknown'), loaded.orders, loaded.scenes, {
        dryRun: true,
      });
      if (!Array.isArray(checked)) return checked;
      const legs = loaded.orders.map(({ accountId, stage, instruction, clientOrderId }) => ({
        accountId,
        stage,
        order: { ...instruction.terms, clientOrderId },
      }));
      return json(200, { dryRun: true, legs } satisfies DryRunView);
    },
  });
}

export const batchRoute = basketRoute('POST /v1/batches', readBatch);
export const allocationRoute = basketRoute('POST /v1/allocations', readAllocation);
