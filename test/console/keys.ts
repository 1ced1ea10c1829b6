import { expect, test } from 'vitest';
import { BUY, client, deskOf } from '../support/desk.ts';
import { confirm, follow, loseNextAnswer, press, rows, sees } from './browser.ts';
import { newDesk } from './scenes.ts';

const KINDS = {
  Admin: 'admin key',
  Trading: 'trading token',
  Agent: 'agent key',
  Sandbox: 'sandbox key',
  'Read-only': 'read-only key',
  Narrowed: 'narrowed token',
};

async function takeSecret(page) {
  const secret = await page.locator('.secret').textContent();
  await press(page, 'Done');
  await page.locator('dialog').waitFor({ state: 'detached' });
  expect(await page.content()).not.toContain(secret);
  return secret;
}

export function keys(world, { signedIn }) {
  const statusWith = async (secret) => (await client(world.url, secret).get('/v1/organisation')).status;

  test('each kind is created, rotated and revoked, and its secret is shown once', async () => {
    const page = await signedIn(await world.newClient(), '#/keys');
    for (const [tab, noun] of Object.entries(KINDS)) {
      await follow(page, tab);
      await press(page, `New ${noun}`);
      await confirm(page, 'Create', { Name: 'bot' });
      let secret = await takeSecret(page);
      if (tab !== 'Narrowed') {
        const old = secret;
        await press(page, 'Rotate bot');
        await confirm(page, 'Rotate');
        secret = await takeSecret(page);
        expect(await statusWith(old)).toBe(401);
      }
      expect(await statusWith(secret)).toBe(200);

      await press(page, 'Revoke bot');
      await confirm(page, 'Revoke');
      await rows(page).filter({ hasText: 'bot' }).waitFor({ state: 'detached' });
      expect(await statusWith(secret)).toBe(401);
    }
    await sees(page, 'There are no narrowed tokens.');
  });

  test("an agent key is held to the form's accounts and limits", async () => {
    const { api, desk } = await newDesk(world);
    const other = await api.desk();
    const page = await signedIn(api, '#/keys?kind=agent');
    await press(page, 'New agent key');
    await page.getByLabel(desk.id).check();
    await confirm(page, 'Create', { Symbols: 'EURUSD, AAPL', 'Largest quantity': 'lots' });
    await sees(page.getByRole('alert'), 'maxQuantity');
    await confirm(page, 'Create', { 'Largest quantity': '1' });

    const agent = client(world.url, await takeSecret(page));
    const { place } = await deskOf(agent, desk.id);
    expect((await place()).status).toBe(201);
    expect((await place({ ...BUY, quantity: '2' })).body.code).toBe('limit_exceeded');
    expect((await place({ ...BUY, symbol: 'GBPUSD' })).body.code).toBe('limit_exceeded');
    expect((await agent.get(`/v1/accounts/${other.id}`)).status).toBe(404);
  });

  test('a change whose answer is lost is tried again under the same key, and happens once', async () => {
    const api = await world.newClient();
    const page = await signedIn(api, '#/keys?kind=readonly');
    const sent = await loseNextAnswer(page, '**/v1/readonly-keys');
    await press(page, 'New read-only key');
    await confirm(page, 'Create', { Name: 'viewer' });
    await sees(page, 'This may or may not have happened.');
    expect(await page.getByLabel('Name', { exact: true }).isDisabled()).toBe(true);

    await confirm(page, 'Try again');
    await sees(page, 'the answer that held the secret was lost');
    expect(sent).toEqual([sent[0], sent[0]]);
    expect((await api.get('/v1/readonly-keys')).body.items).toMatchObject([{ name: 'viewer' }]);
  });
}
