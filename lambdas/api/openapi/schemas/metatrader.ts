import * as z from 'zod';
import { component, id } from '../../../orders/views/schemas/common.ts';
import { Outcome } from '../../../orders/views/schemas/outcome.ts';

export const TradeResult = component('MetaTraderResult', "MetaApi's answer to a trade, with its outcome.", {
  numericCode: z.number().describe("MetaTrader's return code. It always agrees with `outcome`."),
  stringCode: z.string(),
  message: z.string(),
  orderId: z.string().optional().describe("The broker's ticket."),
  positionId: z.string().optional(),
  outcome: Outcome.exclude(['pending']).describe('As on `/v1`, but what cannot be sent at once is `rejected`.'),
  is_effective: z.boolean().nullable().optional().describe('Only under `/mt4` and `/mt5`. Null while unknown.'),
  operationId: id('op', 'bat'),
});
export type TradeResultView = z.infer<typeof TradeResult>;

/** The one open object: its members are the venue's to choose. */
export const VenueRow = z.looseObject({}).meta({
  id: 'MetaTraderRow',
  description: "An order, deal, position or account, as MetaApi's protocol has it.",
});
