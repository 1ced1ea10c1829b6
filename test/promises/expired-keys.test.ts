import { expect, test } from 'vitest';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { BUY } from '../support/desk.ts';
import { inProcessStack } from '../support/in-process-stack.ts';

const DAY = 86_400_000;
const EXPIRED = 'idempotency_key_expired';

/** `buy` always uses the same key, and then lets it expire. */
async function scene(keyRetentionMs = DAY) {
  const stack = await inProcessStack({ settings: { keyRetentionMs } });
  const desk = await stack.open(metaTraderBroker({ nowMs: stack.clock.nowMs }));
  async function buy(quantity, more = {}) {
    const { body } = await desk.place({ ...BUY, quantity, ...more }, { key: 'job' });
    stack.clock.ms += keyRetentionMs + 1_000;
    return body;
  }
  return { stack, desk, buy, bought: () => desk.broker.ledger().orders.map(({ quantity }) => quantity) };
}

test('a request is not repeated inside its guard period, whatever has used its key since', async () => {
  const { stack, desk, buy, bought } = await scene();
  const { operationId } = await buy(1);
  await buy(2);
  expect(await buy(1)).toMatchObject({ code: EXPIRED, operationId });
  // This one runs under a claim, which must pass the key's history on.
  await desk.cancelAll({}, { key: 'job' });
  stack.clock.ms += 2 * DAY;
  await buy(3);
  expect([(await buy(1)).code, (await buy(2)).code, bought()]).toEqual([EXPIRED, EXPIRED, [1, 2, 3]]);

  await buy(2, { allowDuplicate: true });
  stack.clock.ms += 23 * DAY;
  expect([(await buy(1)).outcome, (await buy(2)).code, bought()]).toEqual(['applied', EXPIRED, [1, 2, 3, 2, 1]]);
});

test('a key with more uses than its record holds refuses what might be a repeat, until that guard has passed', async () => {
  const { stack, buy, bought } = await scene(60_000);
  for (let quantity = 1; quantity <= 101; quantity++) await buy(quantity / 100);
  expect([(await buy(0.01)).code, bought().length]).toEqual([EXPIRED, 101]);
  await buy(5, { allowDuplicate: true });
  expect([(await buy(0.01)).code, bought().length]).toEqual([EXPIRED, 102]);

  stack.clock.ms += 30 * DAY - 30 * 60_000;
  expect([(await buy(5)).code, (await buy(0.01)).outcome]).toEqual([EXPIRED, 'applied']);
});
