import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUY } from '../support/desk.ts';
import { follow, press, rows, sees } from './browser.ts';
import { unknownOrder } from './scenes.ts';
import { TRY } from './try-it.ts';

/** A folder for pictures of every panel. Setting it also makes `docs/console.png` again. */
const { CONSOLE_SCREENSHOTS } = process.env;
const WIDTHS = { desktop: 1200, tablet: 960, phone: 360 };

async function look(page, name) {
  for (const [size, width] of Object.entries(WIDTHS)) {
    await page.setViewportSize({ width, height: 720 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBeLessThanOrEqual(width);
    for (const colorScheme of CONSOLE_SCREENSHOTS ? ['dark', 'light'] : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(CONSOLE_SCREENSHOTS, `${name}-${size}-${colorScheme}.png`), fullPage: true });
    }
  }
}

export function looks(world, { signedIn }) {
  test('every panel fits every width', async () => {
    const api = await world.newClient('trading');
    const desk = await api.desk();
    await api.call('PATCH', `/v1/accounts/${desk.id}`, { body: { name: 'fx-desk' } });
    await world.alpacaDesk({}, api);
    await api.post('/v1/agent-keys', { name: 'momentum-bot', limits: { symbols: ['EURUSD'], maxQuantity: '5' } });
    const headers = { 'x-actor': 'momentum-bot', 'x-reason': 'Breakout' };
    const { operationId } = await unknownOrder(desk, BUY, { key: 'momentum:signal-17', headers });

    const page = await signedIn(api, '#/queue');
    await rows(page).waitFor();
    await look(page, 'queue');
    await press(page, `Resolve ${operationId}`);
    await look(page, 'resolve');
    await press(page, 'Cancel');
    await page.goto(`${world.url}/dashboard#/trace?id=momentum:signal-17`);
    await sees(page, 'Not known yet');
    await look(page, 'unknown');
    await desk.clearFaults();
    await sees(page, 'Yes: the order');
    await look(page, 'reconciled');
    if (CONSOLE_SCREENSHOTS) {
      await page.setViewportSize({ width: WIDTHS.desktop, height: 720 });
      await page.getByLabel('Any id').blur();
      await page.screenshot({ path: 'docs/console.png', fullPage: true });
    }

    await follow(page, 'Try it');
    await press(page, TRY);
    await sees(page, 'reached the venue');
    await look(page, 'try-it');
    for (const [panel, text] of [
      ['accounts', 'alpaca'],
      ['audit', 'account.created'],
      ['keys?kind=agent', 'maxQuantity: 5'],
    ]) {
      await page.goto(`${world.url}/dashboard#/${panel}`);
      await sees(rows(page), text);
      await look(page, panel.split('?')[0]);
    }
    await press(page, 'New agent key');
    await look(page, 'new-key');
    await press(page, 'Create');
    await sees(page, 'Copy it now.');
    await look(page, 'secret');
    await press(page, 'Done');
    await press(page, 'Sign out');
    await look(page, 'sign-in');
  });
}
