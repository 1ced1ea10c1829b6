import * as z from 'zod';
import { SIDES } from '../../../domain/terms.ts';
import { component, decimal, id } from '../../../orders/views/schemas/common.ts';
import { Execution } from '../../../orders/views/schemas/order.ts';

export const Balance = component('Balance', "An account's money. Null is what the venue does not say.", {
  currency: z.string().nullable(),
  balance: decimal.nullable(),
  equity: decimal.nullable(),
  available: decimal.nullable().describe('Free margin, or buying power.'),
});
export type BalanceView = z.infer<typeof Balance>;

export const Position = component('Position', 'An open position at the venue, whoever opened it.', {
  id: z.string().describe('The `positionId` to close it by.'),
  symbol: z.string(),
  side: z.enum(SIDES),
  quantity: decimal,
  averagePrice: decimal.optional(),
  stopLoss: decimal.optional(),
  takeProfit: decimal.optional(),
  unrealizedProfit: decimal.optional(),
});
export type PositionView = z.infer<typeof Position>;

export const AccountExecution = component('AccountExecution', "A fill from the venue's history of an account.", {
  ...Execution.shape,
  symbol: z.string().optional(),
  side: z.enum(SIDES).optional(),
  venueOrderId: z.string().optional(),
  positionId: z.string().optional(),
  operationId: id('op').nullable().describe('Null for a trade made outside Orderonce.'),
  orderId: id('ord').nullable(),
});
export type AccountExecutionView = z.infer<typeof AccountExecution>;
