import type { Command } from 'commander';
import type { OrderRequest } from '../client/index.ts';
import { UsageError } from './exit.ts';
import { idempotencyKey, type PlacingOptions, withPlacingOptions } from './options.ts';
import { impliedType, ORDER_FIELDS } from './order-fields.ts';
import { showOutcome } from './outcome.ts';
import { accountIdOf, connect } from './session.ts';
import type { Terminal } from './terminal.ts';

type Options = PlacingOptions & { notional?: boolean; comment?: string };

export function order(program: Command, terminal: Terminal): void {
  const command = program
    .command('order <SIDE> <QUANTITY> <SYMBOL>')
    .usage('buy|sell QUANTITY SYMBOL --key KEY [options]')
    .description('Place an order, at most once however often you run the command.')
    .option('--key <KEY>', 'Your name for this order. Keep it to retry; change it to trade again.', idempotencyKey)
    .option('--notional', 'QUANTITY is an amount of money')
    .option('--comment <TEXT>', 'A note to keep with the order')
    .addHelpText('after', '\nWith neither --limit nor --stop, the order is a market order.');
  const termOptions = Object.entries(ORDER_FIELDS).flatMap(([field, { option }]) =>
    option ? [{ field, option: command.createOption(...option) }] : [],
  );
  for (const { option } of termOptions) command.addOption(option);

  withPlacingOptions(command).action(async (side: string, size: string, symbol: string, options: Options) => {
    const { key, notional, comment, sendBy, ifLost, allowDuplicate, wait } = options;
    const accountId = accountIdOf(options, terminal);
    // With a key generated here, running the command again after a timeout would place a second order.
    if (key === undefined) throw new UsageError('Name this order with --key, so that running it again is safe');
    if (!accountId) throw new UsageError('Set ORDERONCE_ACCOUNT, or give --account');

    // Values are sent as they were typed, and the API validates them.
    const given = termOptions.map(({ field, option }) => [field, command.getOptionValue(option.attributeName())]);
    const terms = { symbol, side, [notional ? 'notional' : 'quantity']: size, ...Object.fromEntries(given) };
    const request: OrderRequest = { ...terms, type: impliedType(terms), comment, sendBy, ifLost, allowDuplicate };
    const session = connect(options, terminal);
    await showOutcome(session, await session.client.placeOrder(accountId, request, { key }), wait * 1000);
  });
}
