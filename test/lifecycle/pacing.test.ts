import { expect, onTestFinished, test } from 'vitest';
import { runTask } from '../../lambdas/workers/workflow-task.ts';
import { alpacaBroker } from '../../verify/brokers/alpaca.ts';
import { newContext } from '../support/context.ts';
import { inProcess } from '../support/in-process.ts';
import { openLink } from '../support/link.ts';
import { MARKET } from './orders.ts';

/** Real sockets and a real table, but the workflow's waits pass on a clock that the broker shares. */
async function basket(legCount, venue) {
  const context = await newContext();
  const { clock } = context;
  const { call, invocation } = await inProcess(context);
  const broker = alpacaBroker({ nowMs: clock.nowMs, requestsPerMinute: 200 });
  const link = await openLink(broker.answer);
  onTestFinished(link.down);
  const accountId = (
    await call('POST /v1/accounts', { body: { name: 'a', venue: { ...broker.login, baseUrl: link.url, ...venue } } })
  ).body.id;

  const orders = Array.from({ length: legCount }, (_, index) => ({ accountId, ...MARKET, quantity: index + 1 }));
  const { id } = (await call('POST /v1/batches', { body: { orders }, key: 'basket' })).body;
  const startMs = clock.nowMs();
  for (let tasks = 0; tasks < 100; tasks++) {
    const { next, waitSeconds } = await runTask(invocation(), { task: 'route', operationId: id, generation: 0 });
    if (next === 'settled') break;
    await clock.sleep(waitSeconds * 1000);
  }
  const { legs } = (await call('GET /v1/batches/{id}', { path: { id } })).body;
  return { outcomes: legs.map(({ outcome }) => outcome), broker, seconds: (clock.nowMs() - startMs) / 1000 };
}

test('a 200-leg basket paces itself to a venue that allows 200 requests a minute, and no leg expires', async () => {
  const { outcomes, broker, seconds } = await basket(200);
  expect(outcomes).toEqual(Array(200).fill('applied'));
  expect([broker.orders.length, broker.state.throttled, seconds]).toEqual([200, 0, 66]);
});

test('no leg expires either when the account overstates that limit, and the venue has to say 429', async () => {
  const { outcomes, broker } = await basket(200, { requestsPerMinute: 100_000 });
  expect(outcomes).toEqual(Array(200).fill('applied'));
  expect([broker.orders.length, broker.state.throttled > 0]).toEqual([200, true]);
});
