import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { parse } from 'csv-parse/sync';
import { test } from 'vitest';
import { collect } from '../../lambdas/platform/table.ts';
import { main } from '../../lib/cli/main.ts';
import { OrderonceClient } from '../../lib/client/index.ts';
import { unreliableProxy } from '../client/network.ts';
import { orderonce } from '../support/command-line.ts';
import { BUY, RESTING_BUY } from '../support/desk.ts';
import { eventually, scratchFolder } from '../support/helpers.ts';
import { envOf, run, saved } from './run.ts';

const eventsIn = ({ stdout }) => stdout.split('\n').filter(Boolean).map(JSON.parse);
const isExecution = ({ type }) => type === 'execution.recorded';

/** The feed and the books, through the client and the command line. `world` runs the watcher. */
export function stayingCurrent(world) {
  async function organisation() {
    const owner = await world.newClient();
    const client = new OrderonceClient({ url: world.url, apiKey: owner.apiKey });
    const feed = async (options) => (await collect(client.events(options))).map(({ event }) => event);
    return {
      owner,
      client,
      feed,
      cli: (line) => run(line, envOf(owner)),
      async fill(desk, order = BUY) {
        const { id } = (await desk.place(order)).body.order;
        await eventually(async () => (await feed()).some((event) => isExecution(event) && event.data.orderId === id));
      },
    };
  }

  test("a bot that restarts after every event, on a bad network, ends with the broker's position", async ({
    expect,
    onTestFinished,
  }) => {
    const { owner, feed } = await organisation();
    const desk = await world.wiredDesk({}, owner);
    let requests = 0;
    const proxy = await unreliableProxy(world.url, () => ['drop_request', 'drop_reply', 'pass'][requests++ % 3]);
    onTestFinished(proxy.close);
    const bot = new OrderonceClient({ url: proxy.url, apiKey: owner.apiKey, backoffMs: 1 });
    const trading = (async () => {
      await desk.place({ ...RESTING_BUY, quantity: '2' });
      await desk.place();
      await desk.movePrice('1.04');
    })();

    const handled = [];
    for (let cursor: string | undefined; handled.filter(isExecution).length < 2;) {
      const [item] = await collect(bot.events({ cursor, follow: true }), 1);
      handled.push(item.event);
      cursor = item.cursor;
    }
    await trading;
    expect(handled).toEqual((await feed()).slice(0, handled.length));
    const held = handled.filter(isExecution).reduce((total, { data }) => total + Number(data.quantity), 0);
    expect(held).toBe((await desk.book()).held);
  });

  test('a webhook is created for some types of event', async ({ expect }) => {
    const { client } = await organisation();
    await client.webhooks.create({ url: world.url, types: ['position.closed'] });
    expect(await collect(client.webhooks.list())).toMatchObject([{ types: ['position.closed'] }]);
  });

  test('events resumes from a cursor or its file, and keeps to one account if asked', async ({ expect }) => {
    const { owner, cli, fill, feed } = await organisation();
    const [desk, other] = [await owner.desk(), await owner.desk()];
    const file = join(scratchFolder(), 'cursor');
    const resume = async () => eventsIn(await cli(`events --json --cursor-file ${file}`));

    const printed = await resume();
    for (const one of [desk, other]) {
      await fill(one);
      printed.push(...(await resume()));
    }
    expect(printed.map(({ cursor: _, ...event }) => event)).toEqual((await feed()).slice(0, printed.length));
    expect(printed.filter(isExecution)).toHaveLength(2);
    expect(eventsIn(await cli(`events --json --cursor ${printed[0].cursor}`))[0].id).toBe(printed[1].id);
    const edited = saved(`\uFEFF${printed[0].cursor}\r\n`, 'cursor');
    expect(eventsIn(await cli(`events --json --cursor-file ${edited}`))[0].id).toBe(printed[1].id);

    const { stdout } = await cli(`events --account ${other.id}`);
    expect(stdout).toMatch(
      new RegExp(`execution.recorded +${other.id} +ord_\\w+ +buy 0.5 EURUSD at [\\d.]+ +cause: order`),
    );
    expect(stdout).not.toContain(desk.id);
  });

  test('events says what is wrong with a foreign, cut or lost cursor', async ({ expect }) => {
    const [ours, theirs] = [await organisation(), await organisation()];
    const cursor = /cur_\S+/.exec((await theirs.cli('events')).stderr)[0];
    const failure = (code, words) => ({ code, stdout: '', stderr: expect.stringContaining(words) });
    expect(await ours.cli(`events --cursor ${cursor}`)).toMatchObject(failure(3, 'another organisation'));
    expect(await theirs.cli(`events --cursor ${cursor.slice(0, -1)}`)).toMatchObject(failure(3, 'a whole cursor'));
    expect(await ours.cli(`events --cursor-file ${saved('')}`)).toMatchObject(failure(1, 'does not hold a cursor'));
  });

  test('events does not move its cursor past an event that it could not print', async ({ expect }) => {
    const { owner, cli, fill } = await organisation();
    const file = join(scratchFolder(), 'cursor');
    await cli(`events --cursor-file ${file}`);
    const before = readFileSync(file, 'utf8');
    await fill(await owner.desk());
    const closed = () => new Writable({ write: (_chunk, _encoding, done) => done(new Error('closed')) });
    const terminal = { env: envOf(owner), stdin: process.stdin, stdout: closed(), stderr: closed() };
    expect(await main(['events', '--cursor-file', file], terminal)).toBe(1);
    expect(readFileSync(file, 'utf8')).toBe(before);
  });

  test('events --follow prints a fill as it happens, and ends cleanly on Ctrl-C', async ({
    expect,
    onTestFinished,
  }) => {
    const { owner } = await organisation();
    const desk = await owner.desk();
    await desk.place(RESTING_BUY);
    const following = orderonce(['events', '--follow'], envOf(owner));
    onTestFinished(() => following.kill('SIGKILL'));
    await following.printed(/operation.settled/);
    await desk.movePrice('1.04');
    await following.printed(/execution.recorded/);
    expect(await following.kill('SIGINT')).toMatchObject({ code: 0, stderr: expect.stringContaining('--cursor cur_') });
  });

  test("export has each of the brokers' fills, across accounts", async ({ expect }) => {
    const { owner, client, cli } = await organisation();
    const [desk, other] = [await owner.desk(), await owner.desk()];
    const { order } = (await desk.place({ ...BUY, clientOrderId: '007' })).body;
    await other.place();
    await desk.movePrice('1');
    await desk.close(order.positionId, {});
    const file = join(scratchFolder(), 'fills.csv');
    const exported = async (options) => {
      expect((await cli(`export -o ${file} ${options}`.trim())).code).toBe(0);
      return parse(readFileSync(file), { columns: true });
    };

    const listed = await collect(client.listAllExecutions({}, { pageSize: 1 }));
    expect(listed.map(({ accountId }) => accountId)).toEqual([desk.id, other.id, desk.id]);
    expect((await exported('')).map(({ id }) => id)).toEqual(listed.map(({ id }) => `'${id}`));
    expect(await exported(`--account ${desk.id}`)).toMatchObject([
      { side: 'buy', quantity: '0.5', cause: 'order', orderId: order.id, clientOrderId: "'007" },
      { side: 'sell', cause: 'close', orderId: order.id, profit: expect.stringMatching(/^-\d/) },
    ]);
    expect(await exported(`--from ${listed[1].time} --to ${listed[2].time}`)).toMatchObject([{ accountId: other.id }]);
    expect((await cli('export --json')).json).toEqual({ items: listed });
  });

  test('reconcile is 0 when an outside trade explains a difference, and 6 when nothing does', async ({ expect }) => {
    const { owner, cli } = await organisation();
    const [alpaca, desk] = [await world.alpacaDesk({}, owner), await world.wiredDesk({}, owner)];
    const body = JSON.stringify({ symbol: 'AAPL', side: 'buy', qty: '3', type: 'market', time_in_force: 'day' });
    alpaca.answer({ method: 'POST', path: '/v2/orders', headers: alpaca.headers(), body });
    await desk.place();
    const explained = await cli('reconcile');
    expect(explained).toMatchObject({ code: 0, stderr: '' });
    expect(explained.stdout).toMatch(/EXTERNAL +UNEXPLAINED\nAAPL +0 +3 +3 +3 +0\n/);

    desk.link.intercept = ({ path, response }) => /\/positions(\?|$)/.test(path) && response.end('[]');
    const unexplained = await cli('reconcile');
    expect(unexplained.code).toBe(6);
    expect(unexplained.stdout).toMatch(/UNEXPLAINED DIFFERENCE.*\n.*\nEURUSD +0.5 +0 +-0.5 +-0.5\n/);
    expect(await cli(`reconcile --account ${alpaca.id} --json`)).toMatchObject({
      code: 0,
      json: { explained: true, items: [{ accountId: alpaca.id }], errors: [] },
    });
  });

  test.for([
    ['is failing', 503, {}],
    ['asks for ten minutes of quiet', 429, { 'retry-after': '600' }],
  ])('a broker that %s is named, and is never a pass', async ([, status, headers], { expect }) => {
    const { owner, cli } = await organisation();
    expect((await cli('reconcile')).code).toBe(1);
    const [healthy, desk] = [await owner.desk(), await world.wiredDesk({}, owner)];
    desk.link.intercept = ({ response }) => response.writeHead(status, headers).end('{}');

    const [reconciled, shown] = await Promise.all([cli('reconcile --json'), cli(`accounts show ${desk.id}`)]);
    expect(reconciled).toMatchObject({
      code: 1,
      json: { explained: false, items: [{ accountId: healthy.id }], errors: [{ accountId: desk.id }] },
      stderr: expect.stringContaining(`its broker, metatrader at ${desk.link.url}`),
    });
    expect(shown).toMatchObject({ code: 1, stdout: expect.stringContaining('CONNECTION') });
  });
}
