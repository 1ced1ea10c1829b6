import * as z from 'zod';
import { Limits, Tuning } from '../../../api/openapi/schemas/account.ts';
import { OUTCOMES } from '../../../domain/operation.ts';
import { component, decimal, id, time } from './common.ts';

/** Each type of entry has a few of these. */
const Details = z.strictObject({
  id: z.string().describe('The key or hook that was changed.'),
  accountId: id('acc'),
  operationId: id('op', 'bat'),
  profileId: id('prof'),
  resolvedAs: z.enum(['applied', 'rejected']),
  evidence: z.string(),
  status: z.string().describe('With `quantity`, `price` and `venueOrderId`: what a resolution said of the order.'),
  quantity: decimal,
  price: decimal,
  venueOrderId: z.string(),
  since: time.describe('From when a recovery read the venues.'),
  role: z.string(),
  name: z.string(),
  file: z.string(),
  limits: Limits,
  secondUrl: z.string(),
  ...Tuning.shape,
  key: z.string().describe('The idempotency key that a void named.'),
  action: z.string(),
  target: z.string(),
  fields: z.array(z.string()),
  fingerprint: z.string().describe('Of the request that was refused in a key conflict.'),
  storedFingerprint: z.string().describe('Of the request that the key belongs to.'),
});

export const AuditEntry = component('AuditEntry', 'One call that changed something. A replay is not recorded.', {
  time,
  type: z.string().meta({ examples: ['trade.place', 'account.created', 'key.conflict'] }),
  actor: z.string(),
  reason: z.string().nullable().describe('From `X-Reason`.'),
  route: z.string(),
  idempotencyKey: z.string().nullable(),
  key_id: id('key').nullable(),
  outcome: z
    .enum([...OUTCOMES, 'refused'])
    .describe("A trade's current outcome; otherwise `applied`, `no_change` or `refused`."),
  ...Details.partial().shape,
});
export type AuditEntryView = z.infer<typeof AuditEntry>;
