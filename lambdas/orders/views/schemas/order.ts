import * as z from 'zod';
import { ORDER_STATUSES } from '../../../domain/operation.ts';
import { ORDER_TYPES, SIDES, TIMES_IN_FORCE } from '../../../domain/terms.ts';
import { component, decimal, id, time } from './common.ts';

const OrderStatus = z.enum(ORDER_STATUSES).meta({ id: 'OrderStatus' });

export const Execution = component('Execution', 'One fill.', {
  id: z.string().describe("The venue's id for it."),
  quantity: decimal,
  price: decimal,
  time: time.optional(),
});

const BracketLeg = component('BracketLeg', 'A stop-loss or take-profit. It is `waiting` until the order has filled.', {
  role: z.enum(['stop_loss', 'take_profit']),
  status: z.enum(['waiting', 'working', 'filled', 'canceled']),
  price: decimal,
  filledQuantity: decimal.optional(),
  averagePrice: decimal.optional(),
  venueOrderId: z.string().optional(),
});

export const TERMS = {
  symbol: z.string(),
  side: z.enum(SIDES),
  type: z.enum(ORDER_TYPES),
  quantity: decimal.optional(),
  notional: decimal.optional(),
  limitPrice: decimal.optional(),
  stopPrice: decimal.optional(),
  timeInForce: z.enum(TIMES_IN_FORCE),
  expiresAt: time.optional(),
  extendedHours: z.literal(true).optional(),
  stopLoss: decimal.optional(),
  takeProfit: decimal.optional(),
};

export const Fills = z.strictObject({
  filledQuantity: decimal.nullable(),
  averagePrice: decimal.nullable(),
  ref: z.string().describe('What Orderonce marks it with at the venue, so as to find it there again.'),
  venueOrderId: z.string().nullable(),
  venueStatus: z.string().nullable().describe("Its state in the venue's own words."),
  executions: z.array(Execution),
  duplicates: z
    .array(z.string())
    .optional()
    .describe(
      "The venue's ids of further orders with this ref. An attempt that was proven lost has arrived after all.",
    ),
  missingSince: time.optional().describe('It is working by our record, and the venue has not shown it since then.'),
  breaks: z
    .array(z.strictObject({ time, was: OrderStatus, became: OrderStatus }))
    .optional()
    .describe('Each time that the venue contradicted a status which had been called final.'),
});
export type FillsView = z.infer<typeof Fills>;

export const Order = component('Order', 'An order as it now stands. Null is what the venue has not said.', {
  id: id('ord'),
  accountId: id('acc'),
  operationId: id('op').describe('The operation that placed it.'),
  version: z.number().describe('Goes up with each change. Of two views of an order, keep the higher.'),
  status: OrderStatus,
  ...TERMS,
  clientOrderId: z.string().optional(),
  comment: z.string().optional(),
  ...Fills.shape,
  positionId: z.string().nullable(),
  legs: z.array(BracketLeg),
  replaces: id('ord').optional(),
  replacedBy: id('ord').optional(),
  createdAt: time,
});
export type OrderView = z.infer<typeof Order>;
