import { expect, test } from 'vitest';
import { BUY, guardedDesk, RESTING } from '../support/guarded-desk.ts';

test('a hook can tell a retry from another order, and one leg of a batch from the next', async () => {
  const { stack, desk, bot, hook, placed } = await guardedDesk();
  const [resting, agent, down] = [await placed(RESTING), await bot(), await hook()];
  const requests = [
    () => desk.place(BUY, { key: 'one' }),
    () => desk.place(BUY, { key: 'two' }),
    () => desk.place({ ...BUY, quantity: 11 }, { key: 'one' }),
    () => desk.place({ ...BUY, clientOrderId: 'one' }, { key: undefined }),
    () => desk.amend(resting, { limitPrice: 1.06 }, { key: 'one' }),
    () => desk.replace(resting, { quantity: 5 }, { key: 'one' }),
    () => agent.batch([BUY, BUY, BUY], { key: 'one' }),
  ];
  async function proposals() {
    for (const request of requests) await request();
    stack.skip(5_000);
    return down.heard.splice(0).sort((left, right) => (left.batch?.index ?? -1) - (right.batch?.index ?? -1));
  }
  const [first, retried] = [await proposals(), await proposals()];

  const ids = first.map(({ proposalId }) => proposalId);
  expect([new Set(ids).size, retried.map(({ proposalId }) => proposalId)]).toEqual([9, ids]);
  expect(first.map(({ batch }) => batch)).toEqual([
    ...Array(6).fill(undefined),
    ...[0, 1, 2].map((index) => ({ index, size: 3 })),
  ]);
});
