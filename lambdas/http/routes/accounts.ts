import * as z from 'zod/mini';
import { type Account, listAccounts } from '../../accounts/account.ts';
import { createAccount, type NewAccount } from '../../accounts/create-account.ts';
import { isoTime } from '../../core/clock.ts';
import { notFound } from '../../core/refusal.ts';
import { MAX_SETTLE_AFTER_MS, MAX_VENUE_TIMEOUT_MS } from '../../core/timing.ts';
import { look, runOnce } from '../../idempotency/run-once.ts';
import { readBody } from '../body.ts';
import { json, markReplay, withHeaders } from '../reply.ts';
import { callOf, type Request, readNamedAccount, route } from '../route.ts';
import { Fault, field, integer, object, optional, tagged, text, validate } from '../schema.ts';

const baseUrl = field((value) => {
  const url = value.length <= 500 && URL.canParse(value) ? new URL(value) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return new Fault('must be a URL that starts with https://');
  if (url.username || url.password || url.search || url.hash) return new Fault('must have no login, query or fragment');
  return url.origin + url.pathname.replace(/\/+$/, '');
});

/** It goes into a header. A MetaApi token is a JWT of some 2,000 characters. */
const secret = field((raw) => {
  const value = raw.trim();
  return /^[!-~]{1,8192}$/.test(value) ? value : new Fault('must be 1 to 8192 ASCII characters, with no spaces');
});

const TUNING = {
  timeoutMs: optional(integer(100, MAX_VENUE_TIMEOUT_MS)),
  settleAfterMs: optional(integer(0, MAX_SETTLE_AFTER_MS)),
  requestsPerMinute: optional(integer(10, 1_000_000)),
};

/** Each kind of venue says which fields it takes. */
function readNewAccount({ event, context: { adapters } }: Request): NewAccount {
  const others = [...adapters]
    .filter(([type]) => type !== 'paper')
    .map(([type, { secrets, needsAccountId }]) =>
      object({
        type: z.literal(type),
        baseUrl,
        ...(needsAccountId && { accountId: text(100) }),
        ...Object.fromEntries(secrets.map((name) => [name, secret])),
        ...TUNING,
      }),
    );
  const AccountBody = object({
    name: text(100),
    venue: tagged('type', [object({ type: z.literal('paper'), ...TUNING }), ...others]),
  });
  const { name, venue: stated } = validate(AccountBody, readBody(event));
  const {
    type,
    baseUrl: url,
    accountId,
    timeoutMs,
    settleAfterMs,
    requestsPerMinute,
    ...secrets
  } = stated as NewAccount['venue'];
  return { name, venue: { type, baseUrl: url, accountId, timeoutMs, settleAfterMs, requestsPerMinute }, secrets };
}

function accountView({ id, name, venue, createdAtMs }: Account): object {
  const { type, baseUrl, accountId, timeoutMs, settleAfterMs, requestsPerMinute } = venue;
  return {
    id,
    name,
    venue: { type, baseUrl, accountId, timeoutMs, settleAfterMs, requestsPerMinute },
    createdAt: isoTime(createdAtMs),
  };
}

export const createAccountRoute = route('POST /v1/accounts', {
  async read(request) {
    const { context } = request;
    return look(context, createAccount(context, callOf(request), readNewAccount(request)));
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
