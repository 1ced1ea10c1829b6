import type { Command } from 'commander';
import { collect } from '../../lambdas/platform/table.ts';
import { UsageError } from './exit.ts';
import type { DecimalMark } from './export/csv.ts';
import { periodEnd, periodStart } from './export/period.ts';
import { ACCOUNT_FILTER, type ApiOptions, checked, fileName, oneOf, withApiOptions } from './options.ts';
import { replaceFile } from './replace-file.ts';
import { connect } from './session.ts';
import { flush, note, printJson, type Terminal } from './terminal.ts';

interface Options extends ApiOptions {
  account?: string;
  symbol?: string;
  from?: Date;
  to?: Date;
  output?: string;
  decimal?: DecimalMark;
}

const PAGE_SIZE = 200;

export function exportExecutions(program: Command, terminal: Terminal): void {
  withApiOptions(program.command('export'))
    .description('Write the recorded fills as CSV, oldest first.')
    .option('--from <TIME>', 'Start at this time, or with this UTC day (default: the first fill)', periodStart)
    .option('--to <TIME>', 'Stop before this time, or at the end of this UTC day', periodEnd)
    .option(...ACCOUNT_FILTER)
    .option(
      '--symbol <NAME>',
      'Only this symbol',
      checked('--symbol', 'a symbol', (name) => name.trim() !== ''),
    )
    .option('-o, --output <FILE>', 'Write this file, in place of standard output', fileName('--output'))
    .option(
      '--decimal <point|comma>',
      'The decimal mark. With a comma, cells are separated by semicolons (default: point)',
      oneOf('--decimal', 'point', 'comma'),
    )
    .action((options: Options) => writeExport(options, terminal));
}

async function writeExport(options: Options, terminal: Terminal): Promise<void> {
  const { account: accountId, symbol, from = new Date(0), to, output, decimal = 'point', json } = options;
  if (to && from >= to) throw new UsageError('--from must be earlier than --to');
  const { client } = connect(options, terminal);

  // Everything is read before anything is written, so that a failure cannot leave a short file that looks whole.
  const filter = { accountId, symbol, from, to };
  const onGap = (gap: { accountId: string; message: string }): void =>
    note(terminal, `${gap.accountId}: ${gap.message}`);
  const items = await collect(client.listAllExecutions(filter, { pageSize: PAGE_SIZE, onGap }));

  const { csvLines } = await import('./export/csv.ts');
  if (output) await replaceFile(output, json ? `${JSON.stringify({ items })}\n` : csvLines(items, decimal));
  else if (json) printJson(terminal, { items });
  else for (const line of csvLines(items, decimal)) terminal.stdout.write(line);
  await flush(terminal);

  if (output) note(terminal, `Wrote ${items.length} ${items.length === 1 ? 'fill' : 'fills'} to ${output}.`);
}
