import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, inject, onTestFinished, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { followers } from '../support/followers.ts';
import { serve } from '../support/helpers.ts';

const COPIER = 'examples/copier.ts';

test('the copier is under 80 lines', () => {
  expect(readFileSync(COPIER, 'utf8').split('\n').length).toBeLessThan(80);
});

test('killed before and after each step is accepted, the copier trades each once on 20 accounts', async () => {
  const { stack, desks, halt } = await followers(20);
  const [neverIn, haltedLater] = desks;
  const multipleOf = (desk) => 1 + (desks.indexOf(desk) % 3);
  const file = join(inject('scratch'), `${newKey()}.json`);
  writeFileSync(file, JSON.stringify(Object.fromEntries(desks.map((desk) => [desk.id, multipleOf(desk)]))));

  let doom: { when: string; child } | undefined;
  const api = await serve(async ({ method, url, headers }, body, response) => {
    const dies = (when) => method === 'POST' && doom?.when === when && doom.child.kill('SIGKILL');
    if (dies('before')) return response.destroy();
    // The workflows run while the copier waits for them.
    if (url.startsWith('/v1/operations/')) await stack.run(1_000);
    const answer = await stack.call(method, url, {
      key: headers['idempotency-key'],
      body: body ? JSON.parse(body) : undefined,
    });
    return dies('after') ? response.destroy() : response.writeHead(answer.status, answer.headers).end(answer.text);
  });
  onTestFinished(api.close);

  const signals = [];
  async function run(when = undefined) {
    const env = { ...process.env, ORDERONCE_URL: api.url, ORDERONCE_API_KEY: stack.apiKey };
    const child = spawn(process.execPath, [COPIER, file], {
      env,
      stdio: ['pipe', 'ignore', 'pipe'],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    doom = { when, child };
    child.stdin.end(signals.map((signal) => `${JSON.stringify(signal)}\n`).join(''));
    const [complaints, [, killedBy]] = await Promise.all([text(child.stderr), once(child, 'close')]);
    return { complaints, killedBy };
  }

  async function step(signal, expected) {
    signals.push({ id: `step-${signals.length}`, trade: 'eurusd-1', ...signal });
    for (const when of ['before', 'after']) expect(await run(when)).toMatchObject({ killedBy: 'SIGKILL' });
    await stack.run(1_000);
    expect(desks.map(({ broker }) => broker.ledger().positions)).toMatchObject(
      desks.map((desk) => (desk === neverIn ? [] : expected(multipleOf(desk)))),
    );
  }

  await halt(neverIn);
  const open = { time: new Date(stack.clock.ms), symbol: 'EURUSD', side: 'buy', quantity: 10, stopLoss: 1.01 };
  await step({ action: 'open', ...open }, (multiple) => [{ side: 'buy', quantity: 10 * multiple, stopLoss: 1.01 }]);
  await halt(haltedLater);
  await step({ action: 'amend', stopLoss: 1.02 }, (multiple) => [{ quantity: 10 * multiple, stopLoss: 1.02 }]);
  await step({ action: 'close', quantity: 4 }, (multiple) => [{ quantity: 6 * multiple, stopLoss: 1.02 }]);
  await step({ action: 'close' }, () => []);

  expect(await run()).toEqual({
    killedBy: null,
    complaints: `step-0: ${neverIn.id} is rejected. The account is undeployed, and takes no new exposure.\n`,
  });
  expect(desks.map(({ broker }) => broker.ledger().arrivals.map(({ kind }) => kind))).toEqual(
    desks.map((desk) => (desk === neverIn ? [] : ['place', 'amend', 'close', 'close'])),
  );
});
