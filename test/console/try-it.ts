import { expect, test } from 'vitest';
import { button, follow, link, press, rows, sees } from './browser.ts';
import { newDesk } from './scenes.ts';

export const TRY = 'Buy 0.01 EURUSD and lose the reply';

export function tryIt(world, { signedIn }) {
  test('two requests under one key leave one order in the ledger', async () => {
    const { api, desk } = await newDesk(world);
    const page = await signedIn(api, '#/try');
    const keys = [];
    page.on('request', (request) => request.method() === 'POST' && keys.push(request.headers()['idempotency-key']));
    await button(page, TRY).dblclick();
    await sees(page, '2 requests sent, 1 reached the venue, and it made 1 order.');
    await sees(page, 'ledger has gained 1 order.');
    await sees(page, 'The retry was answered as a replay');

    expect(keys).toEqual([keys[0], keys[0]]);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
    await sees(rows(page), (await desk.ledger()).orders[0].id);
    await follow(page, 'See its timeline');
    await sees(page, 'Yes: the order to buy 0.01 EURUSD went through');
  });

  test('it claims no success when the order is refused', async () => {
    const { api, desk } = await newDesk(world);
    await api.post('/v1/organisation/undeploy');
    const page = await signedIn(api, '#/try');
    await press(page, TRY);
    await sees(page, 'Orderonce refused this.');
    expect(await page.getByText('reached the venue').count()).toBe(0);
    expect(await desk.tally()).toEqual({ sends: 0, orders: 0 });
  });

  test('it is not offered on a real account, even by a link', async () => {
    const { api, desk } = await newDesk(world);
    const real = await world.alpacaDesk({}, api);
    const page = await signedIn(api, `#/try?account=${real.id}`);
    await sees(page, 'it runs only on a paper account');
    expect(await button(page, TRY).count()).toBe(0);

    await follow(page, 'Accounts');
    await sees(rows(page), real.id);
    expect(await link(rows(page).filter({ hasText: real.id }), 'Try it').count()).toBe(0);
    await follow(rows(page), 'Try it');
    await button(page, TRY).waitFor();
    expect(await page.locator('option').allTextContents()).toEqual([`desk (${desk.id})`]);
  });
}
