import * as z from 'zod';
import { EVENT_TYPES } from '../../../domain/events.ts';
import { SIDES } from '../../../domain/terms.ts';
import { component, id, time } from './common.ts';
import { Execution } from './order.ts';
import { Operation } from './submission.ts';

const ForcedClose = component('ForcedClose', 'A fill with which the venue closed a position by itself.', {
  accountId: id('acc'),
  cause: z.enum(['stop_loss', 'take_profit', 'stop_out']),
  ...Execution.shape,
  symbol: z.string().optional(),
  side: z.enum(SIDES).optional(),
  venueOrderId: z.string().optional(),
  positionId: z.string().optional(),
});

const ENVELOPE = { id: id('evt').describe('The same on every delivery of this event.'), timestamp: time };

export const WebhookEvent = z
  .union([
    z.strictObject({ ...ENVELOPE, type: z.enum(EVENT_TYPES), data: Operation }),
    z.strictObject({ ...ENVELOPE, type: z.literal('position.closed'), data: ForcedClose }),
  ])
  .meta({ id: 'WebhookEvent', description: 'What a webhook is sent, at least once and in no promised order.' });

export const Delivery = component('Delivery', 'An event that its webhook has not yet taken.', {
  status: z.enum(['retrying', 'failed']),
  attempts: z.number(),
  nextAttemptAt: time.nullable(),
  lastError: z.string().nullable(),
  event: WebhookEvent,
});
export type DeliveryView = z.infer<typeof Delivery>;
