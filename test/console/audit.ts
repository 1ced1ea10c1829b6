import { expect, test } from 'vitest';
import { BUY } from '../support/desk.ts';
import { follow, link, rows, sees } from './browser.ts';
import { newDesk } from './scenes.ts';

export function audit(world, { signedIn }) {
  test("the organisation's log is paged, with nothing missed or repeated", async () => {
    const api = await world.newClient();
    for (let count = 0; count < 27; count++) await api.post('/v1/readonly-keys', {}, { key: `mint-${count}` });
    const { items } = (await api.get('/v1/audit?limit=100')).body;
    const page = await signedIn(api, '#/audit');
    await sees(page, 'mint-26');
    const newest = await rows(page).allTextContents();
    await follow(page, 'Older');
    await link(page, 'Newest').waitFor();
    expect([...newest, ...(await rows(page).allTextContents())]).toEqual(
      items.map(({ idempotencyKey, type }) => expect.stringContaining(idempotencyKey ?? type)),
    );
    expect(await link(page, 'Older').count()).toBe(0);
  });

  test('markup in an actor, a reason, a comment and a name stays text, in the log and the timeline', async () => {
    const { api, desk } = await newDesk(world);
    const [actor, reason, comment, name] = ['<b>actor</b>', '<img src=x onerror=alert(1)>', '<i>hi</i>', '<u>desk</u>'];
    await api.call('PATCH', `/v1/accounts/${desk.id}`, { body: { name } });
    await desk.place({ ...BUY, comment }, { headers: { 'x-actor': actor, 'x-reason': encodeURIComponent(reason) } });
    const page = await signedIn(api, '#/audit', actor);
    const markup = page.locator('b, img, i, u');

    await page.getByLabel('Log', { exact: true }).selectOption(desk.id);
    await sees(rows(page), reason);
    await sees(rows(page), actor);
    expect(await markup.count()).toBe(0);

    await follow(page, 'trade.place');
    for (const text of [actor, reason, comment, name]) await sees(page.locator('.facts'), text);
    await sees(page.getByRole('list', { name: 'Timeline' }), reason);
    expect(await markup.count()).toBe(0);
  });
}
