import { ROUTES } from '../../lambdas/api/routes/index.ts';
import { goUnknown } from '../operating/scenes.ts';
import { newKey } from '../support/desk.ts';

export const MARKET = { symbol: 'EURUSD', side: 'buy', quantity: '10' };
export const RESTING = { ...MARKET, type: 'limit', limitPrice: '1.05' };

const ACCOUNT = '/users/current/accounts/{id}';
const PROFILE = '/users/current/provisioning-profiles';
const TRADE = { actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 1 };

/**
 * For each mutating route, a request that succeeds: `[path parameters, body, another body]`. Where there is no other
 * body, a conflict is made by another target. `hookUrl` allows every order, and `secrets` collects each one handed out.
 */
export function samples(world, api, { hookUrl, secrets }) {
  const post = async (path, body) => (await api.post(path, body, { key: newKey() })).body;
  async function desk(owner = api) {
    const made = await world.wiredDesk({}, owner);
    secrets.add(made.login.token);
    return made;
  }
  const onAccount =
    (name, ...bodies) =>
    async () => [{ [name]: (await desk()).id }, ...bodies];
  const onOrder =
    (...bodies) =>
    async () => [{ id: (await (await desk()).place(RESTING)).body.order.id }, ...bodies];
  const onMade =
    (path, making, ...bodies) =>
    async () => [{ id: (await post(path, making)).id }, ...bodies];
  async function registration() {
    const { login } = await desk(await world.newClient());
    return [{}, { name: 'new', venue: login }, { name: 'new', venue: { ...login, token: 'another-password' } }];
  }
  const withSecret = (name) => async () => {
    const { id, login } = await desk();
    return [{ [name]: id }, { password: login.token }, { password: 'another-password' }];
  };
  const named = async () => [{}, { name: 'one' }, { name: 'two' }];
  const onAlertKey = async () => onMade('/v1/alert-keys', { accountIds: [(await desk()).id] })();
  const hook = { url: hookUrl };
  const hookRoutes = (path) => ({
    [`POST ${path}`]: async () => [{}, hook, { ...hook, name: 'two' }],
    [`POST ${path}/{id}/rotate-secret`]: onMade(path, hook),
    [`DELETE ${path}/{id}`]: onMade(path, hook),
  });
  const credentialRoutes = (path, rotates = true) => ({
    [`POST ${path}`]: named,
    [`DELETE ${path}/{id}`]: onMade(path, {}),
    ...(rotates && { [`POST ${path}/{id}/rotate`]: onMade(path, {}) }),
  });

  return {
    'POST /v1/accounts/{accountId}/orders': onAccount('accountId', MARKET, RESTING),
    'POST /v1/orders/{id}/cancel': onOrder(),
    'PATCH /v1/orders/{id}': onOrder({ limitPrice: 1.04 }, { limitPrice: 1.03 }),
    'POST /v1/orders/{id}/replace': onOrder({ quantity: 4 }, { quantity: 3 }),
    async 'POST /v1/accounts/{accountId}/positions/{positionId}/close'() {
      const { accountId, positionId } = (await (await desk()).place(MARKET)).body.order;
      return [{ accountId, positionId }, { quantity: 1 }, { quantity: 2 }];
    },
    'POST /v1/accounts/{accountId}/cancel-all': onAccount('accountId', {}, { symbol: 'EURUSD' }),
    'POST /v1/accounts/{accountId}/liquidate': onAccount('accountId', {}, { symbol: 'EURUSD' }),
    async 'POST /v1/batches'() {
      const leg = { accountId: (await desk()).id, ...MARKET };
      return [{}, { orders: [leg] }, { orders: [leg, leg] }];
    },
    async 'POST /v1/allocations'() {
      const order = { ...MARKET, lotStep: 1, accounts: [{ accountId: (await desk()).id, weight: 1 }] };
      return [{}, order, { ...order, quantity: 3 }];
    },
    async 'POST /v1/operations/{id}/resolve'() {
      const { operationId } = await goUnknown(await desk());
      return [{ id: operationId }, { outcome: 'applied', evidence: 'one' }, { outcome: 'applied', evidence: 'two' }];
    },
    'POST /v1/idempotency-keys/void': async () => [{}, { key: newKey() }, { key: newKey() }],
    ...Object.fromEntries(
      [ACCOUNT, '/mt4/{id}', '/mt5/{id}'].map((path) => [
        `POST ${path}/trade`,
        onAccount('id', TRADE, { ...TRADE, volume: 2 }),
      ]),
    ),

    'POST /v1/accounts': registration,
    'POST /users/current/accounts': registration,
    'PATCH /v1/accounts/{accountId}': withSecret('accountId'),
    [`PUT ${ACCOUNT}`]: onAccount('id', { name: 'one' }, { name: 'two' }),
    [`PUT ${ACCOUNT}/credentials`]: withSecret('id'),
    [`DELETE ${ACCOUNT}`]: onAccount('id'),
    ...Object.fromEntries(
      ['deploy', 'undeploy', 'redeploy'].map((action) => [`POST ${ACCOUNT}/${action}`, onAccount('id')]),
    ),
    async [`POST ${ACCOUNT}/increase-reliability`]() {
      return [{ id: (await desk()).id }, { baseUrl: `${world.url}/paper` }, { baseUrl: `${world.url}/other` }];
    },
    [`POST ${ACCOUNT}/enable-risk-management-api`]: onAccount(
      'id',
      { limits: { maxQuantity: 1 } },
      { limits: { maxQuantity: 2 } },
    ),

    [`POST ${PROFILE}`]: named,
    [`PUT ${PROFILE}/{id}`]: onMade(PROFILE, { name: 'p' }, { name: 'one' }, { name: 'two' }),
    [`DELETE ${PROFILE}/{id}`]: onMade(PROFILE, { name: 'p' }),
    async [`PUT ${PROFILE}/{id}/{fileName}`]() {
      return [
        { id: (await post(PROFILE, { name: 'p' })).id, fileName: 'symbols.json' },
        { EURUSD: { lotStep: 1 } },
        { EURUSD: { lotStep: 2 } },
      ];
    },

    ...Object.assign(
      {},
      ...[
        '/dashboard/api-keys',
        '/users/current/tokens',
        '/v1/readonly-keys',
        '/v1/sandbox/keys',
        '/v1/agent-keys',
      ].map((path) => credentialRoutes(path)),
    ),
    async 'POST /v1/alert-keys'() {
      const accountIds = [(await desk()).id];
      return [{}, { accountIds }, { accountIds, name: 'two' }];
    },
    'DELETE /v1/alert-keys/{id}': onAlertKey,
    'POST /v1/alert-keys/{id}/rotate': onAlertKey,
    ...credentialRoutes('/users/current/narrow-down-auth-token', false),
    ...hookRoutes('/v1/pretrade-hooks'),
    ...hookRoutes('/v1/webhooks'),
    'POST /v1/organisation/deploy': async () => [{}],
    'POST /v1/organisation/undeploy': async () => [{}],
  };
}

/** The routes that take their API key and their idempotency key in headers. Alerts have tests of their own. */
export const HEADER_ROUTE_KEYS = ROUTES.filter(({ keySource }) => !keySource).map(({ key }) => key);

export function requestFor(routeKey, parameters) {
  const [method, template] = routeKey.split(' ');
  return [method, template.replace(/\{(\w+)\}/g, (_, name) => parameters[name])];
}
