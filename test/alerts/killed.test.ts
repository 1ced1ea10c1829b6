import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { apiEvent, functionOf } from '../../bench/rig.ts';
import { gate, http, serve } from '../support/helpers.ts';
import { useWorld } from '../support/world.ts';
import { BUY, timenow } from './alert-desk.ts';

const world = useWorld({ functionTimeoutSeconds: '28' });

/** Gives the first delivery to the API function's bundle in a process of its own, and returns the means to kill that. */
async function doomedDelivery(body) {
  const { bundleFolder, env } = functionOf(world.stack, 'Api');
  const bundle = pathToFileURL(join(bundleFolder, 'index.mjs')).href;
  const child = fork('bench/function-process.js', [bundle], { env, execArgv: [], stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child, 'message');
  child.send({
    events: [apiEvent(world.stack, 'POST /v1/alerts', { headers: {}, body })],
    clients: 1,
    timeoutMs: 28_000,
  });
  return () => child.kill('SIGKILL') && once(child, 'exit');
}

async function buyOn(desks) {
  const { key } = (await world.post('/v1/alert-keys', { accountIds: desks.map(({ id }) => id) })).body;
  return JSON.stringify({ key, time: timenow(Date.now()), ...BUY });
}

async function expectRepeatsToTradeOnce(body, desks) {
  const answers = await Promise.all([1, 2, 3].map(() => http('POST', `${world.url}/v1/alerts`, { body })));
  expect(answers.map(({ status }) => status)).toEqual([202, 202, 202]);
  for (const { operationId } of answers.flatMap((answer) => answer.body.accounts))
    await world.settledUnaided(operationId);
  for (const desk of desks) expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  expect(world.log()).not.toContain(JSON.parse(body).key.slice(-40));
}

test('killed with one account stored and another not, an alert trades once on both', async () => {
  const desks = [await world.desk(), await world.desk()];
  const body = await buyOn(desks);
  // This commit is never released, so it dies with the process.
  const commit = world.dynamo.hold({ operation: 'TransactWriteItems', having: [`A#${desks[1].id}`] });
  const kill = await doomedDelivery(body);
  await Promise.all([commit.reached, desks[0].arrived()]);
  await kill();
  await expectRepeatsToTradeOnce(body, desks);
});

test('killed while it asks a pre-trade hook, an alert is taken over by its repeat within seconds', async () => {
  const desk = await world.desk();
  const [asked, killed] = [gate(), gate()];
  const hook = await serve(async (_request, _body, response) => {
    asked.open();
    await killed.opened;
    response.end('{"allow":true}');
  });
  onTestFinished(hook.close);
  await world.post('/v1/pretrade-hooks', { url: hook.url, accountIds: [desk.id] });
  const body = await buyOn([desk]);
  const kill = await doomedDelivery(body);
  await asked.opened;
  await kill();
  killed.open();
  await expectRepeatsToTradeOnce(body, [desk]);
});
