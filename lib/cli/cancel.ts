import type { Command } from 'commander';
import { randomKey } from '../client/index.ts';
import { OPTIONAL_KEY, type TradingOptions, withTradingOptions } from './options.ts';
import { showOutcome } from './outcome.ts';
import { connect } from './session.ts';
import type { Terminal } from './terminal.ts';

export function cancel(program: Command, terminal: Terminal): void {
  withTradingOptions(program.command('cancel <ORDER_ID>'))
    .description('Cancel an order.')
    .option(...OPTIONAL_KEY)
    .action(async (orderId: string, options: TradingOptions) => {
      // Cancelling twice has the same effect as cancelling once, so a random key is safe.
      const { key = randomKey(), wait } = options;
      const session = connect(options, terminal);
      await showOutcome(session, await session.client.cancelOrder(orderId, {}, { key }), wait * 1000);
    });
}
