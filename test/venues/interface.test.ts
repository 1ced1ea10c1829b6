import { expect, test } from 'vitest';
import { requireAccount } from '../../lambdas/accounts/account.ts';
import { claimedCaller } from '../../lambdas/accounts/credentials/api-key.ts';
import { applyReport } from '../../lambdas/orders/send/reports.ts';
import { requireOperation } from '../../lambdas/orders/store/operation-store.ts';
import { alpaca } from '../../lambdas/venues/alpaca/alpaca.ts';
import { metatrader } from '../../lambdas/venues/metatrader/metatrader.ts';
import { BUY, RESTING, trader } from '../promises/exits.ts';

/** From now on the account's adapter has these members in place of its own. */
function alter({ context }, members) {
  const connect = (...given) => {
    const venue = metatrader.connect(...given);
    return { ...venue, ...members(venue) };
  };
  context.adapters = new Map([['metatrader', { ...metatrader, connect }]]);
}

test('a pushed report counts as a polled one does, and once only, in whatever order reports come', async () => {
  const { stack, desk, placed } = await trader('hedging');
  const { id } = await placed(RESTING);
  const context = stack.invocation();
  const job = { context, account: await requireAccount(context, claimedCaller(stack.apiKey).orgId, desk.id) };
  const push = async (status, filledQuantity) => {
    const finding = { kind: 'found', report: { status, filledQuantity, venueStatus: status } };
    const { version, report } = await applyReport(job, await requireOperation(context, id.slice(4)), { finding });
    return [version, report.status, report.filledQuantity];
  };
  const [version] = await push('partially_filled', '4');
  const filled = [version + 1, 'filled', '10'];
  expect([await push('filled', '10'), await push('filled', '10'), await push('partially_filled', '7')]).toEqual([
    filled,
    filled,
    filled,
  ]);
});

test("a cancel gives the adapter its order's ref, symbol and side", async () => {
  const { stack, desk, placed, working } = await trader('hedging');
  const { ref, venueOrderId, ...order } = await placed({ ...RESTING, side: 'sell', limitPrice: '1.2' });
  const commands = [];
  alter(stack, ({ send }) => ({ send: (...given) => commands.push(given[1]) && send(...given) }));
  await desk.cancel(order);
  expect([commands, working()]).toEqual([
    [{ kind: 'cancel', venueOrderId, orderRef: ref, symbol: 'EURUSD', side: 'sell' }],
    [],
  ]);
});

test('a field or an option that the adapter does not name is refused, and nothing is sent', async () => {
  const { stack, desk, broker } = await trader('hedging');
  alter(stack, ({ orderFields }) => ({
    orderFields: orderFields.filter((name) => name !== 'stopLoss'),
    native: undefined,
  }));
  const withStop = await desk.place({ ...BUY, stopLoss: '1' });
  const withMagic = await desk.trade({ actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 1, magic: 7 });
  expect([withStop.body.errors, withMagic.body.details, broker.ledger().arrivals]).toMatchObject([
    [{ field: 'stopLoss' }],
    [{ parameter: 'magic' }],
    [],
  ]);
});

test("a failure inside a venue's SDK keeps its cause, and no secret", async () => {
  const connectWith = (secretKey, body) =>
    alpaca.connect(
      { baseUrl: 'http://127.0.0.1', secrets: { keyId: 'key-id', secretKey }, timeoutMs: 1_000 },
      { transport: async () => ({ kind: 'answered', status: 200, body }), clock: { nowMs: () => 0 } },
    );
  const unreadable = await connectWith('the-secret', '<html>').positions(1_000);
  const unbuilt = await connectWith('the\nsecret', '[]').positions(1_000);
  expect([unreadable.message, unbuilt.message]).toEqual([
    expect.stringMatching(/unreadable answer \(.*JSON/),
    expect.stringMatching(/could not be built: .+/),
  ]);
  expect(unbuilt.message).not.toMatch(/the\s*secret/);
});
