import { type Account, unlessDeleted } from '../../accounts/account.ts';
import { listAccountsFor, readAccountFor } from '../../accounts/credentials/reach.ts';
import { overtakenByUndeploy } from '../../accounts/kill-switch.ts';
import { withLimitChanges } from '../../accounts/limits.ts';
import {
  type AccountChange,
  addSecondUrl,
  deleteAccount,
  deploy,
  enableRiskManagement,
  redeploy,
  undeploy,
  updateAccount,
} from '../../accounts/provisioning/change-account.ts';
import { createAccount } from '../../accounts/provisioning/create-account.ts';
import { tuningFor } from '../../accounts/provisioning/login.ts';
import { readProfile } from '../../accounts/provisioning/profiles.ts';
import { openOperations } from '../../orders/store/list-operations.ts';
import { isoTime } from '../../platform/clock.ts';
import { stated } from '../../platform/digest.ts';
import { notFound, refuse, refuseField, refuseFields } from '../../platform/refusal.ts';
import { readBody } from '../body.ts';
import { type ChangeRequest, changeRoute, noBody, runChange } from '../change-route.ts';
import { idempotencyKey } from '../headers.ts';
import { ACCOUNT_PATH, accountIdIn } from '../metatrader/dialect.ts';
import type { AccountView, MetaApiAccountView } from '../openapi/schemas/account.ts';
import { Refused } from '../refused.ts';
import { json, RETRY_SOON, withHeaders } from '../reply.ts';
import { type Authenticated, callOf, checkedAccountId, plainRoute, type Route } from '../route.ts';
import { validate } from '../schema.ts';
import { listReply } from '../short-list.ts';
import {
  accountUpdateBody,
  loginIn,
  newAccountBody,
  newAccountFrom,
  ReliabilityBody,
  RiskManagementBody,
  secretNames,
  tuningIn,
} from './account-body.ts';

/** An account has two sets of routes, `/v1`'s and MetaApi's, over the same changes. */

const V1_PATH = '/v1/accounts/{accountId}';

function accountView({ id, name, venue, createdAtMs, undeployed, profileId, limits }: Account): AccountView {
  const { type, baseUrl, secondUrl, accountId, timeoutMs, settleAfterMs, requestsPerMinute } = venue;
  return {
    id,
    name,
    state: undeployed ? 'UNDEPLOYED' : 'DEPLOYED',
    venue: { type, baseUrl, secondUrl, accountId, timeoutMs, settleAfterMs, requestsPerMinute },
    reliability: secondUrl ? 'high' : 'regular',
    provisioningProfileId: profileId ?? null,
    limits: limits ?? null,
    riskManagementApiEnabled: limits !== undefined,
    createdAt: isoTime(createdAtMs),
  };
}

const metaApiView = (account: Account): MetaApiAccountView => ({ _id: account.id, ...accountView(account) });

async function namedAccount(request: Authenticated): Promise<Account | undefined> {
  const { event, caller, context } = request;
  const id =
    event.pathParameters?.id === undefined
      ? checkedAccountId(event.pathParameters?.accountId)
      : await accountIdIn(request);
  return unlessDeleted(await readAccountFor(context, caller, id));
}

const liveAccounts = async ({ context, caller, credential }: Authenticated): Promise<Account[]> =>
  (await listAccountsFor(context, caller, credential.grant)).filter(unlessDeleted);

const reading = (key: string, view: (account: Account) => object | Promise<object | undefined>): Route =>
  plainRoute(key, async (request) => {
    const account = await namedAccount(request);
    const body = account && (await view(account));
    return body ? json(200, body) : notFound('account');
  });

export const ACCOUNT_READS = [
  plainRoute('GET /v1/accounts', async (request) => listReply(request.event, await liveAccounts(request), accountView)),
  plainRoute('GET /users/current/accounts', async (request) =>
    json(200, (await liveAccounts(request)).map(metaApiView)),
  ),
  reading(`GET ${V1_PATH}`, accountView),
  reading(`GET ${ACCOUNT_PATH}`, metaApiView),
];

function creating({ event, caller, context }: Authenticated): ChangeRequest<Account> {
  const body = validate(newAccountBody(context), readBody(event));
  const { venue, provisioningProfileId: profileId } = body;
  // With no profile to change them, a default that is spelt out is the same as one left out.
  const defaults = venue?.type && !profileId ? tuningFor(context, venue.type, venue) : {};
  return {
    // For a new account a null limit is the same as one left out, so a retry may spell it either way.
    asks: { ...body, venue: { ...venue, ...defaults }, limits: withLimitChanges(undefined, body.limits) },
    secret: secretNames(context),
    slow: true,
    async change() {
      const profile = profileId === undefined ? undefined : await readProfile(context, caller.orgId, profileId);
      if (profileId && !profile) return refuseField('provisioningProfileId', 'is not a profile of this organisation');
      const input = newAccountFrom(context, body, profile);
      return 'kind' in input ? input : createAccount(context, caller.orgId, input);
    },
    answer: (account) => withHeaders(json(201, accountView(account)), { location: `/v1/accounts/${account.id}` }),
  };
}

