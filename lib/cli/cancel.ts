import { parseArgs } from 'node:util';
import { randomKey } from '../client/index.ts';
import { conclude } from './outcome.ts';
import { AUDIT, CONNECTION, connect, keyFlag, operands, secondsAsMs } from './session.ts';
import type { Terminal } from './terminal.ts';

export async function cancel(args: string[], terminal: Terminal): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { ...CONNECTION, ...AUDIT, key: { type: 'string' }, wait: { type: 'string', default: '300' } },
  });
  const [orderId] = operands(positionals, 'ORDER_ID');
  // Cancelling twice comes to the same as cancelling once, so nothing is lost with this key.
  const key = keyFlag(values.key) ?? randomKey();
  const waitMs = secondsAsMs('--wait', values.wait);
  const session = connect(values, terminal);
  return conclude(session, await session.client.cancelOrder(orderId, {}, { key }), waitMs);
}
