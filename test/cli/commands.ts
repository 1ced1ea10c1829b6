import { test } from 'vitest';
import { unreliableProxy } from '../client/network.ts';
import { newKey } from '../support/desk.ts';
import { envOf, run, saved } from './run.ts';

export function commands(world) {
  async function atDesk() {
    const desk = await world.desk();
    return { desk, cli: (line) => run(line, envOf(world, desk.id)), buy: `order buy 0.5 EURUSD --key ${newKey()}` };
  }

  test('order trades once however often it is run, and refuses a changed one with 3', async ({ expect }) => {
    const { desk, cli, buy } = await atDesk();
    const first = await cli(buy);
    expect(first).toMatchObject({ code: 0, stderr: '' });
    expect(first.stdout).toMatch(/^OUTCOME .*\napplied +buy 0.5 EURUSD at market day +filled +0.5 +ord_\w+\n$/);
    const again = await cli(`${buy} --json`);
    expect(again).toMatchObject({
      code: 0,
      json: { replayed: true },
      stderr: expect.stringContaining('not sent again'),
    });
    const changed = await cli(`${buy} --limit 1.05 --json`);
    expect(changed).toMatchObject({ code: 3, json: { error: { code: 'idempotency_conflict' } } });
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('an empty --limit, as an unset variable leaves, is not a market order', async ({ expect }) => {
    const { desk, cli, buy } = await atDesk();
    expect((await cli(`${buy} --limit=`)).code).toBe(3);
    expect((await desk.tally()).sends).toBe(0);
  });

  test('cancel is 0 for a resting order, and 4 for one that has filled', async ({ expect }) => {
    const { cli, buy } = await atDesk();
    const resting = await cli(`order buy 1 EURUSD --limit 1.05 --stop-loss 1 --key ${newKey()} --json`);
    expect(resting.json.order).toMatchObject({ type: 'limit', limitPrice: '1.05', stopLoss: '1' });
    const canceled = await cli(`cancel ${resting.json.order.id} --json`);
    expect(canceled).toMatchObject({ code: 0, json: { order: { status: 'canceled' } } });
    const late = await cli(`cancel ${(await cli(`${buy} --json`)).json.order.id}`);
    expect(late).toMatchObject({ code: 4, stdout: expect.stringContaining('order_filled') });
  });

  test('an order with no answer, or no outcome yet, is 5, and running it again settles it', async ({
    expect,
    onTestFinished,
  }) => {
    const { desk, cli, buy } = await atDesk();
    const proxy = await unreliableProxy(world.url, () => 'drop_reply');
    onTestFinished(proxy.close);
    await desk.fault({ kind: 'drop_reply' }, { kind: 'fail_lookups' });

    const key = buy.split(' ').at(-1);
    const lost = await cli(`${buy} --url ${proxy.url} --timeout 1 --json`);
    expect(lost).toMatchObject({
      code: 5,
      json: { error: { key } },
      stderr: expect.stringContaining(`--key=${key}.`),
    });
    expect(await cli(`${buy} --wait 0 --json`)).toMatchObject({ code: 5, json: { outcome: 'unknown' } });
    await desk.clearFaults();
    expect((await cli(buy)).code).toBe(0);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('accounts are added, listed, shown and switched off', async ({ expect }) => {
    const owner = await world.newClient();
    const cli = (line) => run(line, envOf(owner));
    const venue = saved('{"type": "paper", "timeoutMs": 9000}', 'venue.json');
    const { id, ...added } = (await cli(`accounts add desk --venue ${venue} --json`)).json;
    expect(added.venue.timeoutMs).toBe(9000);
    const buy = () => cli(`order buy 2 EURUSD --account ${id} --key ${newKey()}`);

    expect((await cli(`accounts undeploy ${id}`)).code).toBe(0);
    expect((await cli('accounts')).stdout).toBe(
      `ID                NAME  VENUE  STATE       CONNECTION\n${id}  desk  paper  UNDEPLOYED  up\n`,
    );
    expect(await buy()).toMatchObject({ code: 3, stderr: expect.stringContaining('account_undeployed') });
    await cli(`accounts deploy ${id}`);
    await buy();
    expect((await cli(`accounts show ${id}`)).stdout).toMatch(
      /balance 100000.*buy +2 +EURUSD.*Read from the venue at \d/s,
    );

    const broken = await cli(`accounts add desk --venue ${saved('{token: hunter2}')}`);
    expect([broken.code, broken.stderr.includes('hunter2')]).toEqual([1, false]);
  });

  test("an account's limits and a key's are set, stop an order, and are shown beside their use", async ({ expect }) => {
    const owner = await world.newClient();
    const desk = await owner.desk();
    const cli = (line) => run(line, envOf(owner, desk.id));
    const limits = '--max-position EURUSD=3 --max-position GBPUSD=1 --max-daily-loss 900';
    expect(await cli(`accounts set-limits ${desk.id} ${limits}`)).toMatchObject({ code: 0, stderr: '' });
    const { id, secret } = (await cli('keys create agent --max-orders-per-minute 5 --json')).json;
    const buy = async () => (await cli(`order buy 2 EURUSD --api-key ${secret} --key ${newKey()}`)).code;
    expect([await buy(), await buy(), (await desk.tally()).orders]).toEqual([0, 3, 1]);

    expect((await cli(`accounts limits ${desk.id} --key-id ${id}`)).stdout).toMatch(
      /maxOrdersPerMinute +key .*5 +1.*maxPosition +account +EURUSD +3 +2.*GBPUSD +1 +0.*maxDailyLoss +account .*900/s,
    );
    await cli(`accounts set-limits ${desk.id} --remove maxPosition`);
    expect([await buy(), (await desk.tally()).orders]).toEqual([0, 2]);
  });

  test('keys are created, listed, rotated and revoked, and a secret that is gone is a failure', async ({ expect }) => {
    const owner = await world.newClient();
    const cli = (line) => run(line, envOf(owner));
    const create = 'keys create agent --name bot --max-quantity 5 --key once --json';
    const { id, secret } = (await cli(create)).json;
    expect(await cli(create)).toMatchObject({ code: 1, stderr: expect.stringContaining(`keys rotate agent ${id}`) });
    expect((await cli('keys')).stdout).toMatch(/admin.*\n.*agent +bot +trade +all +{"maxQuantity":"5"}/);

    const rotated = (await cli(`keys rotate agent ${id}`)).stdout.trim().split('\n').at(-1);
    const codeWith = async (apiKey) => (await cli(`accounts --api-key ${apiKey}`)).code;
    expect([await codeWith(secret), await codeWith(rotated)]).toEqual([3, 0]);
    await cli(`keys revoke agent ${id}`);
    expect([await codeWith(rotated), (await cli('keys list agent --json')).json]).toEqual([3, { items: [] }]);
  });
}