/** MetaApi's own name for an idempotency key, with its own answer while the first call runs. */
const createWithTransactionId = plainRoute('POST /users/current/accounts', async (request) => {
  const transactionId = idempotencyKey({ 'idempotency-key': request.event.headers['transaction-id'] });
  const { attribution, ...call } = callOf(request);
  const key = attribution.idempotencyKey ?? transactionId;
  if (key !== (transactionId ?? key))
    throw new Refused(
      refuse('validation_failed', 'transaction-id and Idempotency-Key differ. Send one, or the same in both.'),
    );

  const answer = await runChange(
    request,
    { ...call, attribution: { ...attribution, idempotencyKey: key } },
    creating(request),
  );
  if (answer.kind !== 'refused' || answer.code !== 'idempotency_in_flight' || transactionId === undefined)
    return answer;
  return withHeaders(
    json(202, { id: 202, error: 'AcceptedError', code: answer.code, message: answer.detail }),
    RETRY_SOON,
  );
});

export const ACCOUNT_CREATION = [changeRoute('POST /v1/accounts', creating), createWithTransactionId];

/** The account is read when the change is planned, so that a replay needs no account, and a lost race sees the winner's. */
const onAccount = (request: Authenticated, change: (account: Account) => AccountChange) => async (): AccountChange => {
  const account = await namedAccount(request);
  return account ? change(account) : notFound('account');
};

function updating(request: Authenticated, needsSecret = false): ChangeRequest<Account> {
  const { event, context } = request;
  const body = validate(accountUpdateBody(context), readBody(event));
  const secret = secretNames(context);
  const hasSecret = Object.keys(stated({ ...body, ...body.venue })).some((one) => secret.includes(one));
  if (needsSecret && !hasSecret) throw new Refused(refuseField('password', 'is required'));
  const change = onAccount(request, async (account) => {
    const { accountId = account.venue.accountId, secrets, errors } = loginIn(context, account.venue.type, body);
    if (accountId !== account.venue.accountId)
      errors.push({ field: 'login', message: 'cannot change; register another account' });
    return errors.length > 0
      ? refuseFields(errors)
      : updateAccount(context, account, { name: body.name, limits: body.limits, tuning: tuningIn(body), secrets });
  });
  return { asks: body, secret, slow: hasSecret, change };
}

const bodiless = (key: string, act: typeof undeploy): Route =>
  changeRoute(key, (request) => {
    noBody(request.event);
    return { change: onAccount(request, (account) => act(request.context, account)) };
  });

const deploying = (key: string, act: typeof redeploy): Route =>
  changeRoute(key, (request) => {
    noBody(request.event);
    const overtaken = overtakenByUndeploy();
    return {
      slow: true,
      change: onAccount(request, async (account) => overtaken(account) ?? act(request.context, account)),
    };
  });

export const ACCOUNT_CHANGES = [
  changeRoute(
    `PATCH ${V1_PATH}`,
    (request): ChangeRequest<Account> => ({
      ...updating(request),
      answer: (account) => json(200, accountView(account)),
    }),
  ),
  changeRoute(`PUT ${ACCOUNT_PATH}`, (request) => updating(request)),
  changeRoute(`PUT ${ACCOUNT_PATH}/credentials`, (request) => updating(request, true)),
  bodiless(`DELETE ${ACCOUNT_PATH}`, async (context, account) =>
    deleteAccount(context, account, (await openOperations(context, account.id))[0]),
  ),
  bodiless(`POST ${ACCOUNT_PATH}/undeploy`, undeploy),
  deploying(`POST ${ACCOUNT_PATH}/deploy`, deploy),
  deploying(`POST ${ACCOUNT_PATH}/redeploy`, redeploy),

  changeRoute(`POST ${ACCOUNT_PATH}/increase-reliability`, (request) => {
    const asks = validate(ReliabilityBody, readBody(request.event));
    return {
      asks,
      slow: true,
      change: onAccount(request, (account) => addSecondUrl(request.context, account, asks.baseUrl)),
    };
  }),

  changeRoute(`POST ${ACCOUNT_PATH}/enable-risk-management-api`, (request) => {
    const asks = validate(RiskManagementBody, readBody(request.event));
    return { asks, change: onAccount(request, (account) => enableRiskManagement(account, asks.limits)) };
  }),
];
