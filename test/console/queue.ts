import { expect, test } from 'vitest';
import { BUY } from '../support/desk.ts';
import { confirm, follow, OUTAGE, press, rows, sees } from './browser.ts';
import { auditOf, newDesk, unknownOrder } from './scenes.ts';

export function queue(world, { signedIn }) {
  test('it fills by itself, oldest first, and keeps its rows through an outage', async () => {
    const { api, desk } = await newDesk(world);
    const page = await signedIn(api, '#/queue');
    await sees(page, 'Nothing is unknown or pending.');

    // The second stage is pending for as long as the first is unknown.
    await unknownOrder(desk);
    await desk.fault({ kind: 'drop_reply' });
    const orders = ['GBPUSD', 'USDJPY'].map((symbol, stage) => ({ ...BUY, symbol, stage, accountId: desk.id }));
    await api.post('/v1/batches', { orders }, { key: 'staged' });
    await rows(page)
      .filter({ hasText: /unknown.*GBPUSD/ })
      .waitFor();
    const [oldest, ...others] = await rows(page).allTextContents();
    expect(oldest).toMatch(/^\d+ sunknownbuy 0.5 EURUSD.*Resolve$/);
    expect(others).toHaveLength(2);
    expect(others).toContainEqual(expect.stringMatching(/pendingbuy 0.5 USDJPY(?!.*Resolve)/));

    await page.route('**/v1/operations?*', (route) => route.fulfill(OUTAGE));
    await sees(page, 'What is shown was read at');
    await follow(page, 'buy 0.5 USDJPY');
    await sees(page, 'Not yet: the order to buy 0.5 USDJPY is waiting to be sent.');
    await desk.clearFaults();
  });

  test('an unknown is resolved with evidence, but not as rejected while it may yet arrive', async () => {
    const { api, desk } = await newDesk(world, { settleAfterMs: 600_000 });
    const { operationId } = await unknownOrder(desk);
    const [{ id: ticket }] = (await desk.ledger()).orders;
    const page = await signedIn(api, '#/queue');

    await press(page, `Resolve ${operationId}`);
    await page.getByLabel('Rejected.').check();
    await confirm(page, 'Resolve', { Evidence: 'A guess' });
    await sees(page, 'It may yet reach the venue.');

    await page.getByLabel('Applied.').check();
    await confirm(page, 'Resolve', { Evidence: 'The broker has it', 'Venue order id': ticket });
    await sees(page, 'Nothing is unknown or pending.');
    const { body } = await api.get(`/v1/operations/${operationId}`);
    expect(body).toMatchObject({ outcome: 'applied', order: { venueOrderId: ticket } });
    expect(await auditOf(api, 'operation.resolved')).toMatchObject([
      { actor: 'on-call', evidence: 'The broker has it' },
    ]);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });
}
