import * as z from 'zod';
import { component, decimal, time } from '../../../orders/views/schemas/common.ts';
import { FaultBody } from '../../../paper/faults.ts';
import { VenueRow } from './metatrader.ts';

export const PaperAccess = component('PaperAccess', "The way in to a paper account's controls.", {
  url: z.string().describe('The address of `/paper/control/{accountId}`.'),
  token: z.string().describe('It opens the controls, and cannot trade.'),
});

export const Ledger = component('PaperLedger', 'The truth, which no fault hides or delays.', {
  requests: z
    .array(
      z.strictObject({ time, actionType: z.string(), clientId: z.string().optional(), faults: z.array(z.string()) }),
    )
    .describe('Every trade request that arrived, with the faults that struck it.'),
  orders: z.array(VenueRow),
  deals: z.array(VenueRow),
  positions: z.array(VenueRow),
});

export const Faults = component('PaperFaults', 'The faults that are yet to strike.', { faults: z.array(FaultBody) });

export const Price = component('PaperPrice', "A symbol's price.", { symbol: z.string(), price: decimal });
