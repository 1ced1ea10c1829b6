import * as z from 'zod';
import { component, id, time } from '../../../orders/views/schemas/common.ts';
import { Limits, switchState } from './account.ts';

export const Credential = component('Credential', 'An API key or token, without its secret.', {
  id: id('key'),
  role: z.enum(['admin', 'token', 'narrowed', 'readonly', 'sandbox', 'agent']),
  name: z.string().nullable(),
  access: z.enum(['read', 'trade', 'manage', 'own']).describe('Each level may do all that the ones before it may.'),
  accountIds: z.array(id('acc')).nullable(),
  limits: Limits.optional(),
  parentId: id('key').optional().describe('The key that it was narrowed from.'),
  createdAt: time,
});
export type CredentialView = z.infer<typeof Credential>;

export const Hook = component('Hook', 'A service of yours that Orderonce calls: a pre-trade hook, or a webhook.', {
  id: id('hook'),
  name: z.string().nullable(),
  url: z.string(),
  accountIds: z.array(id('acc')).nullable(),
  createdAt: time,
});
export type HookView = z.infer<typeof Hook>;

export const Organisation = component('Organisation', 'The owner of accounts and keys.', {
  id: z.string(),
  name: z.string(),
  state: switchState,
});
export type OrganisationView = z.infer<typeof Organisation>;

/** What `shownOnce` answers. */
export const withSecret = (name: string, { shape }: z.ZodObject, field: string): z.ZodType =>
  component(name, 'Only the first answer has the secret.', {
    ...shape,
    [field]: z.string().nullable().describe('The secret. Null on a replay.'),
    notice: z.string().optional().describe('On a replay, what to do if the secret was lost.'),
  });
