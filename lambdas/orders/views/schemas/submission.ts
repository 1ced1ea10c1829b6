import * as z from 'zod';
import { SIDES } from '../../../domain/terms.ts';
import { component, decimal, id, time } from './common.ts';
import { Fills, Order, TERMS } from './order.ts';
import { Outcome, RejectionReason } from './outcome.ts';

const Key = z.strictObject({
  idempotencyKey: z.string().nullable(),
  keyExpiresAt: time
    .nullable()
    .describe("When the key's retention ends. Null until that is known, and on a batch's leg."),
  audit: z.strictObject({ actor: z.string(), reason: z.string().nullable(), key_id: id('key').optional() }),
});
export type KeyView = z.infer<typeof Key>;

export const Operation = component('Operation', 'One instruction for the venue, and what has become of it.', {
  operationId: id('op'),
  kind: z.enum(['place', 'cancel', 'amend', 'close']),
  outcome: Outcome,
  is_effective: z.boolean().nullable(),
  reason: RejectionReason.optional(),
  attempts: z
    .number()
    .describe('How often it has been sent. An attempt that never left, or was turned away unread, is not counted.'),
  numericCode: z.number().nullable().describe("The venue's own code. Null if the outcome was learnt by a lookup."),
  stringCode: z.string().nullable(),
  message: z.string(),
  accountId: id('acc'),
  batchId: id('bat').optional(),
  createdAt: time,
  sendBy: time.nullable(),
  ...Key.shape,
  venueOrderId: z.string().optional().describe("The order that it acts on, where that was named by the venue's id."),
  positionId: z.string().optional().describe('The position that it amends or closes.'),
  close: z
    .strictObject({ quantity: decimal.nullable().describe('Null for the whole position.'), ...Fills.shape })
    .optional()
    .describe('The fills of a close.'),
  order: Order.optional().describe('The order that it placed, or that it acts on.'),
  replacedOrder: Order.optional().describe('The old order of a replace. It may be canceled though this is rejected.'),
});
export type OperationView = z.infer<typeof Operation>;

export const Batch = component('Batch', "Several operations under one key. Each leg's own outcome is what counts.", {
  id: id('bat'),
  operationId: id('bat').describe('The same as `id`.'),
  kind: z.enum(['orders', 'cancel_all', 'liquidate', 'close_symbol']),
  outcome: Outcome,
  is_effective: z.boolean().nullable(),
  message: z.string().optional().describe('Why the legs may not be all that was asked for.'),
  remaining: z
    .array(z.strictObject({ id: z.string(), symbol: z.string(), side: z.enum(SIDES), quantity: decimal }))
    .nullish()
    .describe(
      'On a settled liquidation: the positions in its scope that are still open. Null if the venue could not be read.',
    ),
  createdAt: time,
  ...Key.shape,
  legs: z.array(Operation).describe('A liquidation adds legs as it goes.'),
});
export type BatchView = z.infer<typeof Batch>;

export const Trade = z.union([Operation, Batch]).meta({ id: 'Trade', description: 'What a trading key leads to.' });

export const DryRun = component('DryRun', 'The orders that would be placed. Nothing was stored or sent.', {
  dryRun: z.literal(true),
  legs: z.array(
    z.strictObject({
      accountId: id('acc'),
      stage: z.number(),
      order: z.strictObject({ ...TERMS, clientOrderId: z.string().optional() }),
    }),
  ),
});
export type DryRunView = z.infer<typeof DryRun>;

const KEY_NAME = {
  key: z.string(),
  accountId: z.string().optional(),
  action: z.string().optional(),
  target: z.string().optional(),
};
const inUse = (shape: z.ZodRawShape, description: string): z.ZodType =>
  z.strictObject({ ...KEY_NAME, voided: z.literal(false), ...shape }).describe(description);

export const Voiding = z
  .union([
    z
      .strictObject({
        ...KEY_NAME,
        voided: z.literal(true),
        expired: Trade.optional().describe('Only in the replay of a void that release 0.1 made.'),
      })
      .describe('Nothing of this name has traded, and a delayed request will be refused.'),
    inUse(Operation.shape, 'The key has an operation, and this is it.'),
    inUse(Batch.shape, 'The key has a batch, and this is it.'),
    inUse(
      {},
      'The name is in use on an account that this API key cannot reach, or only by a call other than `action`.',
    ),
  ])
  .meta({ id: 'Voiding' });
