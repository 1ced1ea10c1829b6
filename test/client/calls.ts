import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import * as fc from 'fast-check';
import { test } from 'vitest';
import { concurrently } from '../../lambdas/platform/concurrently.ts';
import { collect } from '../../lambdas/platform/table.ts';
import { OrderonceClient, randomKey } from '../../lib/client/index.ts';
import { BUY, RESTING_BUY } from '../support/desk.ts';
import { scratchFolder } from '../support/helpers.ts';
import { unreliableProxy } from './network.ts';

const keyed = () => ({ key: randomKey() });

export function clientCalls(world) {
  const connect = (options) => new OrderonceClient({ url: world.url, apiKey: world.apiKey, backoffMs: 5, ...options });

  test('with 30% of requests and 30% of replies lost, 1,000 calls put exactly 1,000 orders at the venue', async ({
    expect,
    onTestFinished,
  }) => {
    // This broker fills from memory, and never deduplicates. The paper venue would be far slower.
    const desk = await world.wiredDesk();
    const ledger = [];
    desk.link.intercept = ({ write, body, response }) => {
      const ticket = write && String(ledger.push(JSON.parse(body).volume));
      const done = { numericCode: 10009, stringCode: 'TRADE_RETCODE_DONE', orderId: ticket, positionId: ticket };
      return write && response.end(JSON.stringify(done));
    };
    // Each key has its own run of luck, so the order in which requests arrive changes nothing.
    const luck = await Array.fromAsync({ length: 1_000 }, (_, seed) =>
      fc.sample(fc.noBias(fc.nat(99)), { seed, numRuns: 80 }),
    );
    const fates = { drop_request: 0, drop_reply: 0, pass: 0 };
    const proxy = await unreliableProxy(world.url, ({ key }) => {
      const isLost = () => luck[Number(key.slice('lossy-'.length))].pop() < 30;
      const fate = isLost() ? 'drop_request' : isLost() ? 'drop_reply' : 'pass';
      fates[fate]++;
      return fate;
    });
    onTestFinished(proxy.close);
    const client = connect({ url: proxy.url, backoffMs: 1, deadlineMs: 80_000 });

    const quantities = luck.map((_, index) => index + 1);
    const placed = await concurrently(quantities, 16, (quantity) =>
      client.placeOrder(desk.id, { ...BUY, quantity }, { key: `lossy-${quantity - 1}` }),
    );

    expect(ledger.sort((a, b) => a - b)).toEqual(quantities);
    expect(placed.map(({ outcome, order }) => [outcome, Number(order.quantity)])).toEqual(
      quantities.map((quantity) => ['applied', quantity]),
    );
    const arrived = fates.drop_reply + fates.pass;
    expect(fates.drop_request / (fates.drop_request + arrived)).toBeCloseTo(0.3, 1);
    expect(fates.drop_reply / arrived).toBeCloseTo(0.3, 1);
  });

  test('an order is placed, amended, replaced, canceled and closed', async ({ expect }) => {
    const [desk, client] = [await world.desk(), connect({ actor: 'Zoë 交易', reason: '5% up — rebalance' })];
    const { order, audit } = await client.placeOrder(desk.id, RESTING_BUY, keyed());
    expect(audit).toMatchObject({ actor: 'Zoë 交易', reason: '5% up — rebalance' });
    await client.settled(await client.amendOrder(order.id, { limitPrice: 1.04 }, keyed()));
    expect(await client.getOrder(order.id)).toMatchObject({ limitPrice: '1.04' });
    const replaced = await client.settled(await client.replaceOrder(order.id, { quantity: '2' }, keyed()));
    const canceled = await client.settled(await client.cancelOrder(replaced.order.id, {}, keyed()));
    expect(await client.getOperation(canceled.operationId)).toMatchObject({
      order: { status: 'canceled', quantity: '2' },
    });

    const filled = await client.placeOrder(desk.id, BUY, keyed());
    await client.closePosition(desk.id, filled.order.positionId, { quantity: '0.2' }, keyed());
    expect(await collect(client.listPositions(desk.id))).toMatchObject([{ quantity: '0.3' }]);
    expect(await collect(client.listExecutions(desk.id, { from: new Date(0) }, { pageSize: 1 }))).toHaveLength(2);
    expect(await collect(client.listOrders(desk.id, { status: 'filled' }))).toHaveLength(1);
    expect(await collect(client.listOperations({ accountId: desk.id }, { pageSize: 2 }))).not.toEqual([]);
    expect(await client.getBalance(desk.id)).toMatchObject({ balance: '100000' });
  });

  test('batches are checked, placed and waited for, and an account is flattened', async ({ expect }) => {
    const [desk, client] = [await world.desk(), connect()];
    const batch = { orders: [{ accountId: desk.id, ...RESTING_BUY }] };
    const allocation = { ...BUY, lotStep: '0.1', accounts: [{ accountId: desk.id, weight: 1 }] };
    const checks = [await client.checkBatch(batch), await client.checkAllocation(allocation)];
    expect([checks, await desk.tally()]).toMatchObject([[{ dryRun: true }, { dryRun: true }], { sends: 0 }]);

    const placed = [await client.placeBatch(batch, keyed()), await client.allocate(allocation, keyed())];
    for (const one of placed) expect(await client.settled(one)).toMatchObject({ outcome: 'applied', replayed: false });
    expect((await client.getBatch(placed[0].id)).legs).toHaveLength(1);
    expect(await client.settled(await client.cancelAll(desk.id, {}, keyed()))).toMatchObject({ outcome: 'applied' });
    await client.settled(await client.liquidate(desk.id, {}, keyed()));
    expect((await desk.ledger()).positions).toEqual([]);
  });

  test('a rejection is returned, and an unknown is waited out', async ({ expect }) => {
    const [desk, client] = [await world.desk(), connect()];
    const rejected = await client.placeOrder(desk.id, { ...BUY, symbol: 'NOPE' }, keyed());
    expect(rejected).toMatchObject({ outcome: 'rejected', reason: 'venue_refused' });
    expect(rejected).not.toHaveProperty('status');

    await desk.fault({ kind: 'drop_reply' }, { kind: 'fail_lookups' });
    const unknown = await client.placeOrder(desk.id, BUY, keyed());
    expect(unknown.outcome).toBe('unknown');
    const settled = await client.settled(unknown, { onProgress: () => void desk.clearFaults() });
    expect([settled.outcome, (await desk.tally()).orders]).toEqual(['applied', 1]);
  });

  test('an order whose key was revoked between its attempts is unknown, until a void says what it did', async ({
    expect,
    onTestFinished,
  }) => {
    const [desk, admin] = [await world.desk(), connect()];
    const { id, secret } = await admin.apiKeys.agent.create({});
    const fates = [() => 'drop_reply', () => admin.apiKeys.agent.revoke(id)];
    const proxy = await unreliableProxy(world.url, () => fates.shift()());
    onTestFinished(proxy.close);

    const bot = connect({ url: proxy.url, apiKey: secret });
    const { name, key } = await bot.placeOrder(desk.id, BUY, { key: 'a+b & c' }).catch((error) => error);
    expect([name, (await desk.tally()).orders]).toEqual(['OutcomeUnknownError', 1]);
    expect(await admin.findByKey({ key })).toMatchObject([{ outcome: 'applied' }]);
    expect(await admin.voidKey({ key })).toMatchObject({ voided: false, outcome: 'applied' });
  });

  test('accounts, keys and hooks are managed, and audited', async ({ expect }) => {
    const client = connect({ apiKey: (await world.newClient()).apiKey });
    const { id } = await client.accounts.create({ name: 'one', venue: { type: 'paper' } });
    expect(await client.accounts.update(id, { name: 'two' })).toMatchObject({ name: 'two' });
    await client.organisation.undeploy();
    expect(await client.organisation.get()).toMatchObject({ state: 'UNDEPLOYED' });
    await client.organisation.deploy();
    expect((await client.request('GET', `/v1/accounts/${id}/paper`)).body).toHaveProperty('token');
    await client.accounts.delete(id);
    expect((await collect(client.accounts.audit(id)))[0]).toMatchObject({ type: 'account.deleted' });

    const { alert: _opensNoOtherRoute, ...roles } = client.apiKeys;
    for (const keys of Object.values(roles)) {
      const made = await keys.create({ name: 'bot' });
      expect(await collect(connect({ apiKey: made.secret }).accounts.list())).toEqual([]);
    }
    const hook = await client.pretradeHooks.create({ url: world.url });
    expect((await client.pretradeHooks.rotate(hook.id)).secret).toMatch(/^whsec_/);
    await client.pretradeHooks.revoke(hook.id);
    expect((await collect(client.organisation.audit()))[0]).toMatchObject({ type: 'pretrade_hook.deleted' });
  });

  test.for([
    ['ts', 'recipe.mts', [process.execPath]],
    ['python', 'recipe.py', ['python3']],
  ])(
    "the manual's %s recipe trades once through a lost request and a lost reply",
    async ([language, name, [program, ...args]], { expect, onTestFinished }) => {
      const desk = await world.desk();
      const fates = ['drop_request', 'drop_reply'];
      const proxy = await unreliableProxy(world.url, () => fates.shift());
      onTestFinished(proxy.close);
      const recipe = readFileSync('docs/client.md', 'utf8').split(`\`\`\`${language}\n`)[1].split('```')[0];
      const file = join(scratchFolder(), name);
      writeFileSync(file, recipe.replace('orderonce/client', resolve('lib/client/index.ts')));

      const env = {
        ...process.env,
        ORDERONCE_URL: proxy.url,
        ORDERONCE_API_KEY: world.apiKey,
        ORDERONCE_ACCOUNT: desk.id,
      };
      const { stdout } = await promisify(execFile)(program, [...args, file], { env });
      expect(stdout).toMatch(/^applied ord_/);
      expect([fates, await desk.tally()]).toEqual([[], { sends: 1, orders: 1 }]);
    },
  );
}
