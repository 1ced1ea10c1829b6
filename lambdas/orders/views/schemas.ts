import * as z from 'zod';
import type { Cause } from '../../domain/fill.ts';
import type * as operation from '../../domain/operation.ts';
import { ORDER_STATUSES, type Step } from '../../domain/operation.ts';
import { ORDER_TYPES, SIDES, TERM_KINDS, TERM_NAMES, type Terms, TIMES_IN_FORCE } from '../../domain/terms.ts';

/**
 * The schemas of the views in this folder. Functions import only their types, so none of this is in a bundle. Objects
 * are strict, so that a member which nobody has described fails the tests.
 */

export const decimal = z
  .string()
  .regex(/^-?\d+(\.\d*[1-9])?$/)
  .meta({
    id: 'Decimal',
    description: 'An exact number, with no exponent and no trailing zeros.',
    examples: ['1.085'],
  });

export const time = z.string().meta({ format: 'date-time' });

export const id = (...prefixes: string[]): z.ZodString =>
  z.string().regex(new RegExp(prefixes.map((prefix) => `^${prefix}_`).join('|')));

/** An object that the document has once, under its name. */
export const component = <Shape extends z.ZodRawShape>(name: string, description: string, shape: Shape) =>
  z.strictObject(shape).meta({ id: name, description });

/** A `Record` over a union of names, as an enum that says what each means. The compiler then misses none. */
const explained = <Name extends string>(meanings: Record<Name, string>, lead: string) =>
  z
    .enum(Object.keys(meanings) as Name[])
    .describe(
      [`${lead}\n`, ...Object.entries(meanings).map(([name, meaning]) => `- \`${name}\`: ${meaning}`)].join('\n'),
    );

export const Outcome = explained<operation.Outcome>(
  {
    applied: 'The venue confirmed it, or it was found there.',
    partial: "Part of the quantity has filled, or a batch's legs differ.",
    no_change: 'Nothing needed doing.',
    rejected: 'It is proven not to have happened. A fresh attempt needs a new key.',
    pending: 'It is accepted and waiting to be sent, or a liquidation is still at work.',
    unknown: 'It may have happened, and is being reconciled. Do not send it again under a new key.',
  },
  'What became of a call.',
).meta({ id: 'Outcome' });

const RejectionReason = explained<operation.RejectionReason>(
  {
    venue_refused: 'The venue said no.',
    not_found_at_venue: 'Two complete lookups after the quiet period found no trace of it.',
    send_by_passed: 'It was still unsent at `sendBy`.',
    not_sent: 'A MetaTrader-style call could not be sent at once.',
    account_undeployed: 'The kill switch was thrown while it was queued, or was on when a batch skipped it.',
    canceled_before_send: 'A cancel reached it while it was queued.',
    duplicate_client_order_id: "Another order took a batch leg's id first.",
    order_filled: 'The target order had already filled.',
    target_gone: 'The target order or position was not there.',
    changed_since_approval: 'The order changed after a hook or a limit had allowed this change to it.',
    cancel_failed: "A replacement's old order was not canceled by it.",
    key_revoked: 'Its API key, or a key that this was narrowed from, was revoked before it was sent.',
    key_expired: 'Its API key reached its `expiresAt` before it was sent.',
    limit_exceeded: 'It was beyond a limit when its turn came, or when a batch skipped it.',
    position_changed: 'A close was lost or had to wait, and its position has since been reopened or changed side.',
    ended_unfilled: 'The order that was to close the position was canceled or expired with nothing filled.',
    earlier_stage_rejected: 'Its batch has `stopOnRejection`, and a leg of an earlier stage was rejected.',
    forbidden: 'A batch skipped this leg, which its API key may not send.',
    pretrade_hook_failed: 'A batch skipped this leg, as a pre-trade hook gave no verdict.',
    pretrade_hook_refused: 'A batch skipped this leg, which a pre-trade hook refused.',
    rate_limited: 'A batch skipped this leg, for which a rate limit had no room.',
    unresolved_duplicate: 'A batch skipped this leg, as the same trade was still unknown on its account.',
    venue_unreachable: 'A batch skipped this leg, as its venue could not be read to check it.',
    resolved: 'An admin said so, with evidence, after the quiet period.',
  },
  'How a rejection is known.',
).meta({ id: 'RejectionReason' });

