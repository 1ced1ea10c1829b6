import * as z from 'zod';
import { component, decimal, METAAPI, time, VenueRow } from '../api/responses.ts';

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

/** A fault is shown as it was given, so this is the request's schema. */
const Fault = z.any().meta({ override: { $ref: '#/components/schemas/PaperFault' } });

export const Faults = component('PaperFaults', 'The faults that are yet to strike.', { faults: z.array(Fault) });

export const Price = component('PaperPrice', "A symbol's price.", { symbol: z.string(), price: decimal });

export const PaperError = component('PaperError', 'An error from the paper venue.', METAAPI);
