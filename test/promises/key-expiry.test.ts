import { expect, test } from 'vitest';
import { layout } from '../../lambdas/platform/layout.ts';
import { BUY, guardedDesk, LATER, MINUTE, RESTING } from '../support/guarded-desk.ts';

const NARROW = '/users/current/narrow-down-auth-token';
const ADMINS = '/dashboard/api-keys';

async function withExpiry() {
  const scene = await guardedDesk();
  const { stack } = scene;
  const after = (ms) => new Date(stack.clock.ms + ms).toISOString();
  const expiresAt = after(10_000);
  const made = (await stack.post('/v1/agent-keys', { expiresAt })).body;
  const api = stack.client(made.key);
  return { ...scene, after, expiresAt, made, api, agent: api.on(scene.desk.id) };
}

test('a key trades until it expires, and is then told so, as are the tokens narrowed from it', async () => {
  const { stack, desk, broker, agent, api, made, expiresAt } = await withExpiry();
  const narrowed = (await api.post(NARROW, {})).body;
  expect([made.expiresAt, narrowed.expiresAt, (await agent.place(BUY)).status]).toEqual([expiresAt, expiresAt, 201]);

  stack.skip(10_000);
  const answers = [await agent.place(BUY), await stack.client(narrowed.token).on(desk.id).place(BUY)];
  const detail = `This API key expired at ${expiresAt}.`;
  expect(answers.map(({ body }) => body)).toMatchObject(Array(2).fill({ status: 401, detail }));
  expect(broker.ledger().orders).toHaveLength(1);
  expect((await stack.get('/v1/agent-keys')).body.items).toEqual([]);
  expect((await stack.post(`/v1/agent-keys/${made.id}/rotate`)).body.detail).toMatch(/has expired/);
});

test('what a key has queued is not sent once it has expired, except its exits', async () => {
  const { stack, broker, agent, placed, settled, stopLoss } = await withExpiry();
  const guarded = await placed({ ...BUY, stopLoss: 1 });
  const [stale, moved] = [await placed(RESTING), await placed(RESTING)];
  const queued = [
    await agent.place(BUY, LATER),
    await agent.amend(moved, { limitPrice: 1.06 }, LATER),
    await agent.replace(moved, { quantity: 20 }, LATER),
    await agent.cancel(stale, LATER),
    await agent.amend(guarded, { stopLoss: 1.01 }, LATER),
  ];
  stack.skip(10_000);
  expect(await settled(...queued)).toEqual([...Array(3).fill('key_expired'), 'applied', 'applied']);
  expect([broker.ledger().orders, stopLoss()]).toMatchObject([
    [{ state: 'filled' }, { state: 'canceled' }, { state: 'working', limitPrice: 1.05, quantity: 10 }],
    1.01,
  ]);
});

test("an expiry that has passed, has no zone, or is after the parent's is refused", async () => {
  const { stack, api, after } = await withExpiry();
  const answers = [
    await stack.post('/v1/agent-keys', { expiresAt: after(0) }),
    await stack.post('/v1/readonly-keys', { expiresAt: '2099-01-01' }),
    await api.post(NARROW, { expiresAt: after(MINUTE) }),
  ];
  expect(answers.map(({ body }) => body.detail ?? body.message)).toEqual([
    expect.stringMatching(/^expiresAt: must be in the future/),
    expect.stringMatching(/^expiresAt: must be a date and time/),
    expect.stringMatching(/^expiresAt: must not be after/),
  ]);
});

test('an admin key that will expire cannot be left as the last one', async () => {
  const { stack, after } = await withExpiry();
  const [first] = (await stack.get(ADMINS)).body.items;
  await stack.post(ADMINS, { expiresAt: after(MINUTE) });
  expect((await stack.call('DELETE', `${ADMINS}/${first.id}`)).body.code).toBe('last_admin_key');
});

test('an expiry cannot be taken off in the table', async () => {
  const { stack, agent, made } = await withExpiry();
  const key = layout.credential((await stack.get('/v1/organisation')).body.id, made.id);
  const stored = await stack.context.table.get(key);
  const item = { ...stored, grant: { ...stored.grant, expiresAtMs: undefined } };
  await stack.context.table.write({ action: 'put', key, item });
  expect((await agent.place(BUY)).status).toBe(401);
});