const OrderStatus = z.enum(ORDER_STATUSES).meta({ id: 'OrderStatus' });

export const Execution = component('Execution', 'One fill.', {
  id: z.string().describe("The venue's id for it."),
  quantity: decimal,
  price: decimal,
  time: time.optional(),
});

const money = (what: string) =>
  decimal.nullable().describe(`${what}, in the account's currency. Null if the venue does not say.`);

export const AccountExecution = component('AccountExecution', 'A fill on an account, whoever caused it.', {
  ...Execution.shape,
  quantity: decimal.describe('Zero if the venue has taken the fill back.'),
  accountId: id('acc'),
  version: z.number().describe('Goes up with each correction. Of two views of a fill, keep the higher.'),
  symbol: z.string().optional(),
  side: z.enum(SIDES).optional(),
  commission: money('Below zero if it was charged'),
  swap: money('Overnight interest, below zero if it was charged'),
  profit: money('What it realised'),
  cause: explained<Cause>(
    {
      order: 'An order placed through Orderonce.',
      close: 'A close, or a liquidation, made through Orderonce.',
      stop_loss: 'A stop-loss was hit.',
      take_profit: 'A take-profit was hit.',
      stop_out: 'The broker closed the position for want of margin.',
      external: 'A trade made outside Orderonce.',
    },
    'Why it was made. Null only for a fill from before the books began, which the table cannot place.',
  ).nullable(),
  operationId: id('op').nullable().describe('The order or close that made it, or the order whose exit it is.'),
  orderId: id('ord').nullable().describe('The order that it filled, or whose position it lessened.'),
  clientOrderId: z.string().optional(),
  venueOrderId: z.string().optional(),
  positionId: z.string().optional(),
});
export type FillView = z.infer<typeof AccountExecution>;

const BracketLeg = component('BracketLeg', 'A stop-loss or take-profit. It is `waiting` until the order has filled.', {
  role: z.enum(['stop_loss', 'take_profit']),
  status: z.enum(['waiting', 'working', 'filled', 'canceled']),
  price: decimal,
  filledQuantity: decimal.optional(),
  averagePrice: decimal.optional(),
  venueOrderId: z.string().optional(),
});

const KINDS = { text: z.string(), decimal, time, flag: z.literal(true) };

/** A term is optional, unless it is listed here. */
const TERMS = {
  ...(Object.fromEntries(TERM_NAMES.map((name) => [name, KINDS[TERM_KINDS[name]].optional()])) as {
    [Name in keyof typeof TERM_KINDS]: z.ZodOptional<(typeof KINDS)[(typeof TERM_KINDS)[Name]]>;
  }),
  symbol: z.string(),
  side: z.enum(SIDES),
  type: z.enum(ORDER_TYPES),
  timeInForce: z.enum(TIMES_IN_FORCE),
} satisfies { [Name in keyof Required<Terms>]: z.ZodType<Terms[Name]> };

const Fills = z.strictObject({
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
  updatedAt: time.describe('When it last changed.'),
  checkedAt: time.nullable().describe('When the venue was last read for it. Null if it has only answered the order.'),
});
export type OrderView = z.infer<typeof Order>;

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

export const Placement = component('Placement', 'An operation that places an order.', {
  ...Operation.shape,
  order: Order,
});

export const PlacementBatch = component('PlacementBatch', 'A batch of orders.', {
  ...Batch.shape,
  legs: z.array(Placement),
});

