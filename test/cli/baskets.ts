import { readFileSync } from 'node:fs';
import { test } from 'vitest';
import { unreliableProxy } from '../client/network.ts';
import { orderonce } from '../support/command-line.ts';
import { BUY, newKey } from '../support/desk.ts';
import { envOf, run, saved } from './run.ts';

const SAMPLE = 'examples/basket.csv';
const RESAVED = [
  'Rebalance;;;;;;',
  'TIF;Limit Price;Order Type;Qty;Ticker;Side;Stage',
  'GTC;1.950,50;Limit;2,00;xauusd;BUY;1',
  ';;;0,50;eurusd;BUY;1',
  ';;;;;;',
  'GTC;1,3125;Limit;0,75;gbpusd;SELL;0',
  ';;;0,50;eurusd;BUY;1',
  ';;;1.200,00;aapl;SELL;0',
].join('\r\n');

export function baskets(world) {
  async function atDesk() {
    const [desk, id] = [await world.desk(), newKey()];
    const env = envOf(world, desk.id);
    const submit = (file, flags = '--yes', typed) => run(`submit ${file} --id ${id} ${flags}`.trim(), env, typed);
    return { desk, id, env, submit, sends: async () => (await desk.tally()).sends };
  }

  test('submit shows the basket and asks, and sends nothing unless the answer is yes', async ({ expect }) => {
    const { submit, sends } = await atDesk();
    const planned = await submit(SAMPLE, '--dry-run');
    expect(planned).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/\n3 +0 +sell 0.75 GBPUSD limit 1.3125 gtc/),
    });
    expect((await submit(SAMPLE, '--dry-run --yes --json')).json.orders).toHaveLength(5);
    expect((await submit(SAMPLE, '')).code).toBe(2);
    for (const typed of ['n\n', '\n', '']) expect((await submit(SAMPLE, '', typed)).code).toBe(3);
    expect(await sends()).toBe(0);

    const agreed = await submit(SAMPLE, '', 'y\n');
    expect(agreed).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/Zürich desk.*Send 5 orders.*of 5 orders/s),
    });
    expect(await sends()).toBe(5);
  });

  test('--stop-on-rejection buys nothing once a sell is rejected, and needs stages', async ({ expect }) => {
    const { submit, desk, sends } = await atDesk();
    const file = saved('symbol,side,quantity\nEURUSD,buy,1\nNOSUCH,sell,1\n');
    const unstaged = await submit(file, '--yes --stop-on-rejection');
    expect([unstaged.code, unstaged.stderr, await sends()]).toEqual([2, expect.stringContaining('--sells-first'), 0]);

    const { json } = await submit(file, '--yes --json --sells-first --stop-on-rejection');
    expect(json.legs.map(({ reason }) => reason)).toEqual(['earlier_stage_rejected', 'venue_refused']);
    expect((await desk.ledger()).orders).toEqual([]);
  });

  test('--on-refusal skip shows the row that a limit refuses, and sends the rest', async ({ expect }) => {
    const { submit, desk } = await atDesk();
    await world.call('PATCH', `/v1/accounts/${desk.id}`, { body: { limits: { maxQuantity: 1 } } });
    const file = saved('symbol,side,quantity\nEURUSD,buy,2\nGBPUSD,buy,1\n');
    expect((await submit(file)).code).toBe(3);
    const sent = await submit(file, '--on-refusal skip', 'y\n');
    expect([sent.code, sent.stderr]).toEqual([6, expect.stringMatching(/buy 2 EURUSD.*quantity.*Send 1 order as/is)]);
    expect((await desk.ledger()).orders).toMatchObject([{ symbol: 'GBPUSD' }]);
  });

  test('a basket that is sorted, saved again and renamed sends nothing twice; an edited one is refused', async ({
    expect,
  }) => {
    const { desk, env, submit, sends } = await atDesk();
    expect((await submit(SAMPLE)).code).toBe(0);
    for (const flags of ['--yes --json', '--dry-run --json']) {
      const { code, json } = await submit(saved(RESAVED, 'copy.csv'), flags);
      expect([code, json.replayed]).toEqual([0, true]);
      expect(json.legs.map(({ row, order }) => `${row} ${order.symbol}`).join()).toBe(
        '3 XAUUSD,4 EURUSD,6 GBPUSD,7 EURUSD,8 AAPL',
      );
    }
    const edited = await submit(saved(readFileSync(SAMPLE, 'utf8').replace('1200', '1300')));
    expect(edited).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/Row 2 .*1300 AAPL.*missing from this file.*1200 AAPL/s),
    });
    expect((await desk.ledger()).orders.map(({ symbol, volume }) => `${volume} ${symbol}`).sort()).toEqual([
      '0.5 EURUSD',
      '0.5 EURUSD',
      '0.75 GBPUSD',
      '1200 AAPL',
      '2 XAUUSD',
    ]);

    await run(`submit ${SAMPLE} --id ${newKey()} --yes`, env);
    expect(await sends()).toBe(10);
  });

  test('where its key is not found, as after retention, its rows still cannot go again', async ({ expect }) => {
    const { submit, sends } = await atDesk();
    await submit(SAMPLE);
    // A sandbox key has idempotency keys of its own, so to it the basket's is unused.
    const { key } = (await world.post('/v1/sandbox/keys', {})).body;
    const again = await submit(SAMPLE, `--yes --api-key ${key}`);
    expect([again.code, again.stderr, await sends()]).toEqual([3, expect.stringContaining('used before'), 5]);
  });

  test('killed with -9 halfway and run again, it sends nothing twice, and sells first', async ({ expect }) => {
    const desk = await world.alpacaDesk();
    const rows = Array.from({ length: 12 }, (_, index) => `AAPL,${index % 2 ? 'sell' : 'buy'},${index + 1}`);
    const args = ['--id', newKey(), '--yes', '--sells-first'];
    const file = (lines) => saved(['symbol,side,quantity', ...lines].join('\n'));
    const child = orderonce(['submit', file(rows), ...args], envOf(world, desk.id));
    desk.link.intercept = async () => void (desk.link.writes.length >= 4 && (await child.kill('SIGKILL')));
    expect(await child.ended).toMatchObject({ code: null, stdout: '' });

    expect((await run(['submit', file(rows.toReversed()), ...args], envOf(world, desk.id))).code).toBe(0);
    const sent = desk.link.writes.map(({ body }) => `AAPL,${body.side},${body.qty}`);
    expect(sent.toSorted()).toEqual(rows.toSorted());
    expect(sent.findLastIndex((row) => row.includes('sell'))).toBe(5);
  });

  test.for(['dry run', 'batch'])(
    'an earlier run that lands just before the %s is followed, not repeated',
    async (step, { expect, onTestFinished }) => {
      const { submit, sends } = await atDesk();
      const proxy = await unreliableProxy(world.url, async ({ method, key }) => {
        if (method === 'POST' && Boolean(key) === (step === 'batch')) await submit(SAMPLE);
      });
      onTestFinished(proxy.close);
      const second = await submit(saved(RESAVED), `--yes --json --url ${proxy.url}`);
      expect([second.code, second.json.replayed, await sends()]).toEqual([0, true, 5]);
    },
  );

  test('a row that only the API can fault stops the basket, by its cell, and leaves the id free', async ({
    expect,
  }) => {
    const { submit, sends } = await atDesk();
    const file = (tif) => saved(`symbol,side,qty,tif\nAAPL,buy,1,\nEURUSD,buy,2,${tif}\nXAUUSD,buy,3,`);
    const refused = await submit(file('opg'), '', 'y\n');
    expect(refused).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/^orderonce: .*\n {2}D3: timeInForce "opg"/),
    });
    expect(await sends()).toBe(0);
    expect([(await submit(file('day'))).code, await sends()]).toEqual([0, 3]);
  });

  test('a row that repeats an unknown order is named, and goes only with --allow-duplicate', async ({ expect }) => {
    const { desk, submit } = await atDesk();
    await desk.fault({ kind: 'drop_reply' }, { kind: 'show_late', ms: 20_000 });
    await desk.place(BUY);
    const file = saved('symbol,side,qty\nEURUSD,buy,0.5');
    expect(await submit(file)).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/Row 2: .*unresolved_duplicate/),
    });
    expect((await submit(file, '--yes --allow-duplicate')).code).toBe(0);
  });

  test('a basket is 6 when some of it is rejected, and 4 when all is', async ({ expect }) => {
    const codeOf = async (rows) => (await (await atDesk()).submit(saved(`symbol,side,qty\n${rows}`))).code;
    expect(await Promise.all([codeOf('NOPE,buy,1\nAAPL,buy,1'), codeOf('NOPE,buy,1')])).toEqual([6, 4]);
  });
}
