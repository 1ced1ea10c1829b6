import * as z from 'zod';
import type { Step } from '../../../domain/operation.ts';
import { component, explained, id, time } from './common.ts';
import { Operation, Trade } from './submission.ts';

const EntryType = explained<Step['type'] | 'accepted' | 'execution'>(
  {
    accepted: 'The call was stored with its key.',
    sent: 'An attempt began.',
    requeued: 'The attempt is proven not to have traded, and another will follow.',
    unknown: 'The attempt had no clear answer. `id` is the workflow execution that took it up.',
    settled: 'The venue answered, or there was nothing to send.',
    reconciled: 'A lookup settled an unknown.',
    resolved: 'An admin settled an unknown, or ended a missing order.',
    execution: 'A fill.',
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
  timeline: z.array(TimelineEntry).describe('Oldest first.'),
});
export type TraceView = z.infer<typeof Trace>;

export const Traces = z.strictObject({
  items: z.array(Trace),
  truncated: z.boolean().describe('More than these go by this id. Give `accountId`.'),
});
