import { expect, test } from 'vitest';
import { button, confirm, fill, press, rows, sees } from './browser.ts';
import { auditOf, newDesk } from './scenes.ts';

const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);

async function tabTo(page, locator) {
  await locator.waitFor();
  for (let presses = 0; presses < 30 && !(await isFocused(locator)); presses++) await page.keyboard.press('Tab');
  expect(await isFocused(locator)).toBe(true);
  expect(await locator.evaluate((element) => getComputedStyle(element).outlineStyle)).toBe('solid');
}

export function accounts(world, { open, signedIn }) {
  test("the keyboard alone signs in, searches, and throws an account's switch", async () => {
    const { api, desk } = await newDesk(world);
    const { order } = (await desk.place()).body;
    const page = await open();
    const { keyboard } = page;
    await tabTo(page, page.getByLabel('API key'));
    await keyboard.insertText(api.apiKey);
    await keyboard.press('Tab');
    await keyboard.type('Zoë\n');
    await button(page, 'Search').waitFor();
    await keyboard.type(`${order.id}\n`);
    await sees(page, 'Yes: the order');

    await tabTo(page, page.getByRole('link', { name: 'Accounts' }));
    await keyboard.press('Enter');
    const stop = button(page, `Stop trading on desk (${desk.id})`);
    await tabTo(page, stop);
    await keyboard.press('Enter');
    await page.getByRole('dialog').waitFor();
    await keyboard.press('Escape');
    await page.locator('dialog').waitFor({ state: 'detached' });
    expect(await isFocused(stop)).toBe(true);

    await keyboard.press('Enter');
    await page.getByRole('dialog').waitFor();
    // The first Enter finds no reason, and so does nothing.
    await keyboard.type('\nRunaway bot\n');
    await sees(rows(page), 'stopped');
    expect(await isFocused(button(page, `Resume trading on desk (${desk.id})`))).toBe(true);
    expect((await desk.place()).body.code).toBe('account_undeployed');
    expect(await auditOf(api, 'account.undeployed')).toMatchObject([{ actor: 'Zoë', reason: 'Runaway bot' }]);
  });

  test("the organisation's switch stops and resumes every account, and a double click acts once", async () => {
    const { api, desk } = await newDesk(world);
    const page = await signedIn(api, '#/accounts');
    const posts = [];
    page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
    await press(page, 'Stop trading on all accounts');
    await fill(page, { Reason: 'Bad feed' });
    await button(page, 'Stop trading').dblclick();
    await sees(page, "The organisation's kill switch is thrown.");
    expect(posts).toHaveLength(1);
    expect((await desk.place()).status).toBe(409);

    await press(page, 'Resume trading on all accounts');
    await confirm(page, 'Resume trading', { Reason: 'Feed is back' });
    await button(page, 'Stop trading on all accounts').waitFor();
    expect((await desk.place()).status).toBe(201);
  });
}
