import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
/** Without these, Chromium calls its maker's hosts at every start. */
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--disable-gpu',
  '--no-first-run',
];
/** Chromium notes each 4xx, 5xx and cut connection itself, and the tests provoke those on purpose. */
const NETWORK_NOTE = /^Failed to load resource: (the server responded|net::ERR_FAILED)/;

function findChromium() {
  const { CHROMIUM, PATH = '' } = process.env;
  const onPath = NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  const found = (CHROMIUM ? [CHROMIUM] : onPath).find(existsSync);
  if (found) return found;
  const lack = CHROMIUM ? `there is no ${CHROMIUM}` : `none of ${NAMES.join(', ')} is on PATH`;
  throw new Error(`The console's tests need Chromium, and ${lack}. Install it, or set CHROMIUM to its full path.`);
}

/** Every page that it opens fails its test on a request to another host, a CSP violation or a console error. */
export function useBrowser(world) {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: QUIET });
  });
  afterAll(() => browser?.close());

  async function open(hash = '') {
    const context = await browser.newContext({ viewport: { width: 1200, height: 800 } });
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    const faults = [];
    page.on('request', (request) => {
      const url = request.url();
      if (!url.startsWith(`${world.url}/`) || url.includes('ook_')) faults.push(`a request to ${url}`);
    });
    // A CSP violation is reported as one of these.
    page.on('console', (message) => {
      if (message.type() === 'error' && !NETWORK_NOTE.test(message.text())) faults.push(message.text());
    });
    page.on('pageerror', (error) => faults.push(error.stack));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(`${world.url}/dashboard${hash}`);
    return page;
  }

  async function signedIn({ apiKey }, hash = '', actor = 'on-call') {
    const page = await open(hash);
    await fill(page, { 'API key': apiKey, 'Your name': actor });
    await press(page, 'Sign in');
    await button(page, 'Sign out').waitFor();
    return page;
  }

  return { open, signedIn };
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const press = (scope, name) => button(scope, name).click();
export const link = (scope, name) => scope.getByRole('link', { name, exact: true });
export const follow = (scope, name) => link(scope, name).click();
export const sees = (scope, text) => scope.getByText(text).first().waitFor();
export const rows = (page) => page.locator('tbody tr');

export async function fill(scope, values) {
  for (const [label, value] of Object.entries(values)) await scope.getByLabel(label, { exact: true }).fill(value);
}

/** Fills in the open dialog, and presses its button. */
export async function confirm(page, name, values = {}) {
  await fill(page.getByRole('dialog'), values);
  await press(page.getByRole('dialog'), name);
}

/** A gateway's answer that the client gives up on at once, as the wait that it asks for is past the deadline. */
export const OUTAGE = { status: 503, headers: { 'retry-after': '600' }, json: { message: 'Service Unavailable' } };

/** Lets the next POST through, and gives the page an outage for its answer. Returns the keys of all POSTs to `url`. */
export async function loseNextAnswer(page, url) {
  const keys = [];
  await page.route(url, async (route) => {
    const request = route.request();
    if (request.method() !== 'POST' || keys.push(request.headers()['idempotency-key']) > 1) return route.continue();
    await route.fetch();
    return route.fulfill(OUTAGE);
  });
  return keys;
}
