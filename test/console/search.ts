import { expect, test } from 'vitest';
import { BUY, RESTING_BUY } from '../support/desk.ts';
import { fill, follow, OUTAGE, press, rows, sees } from './browser.ts';
import { newDesk, unknownOrder } from './scenes.ts';

async function find(page, id) {
  await fill(page, { 'Any id': id });
  await press(page, 'Search');
}

export function search(world, { signedIn }) {
  test('an unknown is not shown as a failure, and the page follows it until it is reconciled', async () => {
    const { api, desk } = await newDesk(world);
    await unknownOrder(desk, BUY, { key: 'signal #1&2' });
    const page = await signedIn(api);
    await find(page, 'signal #1&2');
    await sees(page, 'Not known yet: the order to buy 0.5 EURUSD may have gone through.');
    expect(await page.locator('.bad').count()).toBe(0);

    await desk.clearFaults();
    const [{ price }] = (await desk.ledger()).deals;
    await sees(page, `Yes: the order to buy 0.5 EURUSD went through, and filled at ${price}.`);
    expect(await page.locator('.timeline strong').allTextContents()).toEqual(
      expect.arrayContaining(['accepted', 'sent', 'unknown', 'reconciled', 'execution']),
    );
  });

  test('each fate has its own sentence, and back and forward bring searches back', async () => {
    const { api, desk } = await newDesk(world);
    const { order } = (await desk.place(RESTING_BUY)).body;
    await desk.cancel(order);
    await desk.fault({ kind: 'return_code', numericCode: 10019, stringCode: 'TRADE_RETCODE_NO_MONEY' });
    await desk.place(BUY, { key: 'too-dear' });
    await desk.fault({ kind: 'partial_fill', volume: '0.2' });
    await desk.place(BUY, { key: 'in-part' });
    const canceled = 'Yes, but no fill is reported: the order to buy 0.5 EURUSD reached the venue and is now canceled.';
    const rejected = 'No: the order to buy 0.5 EURUSD did not go through.';

    const page = await signedIn(api, `#/trace?id=${order.id}`);
    await sees(page, canceled);
    await find(page, 'too-dear');
    await sees(page, rejected);
    await page.goBack();
    await sees(page, canceled);
    expect(await page.getByLabel('Any id').inputValue()).toBe(order.id);
    await page.goForward();
    await sees(page, rejected);
    await find(page, 'in-part');
    await sees(page, 'In part: the order to buy 0.5 EURUSD reached the venue, with 0.2 filled');

    await find(page, order.venueOrderId);
    await sees(page, 'Nothing that your key can see goes by');
    await page.getByLabel('Account', { exact: true }).selectOption(desk.id);
    await press(page, 'Search');
    await sees(page, canceled);
  });

  test("a cancel that is unknown is not hidden behind its order's success", async () => {
    const { api, desk } = await newDesk(world);
    const { order } = (await desk.place(RESTING_BUY)).body;
    await desk.fault({ kind: 'drop_reply' }, { kind: 'fail_lookups' });
    const { operationId } = (await desk.cancel(order)).body;
    const page = await signedIn(api, `#/trace?id=${operationId}`);
    await sees(
      page.locator('.verdict.open'),
      'A later request to cancel the order to buy 0.5 EURUSD is still unknown.',
    );
    await desk.clearFaults();
  });

  test('nor is a rejected amendment, nor the cancel behind a rejected replacement', async () => {
    const { api, desk } = await newDesk(world);
    const { order } = (await desk.place(RESTING_BUY)).body;
    const refusal = { kind: 'return_code', numericCode: 10019 };
    await desk.fault(refusal);
    const page = await signedIn(
      api,
      `#/trace?id=${(await desk.amend(order, { limitPrice: '1.04' })).body.operationId}`,
    );
    await sees(page, 'A later request to amend the order to buy 0.5 EURUSD was rejected.');

    await desk.fault({ kind: 'return_code', numericCode: 10009, execute: true }, refusal);
    await find(page, (await desk.replace(order, { limitPrice: '1.03' })).body.operationId);
    await sees(page, 'No: the order to buy 0.5 EURUSD did not go through.');
    await sees(page, /The order that it was to replace is now (canceled|replaced)/);
  });

  test('a batch is summed up, and each leg leads to its own story', async () => {
    const { api, desk } = await newDesk(world);
    const orders = ['EURUSD', 'NOSUCH'].map((symbol) => ({ ...BUY, symbol, accountId: desk.id }));
    await api.post('/v1/batches', { orders }, { key: 'basket' });
    const page = await signedIn(api, '#/trace?id=basket');
    await sees(page, "In part: 1 of this batch's 2 legs went through");
    expect(await rows(page).count()).toBe(2);
    await follow(page, 'buy 0.5 NOSUCH');
    await sees(page, 'No: the order to buy 0.5 NOSUCH did not go through.');
  });

  test('an outage is never mistaken for there being no order', async () => {
    const { api, desk } = await newDesk(world);
    await desk.place(BUY, { key: 'there' });
    const page = await signedIn(api);
    await page.route('**/v1/trace?*', (route) => route.abort());
    await find(page, 'there');
    await sees(page, 'Orderonce has not answered. Still trying');
    await page.route('**/v1/trace?*', (route) => route.fulfill(OUTAGE));
    await sees(page, 'This could not be read.');
    expect(await page.getByText('Nothing that').count()).toBe(0);
    await page.unrouteAll();
    await sees(page, 'Yes: the order');
  });
}
