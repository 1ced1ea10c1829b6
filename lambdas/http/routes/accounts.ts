import * as z from 'zod/mini';
import { type Account, listAccounts, readAccount } from '../../accounts/account.ts';
import { createAccount } from '../../accounts/create-account.ts';
import { notFound } from '../../core/refusal.ts';
import { MAX_SETTLE_AFTER_MS, MAX_VENUE_TIMEOUT_MS } from '../../core/timing.ts';
import { look, runOnce } from '../../idempotency/run-once.ts';
import { readBody } from '../body.ts';
import { json, markReplay, withHeaders } from '../reply.ts';
import { callOf, checkedAccountId, type Request, route } from '../route.ts';
import { Fault, field, integer, object, optional, tagged, text, validate } from '../schema.ts';
import { accountView } from '../views.ts';

const baseUrl = field((value) => {
  const url = value.length <= 500 && URL.canParse(value) ? new URL(value) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return new Fault('must be a URL that starts with https://');
  if (url.username || url.password || url.search || url.hash) return new Fault('must have no login, query or fragment');
  return url.origin + url.pathname.replace(/\/+$/, '');
});

/** It goes into a header. A MetaApi token is a JWT of some 2,000 characters. */
const token = field((raw) => {
  const value = raw.trim();
  return /^[!-~]{1,8192}$/.test(value) ? value : new Fault('must be 1 to 8192 ASCII characters, with no spaces');
});

const timing = {
  timeoutMs: optional(integer(100, MAX_VENUE_TIMEOUT_MS)),
  settleAfterMs: optional(integer(0, MAX_SETTLE_AFTER_MS)),
};

const AccountBody = object({
  name: text(100),
  venue: tagged('type', [
    object({ type: z.literal('paper'), ...timing }),
    object({ type: z.literal('metatrader'), baseUrl, accountId: text(100), token, ...timing }),
  ]),
});

const readNamedAccount = async ({ event, caller, context }: Request): Promise<Account | undefined> =>
  readAccount(context, caller.orgId, checkedAccountId(event.pathParameters?.accountId));

export const createAccountRoute = route('POST /v1/accounts', {
  async read(request) {
    const { event, context } = request;
    return look(context, createAccount(context, callOf(request), validate(AccountBody, readBody(event))));
  },

  async act(first, { context }) {
    const once = await runOnce(context, first);
    if (once.kind === 'refused') return once;
    const reply = withHeaders(json(201, accountView(once.value)), { location: `/v1/accounts/${once.value.id}` });
    return markReplay(once.kind, reply);
  },
});

export const listAccountsRoute = route('GET /v1/accounts', {
  read: async () => {},
  act: async (_, { caller, context }) =>
    json(200, { items: (await listAccounts(context, caller.orgId)).map(accountView), nextCursor: null }),
});

export const readAccountRoute = route('GET /v1/accounts/{accountId}', {
  read: readNamedAccount,
  act: async (account) => (account ? json(200, accountView(account)) : notFound('account')),
});

/** The way in to the paper venue's controls. This token cannot trade. */
export const paperAccessRoute = route('GET /v1/accounts/{accountId}/paper', {
  read: readNamedAccount,

  async act(account, { context: { paper } }) {
    if (account?.venue.type !== 'paper' || !paper) return notFound('paper account');
    const { accountId } = account.venue;
    const controlToken = (await paper.keyring()).hash('paper-control', accountId);
    return json(200, { url: `${paper.url}/control/${accountId}`, token: controlToken });
  },
});
