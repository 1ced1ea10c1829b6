import type { Command } from 'commander';
import { FIELDS } from './basket/columns.ts';
import type { BasketOptions } from './basket/read-basket.ts';
import type { SubmitOptions } from './basket/send.ts';
import { UsageError } from './exit.ts';
import { oneOf, repeatable, withPlacingOptions } from './options.ts';
import { accountIdOf, connect } from './session.ts';
import { readBytes, type Terminal } from './terminal.ts';

type Options = SubmitOptions & BasketOptions & { id?: string };

export function submit(program: Command, terminal: Terminal): void {
  const command = program
    .command('submit <FILE>')
    .usage('FILE.csv --id NAME [options]')
    .summary('Send a spreadsheet of orders, at most once however often you run the command.')
    .description(`Send a spreadsheet of orders, with any of these columns: ${FIELDS.join(', ')}.`)
    .option('--id <NAME>', 'Your name for this basket, such as rebalance-2027-01-04. Keep it to retry.')
    .option('--dry-run', 'Check and show the basket, and send nothing')
    .option('-y, --yes', 'Send without asking')
    .option('--sells-first', 'Make the buys wait for the sells, in a file with no stage column')
    .option('--stop-on-rejection', 'Send no later stage once a row has been rejected')
    .option(
      '--on-refusal <refuse|skip>',
      'With skip, a row that a limit, a hook or the kill switch refuses stops no other',
      oneOf('--on-refusal', 'refuse', 'skip'),
    )
    .option('--decimal <point|comma>', 'The decimal mark in a number like 1,000', oneOf('--decimal', 'point', 'comma'))
    .option('--encoding <NAME>', "The file's encoding, such as windows-1252 or utf-16", 'utf-8')
    .option('--ignore-column <NAME>', 'Skip a column that is not an order field (repeatable)', repeatable)
    .option('--keep-case', 'Send symbols exactly as they are written');
  withPlacingOptions(command, 900).action((path: string, options: Options) => submitFile(path, options, terminal));
}

async function submitFile(path: string, options: Options, terminal: Terminal): Promise<void> {
  const { account, yes, dryRun } = options;
  const id = options.id?.trim();
  // No default is safe. The file's name or the date would send a basket twice if it was renamed or rerun after
  // midnight, and the file's contents would drop tomorrow's identical basket.
  if (!id) throw new UsageError('Name this basket with --id, such as rebalance-2027-01-04, so that a rerun is safe');
  if (!yes && !dryRun && !terminal.stdin.isTTY)
    throw new UsageError('There is no terminal on which to ask for confirmation. Give --yes or --dry-run');
  const session = connect(options, terminal);

  const { readBasket } = await import('./basket/read-basket.ts');
  const { submitBasket } = await import('./basket/send.ts');
  const rows = readBasket(await readBytes(path), { ...options, accountId: accountIdOf(options, terminal) });
  // Ignoring --account would leave the user believing that the orders had gone to that account.
  if (account && rows.some(({ accountId }) => accountId !== account))
    throw new UsageError('The file names an account other than --account');
  // With nothing to wait for, every row would go, whatever became of the others.
  if (options.stopOnRejection && !options.sellsFirst && new Set(rows.map(({ stage }) => stage)).size === 1)
    throw new UsageError('--stop-on-rejection stops later stages, and this file has one. Add stages, or --sells-first');
  await submitBasket(session, id, rows, options);
}