export const Trade = z.union([Operation, Batch]).meta({ id: 'Trade', description: 'What a trading key leads to.' });

const DRY_RUN_LEG = {
  accountId: id('acc'),
  stage: z.number(),
  skipped: z
    .strictObject({ reason: RejectionReason, message: z.string() })
    .optional()
    .describe('With `"onRefusal": "skip"`: why this leg would be rejected.'),
};
const DryRunOrder = z.strictObject({
  ...DRY_RUN_LEG,
  order: z.strictObject({ ...TERMS, clientOrderId: z.string().optional() }),
});
const DryRunChange = z.strictObject({
  ...DRY_RUN_LEG,
  action: z.enum(['cancel', 'amend', 'close']),
  orderId: id('ord').optional(),
  positionId: z.string().optional(),
});

export const DryRun = component('DryRun', 'The orders that would be placed. Nothing was stored or sent.', {
  dryRun: z.literal(true),
  legs: z.array(DryRunOrder),
});

export const BatchDryRun = component('BatchDryRun', 'The legs that would be sent. Nothing was stored or sent.', {
  dryRun: z.literal(true),
  legs: z.array(z.union([DryRunOrder, DryRunChange])),
});

const KEY_NAME = {
  key: z.string(),
  accountId: z.string().optional(),
  action: z.string().optional(),
  target: z.string().optional(),
};
const inUse = (shape: z.ZodRawShape, description: string): z.ZodType =>
  z.strictObject({ ...KEY_NAME, voided: z.literal(false), ...shape }).describe(description);

export const BatchOrDryRun = z.union([BatchDryRun, Batch]);
export const AllocationOrDryRun = z.union([DryRun, PlacementBatch]);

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

const EntryType = explained<Step['type'] | 'accepted' | 'execution' | 'exit'>(
  {
    accepted: 'The call was stored with its key.',
    sent: 'An attempt began.',
    requeued: 'The attempt is proven not to have traded, and another will follow.',
    unknown: 'The attempt had no clear answer. `id` is the workflow execution that took it up.',
    settled: 'The venue answered, or there was nothing to send.',
    reconciled: 'A lookup settled an unknown.',
    resolved: 'An admin settled an unknown, or ended a missing order.',
    execution: 'A fill.',
    exit: "A stop-loss, a take-profit, a stop-out or an outside trade lessened the order's position.",
    updated: "The order's status or filled quantity changed.",
    missing: 'The venue stopped showing a working order.',
    corrected: 'The venue contradicted something that had been called final.',
  },
  'What happened.',
);

const TimelineEntry = component('TimelineEntry', 'One moment in the story of an order.', {
  time,
  type: EntryType,
  operationId: id('op'),
  message: z.string().describe('For people to read.'),
  id: z.string().optional().describe('An id that it brings in, by which the story can be found too.'),
});
export type TimelineEntryView = z.infer<typeof TimelineEntry>;

const Trace = component('Trace', 'The whole story of an order or a batch.', {
  operation: Trade,
  related: z.array(Operation).describe('The cancels, amendments, replacements and closes of its order.'),
  exits: z
    .array(AccountExecution)
    .describe('The fills that lessened its position, other than those of `related` closes.'),
  timeline: z.array(TimelineEntry).describe('Oldest first.'),
});
export type TraceView = z.infer<typeof Trace>;

export const Traces = component('Traces', 'The stories that go by one id.', {
  items: z.array(Trace),
  truncated: z.boolean().describe('More than these go by this id. Give `accountId`.'),
});

export const AlertRefusal = component('AlertRefusal', 'An alert that was refused on one account.', {
  accountId: id('acc'),
  key_id: id('key').describe('The alert key.'),
  alertId: z.string().optional().describe("The alert's `id`, if it has one and its body is valid."),
  code: z.string().describe('As in a problem document.'),
  detail: z.string(),
});
export type AlertRefusalView = z.infer<typeof AlertRefusal>;
