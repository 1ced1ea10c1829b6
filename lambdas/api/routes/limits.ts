import { unlessDeleted } from '../../accounts/account.ts';
import { type Credential, isLive, readCredential } from '../../accounts/credentials/credential.ts';
import { reaches } from '../../accounts/credentials/reach.ts';
import type { Limits } from '../../accounts/limits.ts';
import {
  accountHolder,
  CUMULATIVE_LIMITS,
  type Holder,
  holdersOf,
  keyHolder,
} from '../../orders/risk/cumulative/holder.ts';
import { reportUse } from '../../orders/risk/cumulative/report.ts';
import { stated } from '../../platform/digest.ts';
import { notFound, type Refusal, refuse } from '../../platform/refusal.ts';
import { json } from '../reply.ts';
import { type Authenticated, openapi, readNamedAccount, route, type View } from '../route.ts';
import { object, optional, text } from '../schema.ts';

/** The key whose limits are shown: the caller's, unless an owner names another. */
async function namedKey(
  { context, caller, credential }: Authenticated,
  keyId = credential.id,
): Promise<Credential | Refusal> {
  if (keyId === credential.id) return credential;
  if (credential.grant.access !== 'own')
    return refuse('forbidden', 'Reading another key\'s limits needs "own" access.');
  const key = await readCredential(context, caller.orgId, keyId);
  return key && (await isLive(context, caller.orgId, key)) ? key : notFound('key');
}

/** A limit on each order has no use that builds up. */
const orderLimits = ({ scope, limits }: Holder): View<'LimitUses'>['items'] =>
  Object.entries(stated(limits))
    .filter(([name]) => !CUMULATIVE_LIMITS.some((cumulative) => cumulative === name))
    .map(([name, value]) => ({ name: name as keyof Limits, scope, value: [value].flat().join(', ') }))
    .sort((left, right) => left.name.localeCompare(right.name));

export const LIMITS_ROUTE = route('GET /v1/accounts/{accountId}/limits', {
  access: 'read',
  query: object({ keyId: optional(text(64)) }),
  docs: openapi({
    operationId: 'getLimits',
    summary: "Read an account's limits beside their use",
    description: "It shows the calling key's limits too. With `own` access, `keyId` names another key instead.",
    responses: { 200: ['LimitUses', 'As an order would find them now.'] },
  }),
  load: async (request) => ({ query: request.query(), account: unlessDeleted(await readNamedAccount(request)) }),
  async handle(request, { query, account }) {
    if (!account) return notFound('account');
    const credential = await namedKey(request, query.keyId);
    if ('code' in credential) return credential;
    if (!reaches(credential.grant, account)) return notFound('account');
    const key = keyHolder(credential.id, credential.grant);
    const uses = await reportUse({ context: request.context, account, hurried: true }, holdersOf(account, key));
    if (!Array.isArray(uses)) return uses;
    const items = [...uses, ...[key, accountHolder(account)].flatMap(orderLimits)];
    return json(200, { accountId: account.id, items } satisfies View<'LimitUses'>);
  },
});
