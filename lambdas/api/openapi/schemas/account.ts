import * as z from 'zod';
import { component, decimal, id, time } from '../../../orders/views/schemas/common.ts';

export const Limits = component(
  'Limits',
  "What one order may be. No size and no account's limit stops a cancel, a close or a stop-loss, but a key acts only on its own `symbols`.",
  {
    symbols: z.array(z.string()).optional(),
    maxQuantity: decimal.optional(),
    maxNotional: decimal.optional(),
  },
);

export const Tuning = z.strictObject({
  timeoutMs: z.number(),
  settleAfterMs: z.number(),
  requestsPerMinute: z.number(),
});

export const switchState = z
  .enum(['DEPLOYED', 'UNDEPLOYED'])
  .describe('The kill switch. While `UNDEPLOYED`, no new exposure is taken, and loosening a stop-loss needs `manage`.');

export const Account = component('Account', 'One login at a broker. Its secrets are never shown.', {
  id: id('acc'),
  name: z.string(),
  state: switchState,
  venue: z.strictObject({
    type: z.string(),
    baseUrl: z.string().optional(),
    secondUrl: z.string().optional().describe('Another address of the same venue account.'),
    accountId: z.string().describe("The venue's own id for the account."),
    ...Tuning.shape,
  }),
  reliability: z.enum(['regular', 'high']).describe('`high` when the venue has a second address.'),
  provisioningProfileId: id('prof').nullable(),
  limits: Limits.nullable(),
  riskManagementApiEnabled: z
    .boolean()
    .describe('Whether the account has `limits`. They hold as soon as they are set.'),
  createdAt: time,
});
export type AccountView = z.infer<typeof Account>;

export const MetaApiAccount = component('MetaApiAccount', "An account, with its id under MetaApi's name too.", {
  _id: id('acc'),
  ...Account.shape,
});
export type MetaApiAccountView = z.infer<typeof MetaApiAccount>;

export const Profile = component('Profile', 'What several accounts share.', {
  _id: id('prof'),
  id: id('prof'),
  name: z.string(),
  venue: z.strictObject({ type: z.string(), baseUrl: z.string(), ...Tuning.shape }).partial(),
  files: z.array(z.strictObject({ name: z.string(), bytes: z.number() })),
});
export type ProfileView = z.infer<typeof Profile>;

export const ProfileFile = component('ProfileFile', 'A file of a profile.', { name: z.string(), base64: z.string() });
