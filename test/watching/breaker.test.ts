import { expect, test } from 'vitest';
import { BUY, MINUTE, RESTING, SECOND, trader } from '../promises/exits.ts';

const connectionOf = async (stack, { id }) => (await stack.get(`/v1/accounts/${id}`)).body.connection;

test('while a venue hangs, only the first few orders become unknown, and the rest are never sent', async () => {
  const { stack, desk, broker, outage, settled } = await trader('hedging');
  outage(10 * MINUTE, 'silence');
  const answers = [];
  for (let quantity = 1; quantity <= 12; quantity++) answers.push(await desk.place({ ...BUY, quantity }));
  expect(answers.map(({ body }) => body.outcome)).toEqual([...Array(3).fill('unknown'), ...Array(9).fill('pending')]);
  expect(await connectionOf(stack, desk)).toMatchObject({ state: 'down', lastError: expect.any(String) });

  for (const answer of answers) expect(await settled(answer, 30 * MINUTE)).toMatchObject({ outcome: 'rejected' });
  expect(await stack.stored(answers[11].body.idempotencyKey)).toMatchObject({
    reason: 'send_by_passed',
  });
  expect([broker.ledger().arrivals, (await connectionOf(stack, desk)).state]).toEqual([[], 'up']);
});

test('an order that waited goes once the venue is back, and an exit never waits', async () => {
  const { stack, desk, lose, working, held, settled } = await trader('hedging');
  const { order } = (await desk.place(RESTING)).body;
  lose(3);
  for (const quantity of [1, 2, 3]) await desk.place({ ...BUY, quantity });
  const waiting = await desk.place({ ...BUY, quantity: '7' });
  expect(waiting.body.outcome).toBe('pending');
  await desk.cancel(order);
  expect(working()).toEqual([]);

  expect(await settled(waiting, 15 * SECOND)).toMatchObject({ outcome: 'applied' });
  expect([held(), (await connectionOf(stack, desk)).state]).toEqual([{ EURUSD: 7 }, 'up']);
});

test('in an outage, many unknowns ask the venue no more often than a few', async () => {
  const { stack, desk, lose, outage, settled } = await trader('hedging');
  const answers = [];
  // A clear answer between them keeps the breaker closed.
  for (let quantity = 11; quantity <= 30; quantity++) {
    lose(1);
    answers.push(await desk.place({ ...RESTING, quantity }));
    await desk.place(RESTING);
  }
  outage(6 * MINUTE);
  await stack.run(MINUTE);
  let requests = 0;
  const { transport } = stack.context;
  stack.context.transport = (request) => ++requests && transport(request);
  await stack.run(4 * MINUTE);
  expect(requests / 4).toBeLessThanOrEqual(30);
  for (const answer of answers) expect(await settled(answer)).toMatchObject({ outcome: 'rejected' });
});
