import { expect, onTestFinished, test } from 'vitest';
import { handlePaperRequest, PAPER_ROUTES } from '../../lambdas/paper/paper-api.ts';
import { createKeyring } from '../../lambdas/platform/keyring.ts';
import { router } from '../../lib/local/router.ts';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { eventFor } from '../../verify/exchange.ts';
import { newContext } from '../support/context.ts';
import { http } from '../support/helpers.ts';
import { inProcessStack } from '../support/in-process-stack.ts';
import { openLink } from '../support/link.ts';

const ADMINS = '/dashboard/api-keys';

async function admins() {
  const stack = await inProcessStack();
  const first = { ...stack, id: (await stack.get(ADMINS)).body.items[0].id };
  async function another(body = {}) {
    const { id, apiKey } = (await stack.post(ADMINS, body)).body;
    return { ...stack.client(apiKey), id };
  }
  return { stack, first, another, revoke: (by, { id }) => by.call('DELETE', `${ADMINS}/${id}`) };
}

const throwsSwitch = async (admin) => (await admin.post('/v1/organisation/undeploy')).status === 204;

test('the last admin key cannot be revoked, and one that is kept to some accounts does not count', async () => {
  const { stack, first, another, revoke } = await admins();
  await another({ accountIds: [(await stack.open(metaTraderBroker())).id] });
  expect((await revoke(first, first)).body).toMatchObject({ status: 409, code: 'last_admin_key' });

  const second = await another();
  expect((await revoke(first, first)).status).toBe(204);
  expect([(await revoke(second, second)).status, await throwsSwitch(second)]).toEqual([409, true]);
});

test.for(['each other', 'themselves'])('of two admin keys that revoke %s at once, one is left', async (whom) => {
  const { stack, first, another, revoke } = await admins();
  const second = await another();
  const [byFirst, bySecond] = whom === 'each other' ? [second, first] : [first, second];
  const { table } = stack.context;
  const { write } = table;
  table.write = async (...writes) => {
    table.write = write;
    await revoke(second, bySecond);
    return write(...writes);
  };
  expect((await revoke(first, byFirst)).status).toBe(409);
  expect([await throwsSwitch(byFirst), await throwsSwitch(bySecond)]).toEqual([true, false]);
});

/** The paper venue as it is deployed: behind a socket, with a table and a secret of its own. */
async function withPaperAccount() {
  const stack = await inProcessStack();
  const venue = { ...(await newContext()), keyring: createKeyring('paper') };
  const route = router([...PAPER_ROUTES.keys()]);
  const link = await openLink(async (question) => {
    const { status, body } = await handlePaperRequest(eventFor(route, question), venue);
    return { status, text: JSON.stringify(body) };
  });
  onTestFinished(link.down);
  stack.context.paper = { url: `${link.url}/paper`, tableName: venue.tableName, keyring: async () => venue.keyring };
  const { id } = (await stack.post('/v1/accounts', { name: 'practice', venue: { type: 'paper' } })).body;
  return { stack, id, venue, accessBy: async (api) => (await api.get(`/v1/accounts/${id}/paper`)).body };
}

const statuses = (...accesses) =>
  Promise.all(
    accesses.map(
      async ({ url, token }) => (await http('GET', `${url}/ledger`, { headers: { 'auth-token': token } })).status,
    ),
  );

test.for([
  ['revoked', 'DELETE', ''],
  ['rotated', 'POST', '/rotate'],
])('a paper control token dies when its key, or an ancestor of that, is %s', async ([, method, suffix]) => {
  const { stack, accessBy } = await withPaperAccount();
  const made = (await stack.post('/users/current/tokens', {})).body;
  const bot = stack.client(made.token);
  const child = stack.client((await bot.post('/users/current/narrow-down-auth-token', {})).body.token);
  const accesses = await Promise.all([stack, bot, child].map(accessBy));
  expect(await statuses(...accesses)).toEqual([200, 200, 200]);

  const { body } = await stack.call(method, `/users/current/tokens/${made.id}${suffix}`);
  expect(await statuses(...accesses)).toEqual([200, 401, 401]);
  if (suffix) expect(await statuses(await accessBy(stack.client(body.token)))).toEqual([200]);
});

test('a paper control token expires with its key', async () => {
  const { stack, venue, accessBy } = await withPaperAccount();
  const expiresAt = new Date(stack.clock.ms + 60_000);
  const access = await accessBy(stack.client((await stack.post('/v1/agent-keys', { expiresAt })).body.key));
  const extended = { ...access, token: access.token.replace('until-', 'until-9') };
  expect(await statuses(access, extended)).toEqual([200, 401]);
  venue.clock.ms = expiresAt.getTime();
  expect(await statuses(access)).toEqual([401]);
});

test("a paper control token opens nothing without its key's name, nor does one of the first release", async () => {
  const { stack, id, accessBy } = await withPaperAccount();
  const { url, token } = await accessBy(stack);
  const tokens = [
    token.split('.').at(-1),
    token.replace('-1.', '-2.'),
    createKeyring('paper').hash('paper-control', id),
  ];
  expect(await statuses(...tokens.map((one) => ({ url, token: one })))).toEqual([401, 401, 401]);
});
