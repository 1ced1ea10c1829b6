import { readFileSync } from 'node:fs';
import { expect, inject, test } from 'vitest';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { inProcessStack } from '../support/in-process-stack.ts';
import { rawTable } from '../support/raw-table.ts';

// The file is a table that release 0.1.0 wrote, with the trade requests that had reached its two brokers by then.
// Its keys say what became of each call. Never write it again with later code.

test('format 1: unsettled operations, an open batch and an open liquidation settle, and nothing trades twice', async () => {
  const { apiKey, nowMs, items, arrived } = JSON.parse(readFileSync('test/format/format-1-unsettled.json', 'utf8'));
  const stack = await inProcessStack();
  const brokers = [0.25, 0.5].map((fraction) =>
    metaTraderBroker({ nowMs: stack.clock.nowMs, fraction: () => fraction }),
  );
  const answer = (request) => brokers.find(({ login }) => request.path.includes(login.accountId)).answer(request);
  for (const { atMs, ...request } of arrived) {
    stack.clock.ms = atMs;
    answer(request);
  }
  stack.clock.ms = nowMs;
  stack.context.transport = async ({ url, ...request }) => ({ kind: 'answered', ...answer({ ...request, path: url }) });
  await Promise.all(items.map(rawTable(inject('dynamodbUrl'), stack.context.tableName).put));

  const api = stack.client(apiKey);
  const outcomeOf = async (key) => {
    const [{ outcome, reason }] = (await api.get(`/v1/operations?idempotencyKey=${key}`)).body.items;
    return [key, reason ?? outcome];
  };
  const expected = {
    'order-whose-reply-was-lost': 'applied',
    'order-that-was-lost': 'not_found_at_venue',
    'order-whose-sender-died': 'applied',
    'order-that-is-queued': 'applied',
    'cancel-that-was-lost': 'applied',
    'amendment-whose-reply-was-lost': 'applied',
    'replacement-whose-cancel-was-lost': 'applied',
    // It was accepted on the promise that it would not be sent again.
    'close-that-was-lost': 'not_found_at_venue',
    'batch-that-is-half-sent': 'applied',
    'liquidation-whose-cancel-was-lost': 'applied',
  };
  const outcomes = async () => Object.fromEntries(await Promise.all(Object.keys(expected).map(outcomeOf)));
  expect(new Set(Object.values(await outcomes()))).toEqual(new Set(['pending', 'unknown']));
  // The accounts allow ten requests a minute, and the lookups must fit into those.
  await stack.run(10 * 60_000);
  expect(await outcomes()).toEqual(expected);

  const [desk, liquidated] = brokers.map((broker) => broker.ledger());
  const working = ({ orders }) => orders.filter(({ state }) => state === 'working').map(({ limitPrice }) => limitPrice);
  const sizes = desk.positions.map(({ quantity }) => quantity).sort((a, b) => a - b);
  expect(sizes).toEqual([1, 2, 4, 5, ...Array.from({ length: 12 }, (_, index) => 101 + index)]);
  expect([working(desk), working(liquidated), liquidated.positions]).toEqual([[1.02, 1.03], [], []]);
  expect(stack.logs.filter(({ level }) => level === 'error')).toEqual([]);
});
