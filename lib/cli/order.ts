import { parseArgs } from 'node:util';
import type { OrderRequest, Side, TimeInForce } from '../client/index.ts';
import { Misuse } from './exit.ts';
import { impliedType } from './order-type.ts';
import { conclude } from './outcome.ts';
import { AUDIT, accountFlag, CONNECTION, connect, ifLostFlag, keyFlag, operands, secondsAsMs } from './session.ts';
import type { Terminal } from './terminal.ts';

export async function order(args: string[], terminal: Terminal): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      ...CONNECTION,
      ...AUDIT,
      key: { type: 'string' },
      account: { type: 'string' },
      wait: { type: 'string', default: '300' },
      notional: { type: 'boolean', default: false },
      limit: { type: 'string' },
      stop: { type: 'string' },
      'stop-loss': { type: 'string' },
      'take-profit': { type: 'string' },
      'time-in-force': { type: 'string' },
      'expires-at': { type: 'string' },
      'extended-hours': { type: 'boolean' },
      comment: { type: 'string' },
      'send-by': { type: 'string' },
      'if-lost': { type: 'string' },
      'allow-duplicate': { type: 'boolean' },
    },
  });
  const [side, size, symbol] = operands(positionals, 'SIDE', 'QUANTITY', 'SYMBOL');
  const [key, accountId] = [keyFlag(values.key), accountFlag(values.account, terminal)];
  // With a key made up here, the up arrow and Enter after a timeout would be a second order.
  if (key === undefined) throw new Misuse('Name this order with --key, so that running it again is safe');
  if (!accountId) throw new Misuse('Set ORDERONCE_ACCOUNT, or give --account');
  const waitMs = secondsAsMs('--wait', values.wait);

  // The values go as they were typed. The API is their one judge.
  const prices = { limitPrice: values.limit, stopPrice: values.stop };
  const request: OrderRequest = {
    symbol,
    side: side as Side,
    [values.notional ? 'notional' : 'quantity']: size,
    type: impliedType(prices),
    ...prices,
    stopLoss: values['stop-loss'],
    takeProfit: values['take-profit'],
    timeInForce: values['time-in-force'] as TimeInForce | undefined,
    expiresAt: values['expires-at'],
    extendedHours: values['extended-hours'],
    comment: values.comment,
    sendBy: values['send-by'],
    ifLost: ifLostFlag(values['if-lost']),
    allowDuplicate: values['allow-duplicate'],
  };
  const session = connect(values, terminal);
  return conclude(session, await session.client.placeOrder(accountId, request, { key }), waitMs);
}
