import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { concurrently } from '../../lambdas/platform/concurrently.ts';
import { localSecret } from '../../lib/local/aws-endpoint.ts';
import { DataDirectory } from '../../lib/local/data-directory.ts';
import { awsAccount } from '../support/aws-account.ts';
import { orderonce } from '../support/command-line.ts';
import { newTable } from '../support/context.ts';
import { BUY, newKey, RESTING_BUY } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';
import { rawTable } from '../support/raw-table.ts';
import { startWorld } from '../support/world.ts';

const WAIT = { prefer: 'wait=15' };
const later = () => new Date(Date.now() + 600_000).toISOString();
const ROOT_SECRET = 'OrderonceRootSecretA50564AA';

async function newWorld() {
  const world = await startWorld({ functionTimeoutSeconds: '7' }, undefined, { schedule: true });
  onTestFinished(world.stop);
  return world;
}

/** Makes a call under a new key, and gives the means to retry it. */
async function made(call) {
  const options = { key: newKey(), headers: WAIT };
  return { first: await call(options), retry: () => call(options), key: options.key };
}

describe('after a restore', { timeout: 180_000 }, () => {
  test('200 keys that the table never saw each replay their order, though the recovery was killed once', async () => {
    const world = await newWorld();
    const desks = await Promise.all([world.desk(), world.wiredDesk(), world.alpacaDesk()]);
    const [paper, wired, alpaca] = desks;
    const sends = async () => [(await paper.tally()).sends, (await wired.tally()).sends, alpaca.link.writes.length];

    const old = await made((options) => paper.place(BUY, options));
    const [keyless, orderless] = [
      await made((options) => paper.place(BUY, options)),
      await made((options) => paper.place(BUY, options)),
    ];
    await wired.link.down();
    const queued = await made(({ key }) => wired.place({ ...BUY, quantity: '77', sendBy: later() }, { key }));
    expect(queued.first.body.outcome).toBe('pending');
    await paper.fault({ kind: 'return_code', numericCode: 10006 });
    const refused = await made((options) => paper.place({ ...BUY, clientOrderId: 'half' }, options));

    // The copy holds only half of three transactions.
    const halves = [
      (await world.table.order(keyless.first.body.operationId)).keyHash,
      ...[orderless, refused].map(({ first }) => first.body.operationId.slice(3)),
    ];
    const { TableName } = await newTable();
    const restored = rawTable(inject('dynamodbUrl'), TableName);
    for (const item of await world.table.dump()) {
      const isQueued = item.id === queued.first.body.operationId.slice(3);
      if (!halves.includes(item.pk) && !halves.includes(item.id))
        await restored.put(isQueued ? { ...item, progress: { state: 'queued' } } : item);
    }

    await wired.link.up();
    await world.settledUnaided(queued.first.body.operationId);
    const orders = await concurrently(Array(200).keys(), 8, (index) => {
      const body = { ...(index % 2 ? BUY : RESTING_BUY), quantity: index + 1 };
      const named = { ...body, clientOrderId: `signal-${index}` };
      return made((options) =>
        index % 5 ? desks[index % 3].place(body, options) : desks[index % 3].place(named, { key: undefined }),
      );
    });
    const orderAt = (index) => orders[index].first.body.order;
    for (const index of [0, 4, 2]) await desks[index % 3].cancel(orderAt(index), { headers: WAIT });
    const basket = (size) => ({
      orders: Array.from({ length: size }, (_, index) => ({ ...BUY, accountId: desks[index % 2].id })),
    });
    const others = [
      await made((options) => paper.replace(orderAt(6), { limitPrice: '1.04' }, options)),
      await made((options) => paper.close(orderAt(3).positionId, { quantity: '1' }, options)),
      await made((options) => world.post('/v1/batches', basket(40), options)),
      await made((options) => world.post('/v1/batches', basket(1), options)),
      await made((options) =>
        world.post(`/mt5/${wired.id}/trade`, { actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume: 1 }, options),
      ),
    ];
    const sentBefore = await sends();

    const aws = await awsAccount(world);
    const recover = (...flags) => aws.orderonce('recover', '--table', TableName, '--json', ...flags);
    const before = await restored.dump();
    // Two organisations have the wired book, so its 88 orders, under 69 keys, come back in both.
    const expected = { markedUnknown: 1, rebuiltOperations: 245 + 88, rebuiltKeys: 206 + 69, removedPointers: 2 };
    expect(JSON.parse((await recover('--dry-run').ended).stdout)).toMatchObject(expected);
    expect((await recover('--root-secret', 'stranger').ended).stderr).toMatch(/root secret does not open/);
    expect([await restored.dump(), aws.updates]).toEqual([before, []]);

    const backups = world.dynamo.spoil({ operation: 'UpdateContinuousBackups', fault: 'accepted', times: 2 });
    const midway = world.dynamo.hold({ operation: 'PutItem', having: [TableName, orderAt(100).id.slice(4)] });
    const killed = recover();
    await Promise.race([midway.reached, killed.ended.then(({ stderr }) => expect.fail(stderr))]);
    await killed.kill('SIGKILL');
    const halted = await orders[100].retry();
    expect([halted.status, halted.body.code]).toEqual([503, 'recovering']);

    const secret = localSecret(new DataDirectory(world.dataDirectory).load().seed, ROOT_SECRET);
    aws.secrets.set('replica', secret).set(ROOT_SECRET, "a new stack's own");
    expect(await recover('--root-secret', 'replica', '--resume').ended).toMatchObject({ code: 0 });
    expect([aws.secrets.get(ROOT_SECRET), backups.struck]).toEqual([secret, 2]);
    expect(aws.updates.at(-1)).toMatchObject({
      UsePreviousTemplate: 'true',
      'Parameters.member.4.UsePreviousValue': 'true',
    });
    expect(
      world.dynamo.calls.filter(({ operation, body }) => operation === 'UpdateTimeToLive' && body.includes(TableName)),
    ).toHaveLength(1);

    const all = [old, keyless, orderless, queued, ...orders, ...others];
    const retries = await concurrently(all, 8, ({ retry }) => retry());
    expect(await sends()).toEqual(sentBefore);
    expect(retries.find(({ status }) => status >= 300)?.text).toBeUndefined();
    const gist = ({ body }) => [body.operationId, body.legs?.map(({ operationId }) => operationId)];
    expect(retries.map(gist)).toEqual(all.map(({ first }) => gist(first)));
    expect(new Set(retries.map(({ headers }) => headers['idempotent-replayed']))).toEqual(new Set(['true']));
    expect(new Set(retries.flatMap(({ body }) => body.legs ?? body).map(({ outcome }) => outcome))).toEqual(
      new Set(['applied']),
    );
    expect(retries.slice(4, 204).map(({ body: { order } }) => [order.status, order.filledQuantity])).toEqual(
      orders.map((_, index) =>
        index % 2 ? ['filled', String(index + 1)] : [index <= 6 ? 'canceled' : 'acknowledged', '0'],
      ),
    );

    const { key } = orders[1];
    expect((await wired.place({ ...BUY, quantity: '9' }, { key })).body).toMatchObject({
      code: 'idempotency_conflict',
      fields: ['quantity'],
    });
    expect((await world.post('/v1/idempotency-keys/void', { key })).body).toMatchObject({
      voided: false,
      outcome: 'applied',
    });
    expect((await refused.retry()).status).toBe(201);

    // Only the new table's stream can start this one's workflow.
    const { body } = await paper.place(BUY, { headers: { prefer: 'respond-async' } });
    await eventually(async () => (await restored.order(body.operationId)).progress.state === 'applied', 10_000);
    const admin = await world.newClient('default');
    expect((await admin.get('/v1/audit')).body.items.map(({ type }) => type)).toContain('table.recovered');

    // A pipeline's deploy resets the parameters, and so puts the stack back on a table that lacks that last order.
    const data = new DataDirectory(world.dataDirectory);
    await world.restart(() => data.save({ ...data.load(), parameters: undefined }));
    expect((await paper.place()).body).toMatchObject({
      code: 'recovering',
      detail: expect.stringContaining('replaced this table'),
    });
  });

  test('a local stack recovers in place, and an account that cannot be read stops it until it is skipped', async () => {
    const world = await newWorld();
    const [paper, wired] = await Promise.all([world.desk(), world.wiredDesk()]);
    const copy = new Set((await world.table.dump()).map(({ pk, sk }) => pk + sk));
    const order = await made((options) => paper.place(BUY, options));
    await wired.link.down();

    const flags = ['recover', '--data', world.dataDirectory, '--dynamodb-endpoint', world.dynamo.url];
    const [stopped, skipped] = await world.restart(async () => {
      for (const item of await world.table.dump()) if (!copy.has(item.pk + item.sk)) await world.table.remove(item);
      return [await orderonce(flags).ended, await orderonce([...flags, '--skip', wired.id, '--resume']).ended];
    });
    expect(stopped).toMatchObject({ code: 1, stderr: expect.stringContaining(`--skip ${wired.id}`) });
    expect(skipped).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/rebuilt 1 operations[\s\S]*voids, revocations/),
    });

    expect((await order.retry()).body.operationId).toBe(order.first.body.operationId);
    expect(await paper.tally()).toEqual({ sends: 1, orders: 1 });
    expect([(await wired.place()).body.code, (await paper.place()).status]).toEqual(['account_undeployed', 201]);

    // A later run still reads the skipped account from as far back.
    const since = /since (\S+)/.exec(skipped.stdout)[1];
    await wired.link.up();
    wired.link.intercept = async ({ response }) => response.end('[]');
    const again = await world.restart(() => orderonce([...flags, '--json', '--undeploy']).ended);
    expect(JSON.parse(again.stdout).since).toBe(since);
    expect((await order.retry()).body.operationId).toBe(order.first.body.operationId);
    expect((await paper.place()).body.code).toBe('account_undeployed');
  });

  test('an account that was lost comes back under its id, and an order that is only a position so far is found', async () => {
    const [world, broker] = await Promise.all([newWorld(), newWorld()]);
    const { login, link, tally } = await broker.wiredDesk();
    const register = async () =>
      (await world.post('/v1/accounts', { name: 'late', venue: { ...login, settleAfterMs: 500 } })).body.id;
    const copy = new Set((await world.table.dump()).map(({ pk, sk }) => pk + sk));
    const id = await register();
    const place = () =>
      world.post(`/v1/accounts/${id}/orders`, { ...BUY, clientOrderId: 'signal' }, { key: undefined });
    const { operationId } = (await place()).body;

    for (const item of await world.table.dump()) if (!copy.has(item.pk + item.sk)) await world.table.remove(item);
    expect(await register()).toBe(id);
    link.intercept = async ({ path, response }) => path.includes('/history-') && response.end('[]');
    const flags = ['--data', world.dataDirectory, '--dynamodb-endpoint', world.dynamo.url];
    expect(await world.restart(() => orderonce(['recover', ...flags]).ended)).toMatchObject({ code: 0 });

    expect((await place()).body.operationId).toBe(operationId);
    const voiding = await world.post('/v1/idempotency-keys/void', { key: 'signal' });
    expect(voiding.body).toMatchObject({ voided: false, operationId });
    expect(await tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('with no flags, no new order is taken until a person resumes', async () => {
    const world = await newWorld();
    const desk = await world.desk();
    const flags = ['recover', '--data', world.dataDirectory, '--dynamodb-endpoint', world.dynamo.url];
    const { stdout } = await world.restart(() => orderonce(flags).ended);
    expect([(await desk.place()).body.code, await desk.tally()]).toEqual([
      'account_undeployed',
      { sends: 0, orders: 0 },
    ]);
    expect(stdout).toContain('POST /v1/organisation/deploy');
    await world.post('/v1/organisation/deploy');
    expect((await desk.place()).status).toBe(201);
  });
});
