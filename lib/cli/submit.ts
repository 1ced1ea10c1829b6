import { parseArgs } from 'node:util';
import { identify, ordersOf } from './basket/identity.ts';
import { readBasket } from './basket/read-basket.ts';
import { send, sentBefore } from './basket/send.ts';
import { report } from './basket/show.ts';
import { EXIT, Misuse } from './exit.ts';
import { readBytes } from './read-bytes.ts';
import { AUDIT, accountFlag, CONNECTION, connect, ifLostFlag, operands, secondsAsMs } from './session.ts';
import type { Terminal } from './terminal.ts';

export async function submit(args: string[], terminal: Terminal): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      ...CONNECTION,
      ...AUDIT,
      id: { type: 'string' },
      'dry-run': { type: 'boolean', default: false },
      yes: { type: 'boolean', short: 'y', default: false },
      account: { type: 'string' },
      'sells-first': { type: 'boolean', default: false },
      decimal: { type: 'string' },
      encoding: { type: 'string', default: 'utf-8' },
      'ignore-column': { type: 'string', multiple: true, default: [] },
      'keep-case': { type: 'boolean', default: false },
      'send-by': { type: 'string' },
      'if-lost': { type: 'string' },
      'allow-duplicate': { type: 'boolean' },
      wait: { type: 'string', default: '900' },
    },
  });
  const [path] = operands(positionals, 'FILE');
  const { decimal, yes, 'dry-run': dryRun } = values;
  const id = values.id?.trim();
  // A file's name or today's date would double a basket that was renamed or rerun at midnight, and its contents would
  // drop tomorrow's identical one.
  if (!id)
    throw new Misuse('Name this basket with --id, as in --id rebalance-2027-01-04, so that running it again is safe');
  if (decimal !== undefined && decimal !== 'point' && decimal !== 'comma')
    throw new Misuse(`--decimal takes point or comma, not "${decimal}"`);
  if (!yes && !dryRun && !terminal.stdin.isTTY)
    throw new Misuse('There is no terminal to ask at. Give --yes or --dry-run');
  const waitMs = secondsAsMs('--wait', values.wait);
  const ifLost = ifLostFlag(values['if-lost']);
  const session = connect(values, terminal);

  const rows = readBasket(await readBytes(path), {
    accountId: accountFlag(values.account, terminal),
    decimal,
    encoding: values.encoding,
    ignoredColumns: values['ignore-column'],
    keepCase: values['keep-case'],
    sellsFirst: values['sells-first'],
  });
  // Ignored, it would leave someone believing that the orders had gone to that account.
  if (values.account && rows.some(({ accountId }) => accountId !== values.account))
    throw new Misuse('The file names other accounts than --account does');
  const basket = await identify(id, rows);
  const request = {
    orders: ordersOf(basket),
    sendBy: values['send-by'],
    ifLost,
    allowDuplicate: values['allow-duplicate'],
  };

  const sent = (await sentBefore(session.client, basket)) ?? (await send(session, basket, request, { yes, dryRun }));
  return sent ? report(session, basket, sent, dryRun ? 0 : waitMs) : EXIT.done;
}
