import { expect, test } from 'vitest';
import { button, confirm, fill, follow, link, press, sees } from './browser.ts';
import { newDesk } from './scenes.ts';

const stored = (page) => page.evaluate(() => JSON.stringify([sessionStorage, localStorage, document.cookie]));

export function signIn(world, { open }) {
  test('a wrong key is explained, and a right one lasts through a reload and no longer than the session', async () => {
    const api = await world.newClient();
    const page = await open('#/accounts');
    await fill(page, { 'API key': 'ook_wrong' });
    await press(page, 'Sign in');
    await sees(page, 'That API key is not valid.');
    expect(await stored(page)).toBe('[{},{},""]');

    await fill(page, { 'API key': api.apiKey });
    await press(page, 'Sign in');
    await sees(page, 'There are no accounts yet.');
    await page.reload();
    await sees(page, 'There are no accounts yet.');
    expect(await link(page, 'Try it').count()).toBe(0);
    expect(page.url()).toBe(`${world.url}/dashboard#/accounts`);

    await press(page, 'Sign out');
    await button(page, 'Sign in').waitFor();
    expect(await stored(page)).toBe('[{},{},""]');
  });

  test('a read-only key is told what it may not do, and is signed out once it is revoked', async () => {
    const { api, desk } = await newDesk(world);
    const { id, key } = (await api.post('/v1/readonly-keys', {})).body;
    const page = await open();
    await fill(page, { 'API key': key });
    await press(page, 'Sign in');
    const refused = 'Your key is not allowed to do this.';

    await follow(page, 'API keys');
    await sees(page, `${refused} This route needs "own" access`);
    await follow(page, 'Accounts');
    await press(page, `Stop trading on desk (${desk.id})`);
    await confirm(page, 'Stop trading', { Reason: 'because' });
    await sees(page.getByRole('dialog'), refused);
    await press(page, 'Cancel');
    expect((await api.get(`/v1/accounts/${desk.id}`)).body.state).toBe('DEPLOYED');

    await api.call('DELETE', `/v1/readonly-keys/${id}`);
    await page.reload();
    await sees(page, 'That key no longer works.');
    expect(await stored(page)).toBe('[{},{},""]');
  });
}
