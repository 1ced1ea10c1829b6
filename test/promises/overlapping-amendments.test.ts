import { expect, test } from 'vitest';
import { BUY, trader } from './exits.ts';

test.each(['hedging', 'netting'])(
  'at %s, amendments that name one position in two ways do not undo each other',
  async (venue) => {
    const { desk, broker, placed, settled, stack } = await trader(venue);
    const order = await placed(BUY);
    // The second is accepted, and would read the levels, while the first is on the wire.
    let second;
    desk.link.intercept = async ({ write }) => {
      if (!write || second) return;
      second = true;
      second = await desk.amend(order, { stopLoss: '1.01' });
    };
    await desk.trade({ actionType: 'POSITION_MODIFY', positionId: order.positionId, takeProfit: 1.2 });
    await stack.run(1_000);
    expect((await settled(second)).outcome).toBe('applied');
    expect(broker.ledger().positions).toMatchObject([{ stopLoss: 1.01, takeProfit: 1.2 }]);
  },
);
