import type { Command } from 'commander';
import { collect } from '../../lambdas/platform/table.ts';
import { type Account, OrderonceError, type Reconciliation, type SymbolReconciliation } from '../client/index.ts';
import { UserError } from '../user-error.ts';
import { EXIT } from './exit.ts';
import { ACCOUNT_FILTER, type ApiOptions, withApiOptions } from './options.ts';
import { connect, type Session } from './session.ts';
import { note, type TableRow, type Terminal, table } from './terminal.ts';

type Result =
  | { kind: 'compared'; account: Account; reconciliation: Reconciliation }
  | { kind: 'unread'; account: Account; message: string };

const ACCOUNTS_AT_ONCE = 16;

const EXIT_CODES = `
Exit codes: 0 every difference is explained, 1 an account could not be checked, 2 usage error, 3 refused,
6 a difference is unexplained (even if another account could not be checked).`;

export function reconcile(program: Command, terminal: Terminal): void {
  withApiOptions(program.command('reconcile'))
    .description("Compare the recorded fills with each broker's positions.")
    .option(...ACCOUNT_FILTER)
    .addHelpText('after', EXIT_CODES)
    .action((options: ApiOptions & { account?: string }) => reconcileAll(connect(options, terminal), options.account));
}

async function reconcileAll(session: Session, accountId: string | undefined): Promise<void> {
  const { client, show, terminal } = session;
  const accounts = accountId ? [await client.accounts.get(accountId)] : await collect(client.accounts.list());
  if (accounts.length === 0) throw new UserError('This API key can see no accounts, so nothing was reconciled.');
  const { concurrently } = await import('../../lambdas/platform/concurrently.ts');
  const results = await concurrently(accounts, ACCOUNTS_AT_ONCE, (account) => reconcileOne(session, account));

  const items = results.flatMap((result) => (result.kind === 'compared' ? result.reconciliation : []));
  const errors = results.flatMap((result) =>
    result.kind === 'unread' ? { accountId: result.account.id, message: result.message } : [],
  );
  const hasUnexplained = items.some(({ explained }) => !explained);
  const lines = results.flatMap((result) => [...reportOf(result), '']).slice(0, -1);
  show({ explained: !hasUnexplained && errors.length === 0, items, errors }, lines);
  note(terminal, ...errors.map(({ message }) => `orderonce: ${message}`));
  if (hasUnexplained) terminal.exitCode = EXIT.unexplained;
  else if (errors.length > 0) terminal.exitCode = EXIT.failed;
}

/** One broker's failure must not hide a difference at another. */
async function reconcileOne({ client }: Session, account: Account): Promise<Result> {
  try {
    return { kind: 'compared', account, reconciliation: await client.getReconciliation(account.id) };
  } catch (error) {
    if (!(error instanceof OrderonceError)) throw error;
    const { type, baseUrl } = account.venue;
    const broker = baseUrl ? `${type} at ${baseUrl}` : type;
    const message = `${titleOf(account)} was not checked against its broker, ${broker}. ${error.message}`;
    return { kind: 'unread', account, message };
  }
}

const titleOf = ({ id, name }: Account): string => `${id} (${name})`;

function reportOf(result: Result): string[] {
  const title = titleOf(result.account);
  if (result.kind === 'unread') return [`${title}: NOT CHECKED.`];
  const { explained, symbols, balance } = result.reconciliation;
  const verdict = explained ? 'no unexplained difference' : 'UNEXPLAINED DIFFERENCE';
  const amount = [balance.balance, balance.currency].filter(Boolean).join(' ');
  const money = balance.balance === null ? '' : ` The balance is ${amount}.`;
  return [`${title}: ${verdict}.${money}`, ...(symbols.length > 0 ? table(symbols.map(symbolRow)) : [])];
}

const unlessZero = (quantity: string): string | undefined => (quantity === '0' ? undefined : quantity);

const symbolRow = (line: SymbolReconciliation): TableRow => ({
  symbol: line.symbol,
  recorded: line.recorded,
  venue: line.venue,
  difference: line.difference,
  opening: unlessZero(line.opening),
  external: unlessZero(line.external),
  fees: unlessZero(line.feesInKind),
  unexplained: line.unexplained,
  unknowns: line.unknowns.map(({ operationId }) => operationId).join(' '),
});
