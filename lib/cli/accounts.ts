import type { Command } from 'commander';
import { collect } from '../../lambdas/platform/table.ts';
import { type Account, UnavailableError, type VenueRequest } from '../client/index.ts';
import { UserError } from '../user-error.ts';
import { UsageError } from './exit.ts';
import { type CumulativeLimits, withCumulativeLimits } from './limit-options.ts';
import { OPTIONAL_KEY, repeatable, withAuditOptions } from './options.ts';
import { connect, type Session } from './session.ts';
import { readBytes, type Terminal, table } from './terminal.ts';

export function accounts(program: Command, terminal: Terminal): void {
  const group = withAuditOptions(program.command('accounts'))
    .description('List, show and add accounts, set their limits, and use their kill switches.')
    .option(...OPTIONAL_KEY);
  const session = (): Session => connect(group.opts(), terminal);

  group
    .command('list', { isDefault: true })
    .description('List the accounts (the default).')
    .action(async () => {
      const { client, show } = session();
      const items = await collect(client.accounts.list());
      show({ items }, accountTable(items));
    });
  group
    .command('show <ACCOUNT_ID>')
    .description('Show an account, with its connection, balance and positions.')
    .action((id: string) => showHoldings(session(), id));
  group
    .command('add <NAME>')
    .description('Add an account.')
    .option('--venue <FILE.json>', "The venue's type, address and secrets (default: a paper account)")
    .action(async (name: string, options: { venue?: string }) => {
      const { client, show, key } = session();
      const venue = options.venue === undefined ? { type: 'paper' } : await readVenue(options.venue);
      const account = await client.accounts.create({ name, venue }, { key });
      show(account, accountTable([account]));
    });
  group
    .command('limits <ACCOUNT_ID>')
    .description("Show an account's limits and this key's, each beside its use.")
    .option('--key-id <KEY_ID>', "Show another key's limits instead (needs an admin key)")
    .action(async (id: string, { keyId }: { keyId?: string }) => {
      const { client, show } = session();
      const limits = await client.accounts.limits(id, { keyId });
      const rows = limits.items.map(({ name, scope, symbol, value, used, since }) => {
        return { limit: name, on: scope, symbol, value, used, since };
      });
      show(limits, rows.length > 0 ? table(rows) : ['No limits.']);
    });
  withCumulativeLimits(group.command('set-limits <ACCOUNT_ID>'))
    .description("Set or remove some of an account's limits. The others stay as they are.")
    .option('--max-quantity <N>', 'The largest order, by quantity')
    .option('--max-notional <N>', 'The largest order, in money')
    .option('--own-orders-only', 'Let each key but an admin key change and close only what it opened')
    .option('--remove <LIMIT>', 'Remove a limit, such as maxPosition (repeatable)', repeatable)
    .action(async (id: string, { remove = [], ...given }: CumulativeLimits & { remove?: string[] }) => {
      const both = remove.find((name) => Object.hasOwn(given, name));
      if (both) throw new UsageError(`${both} is both set and removed`);
      const limits = { ...given, ...Object.fromEntries(remove.map((name) => [name, null])) };
      if (Object.keys(limits).length === 0) throw new UsageError('Give a limit to set, or --remove');
      const { client, show, key } = session();
      const account = await client.accounts.update(id, { limits }, { key });
      show(account, [account.limits ? JSON.stringify(account.limits) : 'No limits.']);
    });
  for (const action of ['undeploy', 'deploy'] as const)
    group
      .command(`${action} <ACCOUNT_ID>`)
      .description(`${action === 'undeploy' ? 'Stop' : 'Resume'} accepting new orders on an account.`)
      .action(async (id: string) => {
        const { client, show, key } = session();
        await client.accounts[action](id, { key });
        const account = await client.accounts.get(id);
        show(account, accountTable([account]));
      });
}

const accountTable = (items: Account[]): string[] =>
  table(
    items.map(({ id, name, venue, state, connection }) => {
      const trouble = connection.state === 'up' ? undefined : connection;
      return {
        id,
        name,
        venue: venue.type,
        state,
        connection: connection.state,
        since: trouble?.since,
        error: trouble?.lastError,
      };
    }),
  );

async function showHoldings({ client, show }: Session, id: string): Promise<void> {
  const account = await client.accounts.get(id);
  const [balance, { items: positions, checkedAt }] = await Promise.all([
    client.getBalance(id),
    client.getPositions(id),
  ]).catch((error: unknown) => {
    // The connection's state matters most when the venue cannot be read.
    if (error instanceof UnavailableError)
      show({ ...account, balance: null, positions: null }, accountTable([account]));
    throw error;
  });
  const { checkedAt: balanceCheckedAt, ...amounts } = balance;
  const money = Object.entries(amounts).flatMap(([name, value]) => (value === null ? [] : `${name} ${value}`));
  const rows = positions.map(({ id, side, quantity, symbol, averagePrice, unrealizedProfit }) => {
    return { position: id, side, quantity, symbol, price: averagePrice, profit: unrealizedProfit };
  });
  const held = rows.length > 0 ? table(rows) : ['No positions.'];
  const age = `Read from the venue at ${[checkedAt, balanceCheckedAt].sort()[0]}.`;
  show({ ...account, balance, positions, checkedAt }, [
    ...accountTable([account]),
    '',
    money.join(', '),
    '',
    ...held,
    '',
    age,
  ]);
}

/** The venue is given in a file, because secrets on the command line would stay in the shell's history. */
async function readVenue(path: string): Promise<VenueRequest> {
  const text = new TextDecoder().decode(await readBytes(path));
  try {
    return JSON.parse(text);
  } catch {
    // The parser's error is dropped, because it quotes the file and so may show a secret.
    throw new UserError(`${path} is not JSON. It should be like {"type": "alpaca", "baseUrl": "...", ...}.`);
  }
}
