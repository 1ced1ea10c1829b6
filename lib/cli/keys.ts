import type { Command } from 'commander';
import { stated } from '../../lambdas/platform/digest.ts';
import { collect } from '../../lambdas/platform/table.ts';
import type { ApiKey, ApiKeyRole, OrderonceClient, WithSecret } from '../client/index.ts';
import { UserError } from '../user-error.ts';
import { UsageError } from './exit.ts';
import { type CumulativeLimits, withCumulativeLimits } from './limit-options.ts';
import { OPTIONAL_KEY, repeatable, withAuditOptions } from './options.ts';
import { connect, type Session } from './session.ts';
import { type TableRow, type Terminal, table } from './terminal.ts';

type CreateOptions = CumulativeLimits & {
  name?: string;
  account?: string[];
  symbol?: string[];
  maxQuantity?: string;
  maxNotional?: string;
  ownOrdersOnly?: boolean;
  expiresAt?: string;
};

export function keys(program: Command, terminal: Terminal): void {
  const group = withAuditOptions(program.command('keys'))
    .description('List, create, rotate and revoke API keys.')
    .option(...OPTIONAL_KEY)
    .addHelpText('afterAll', '\nROLE is admin, token, agent, alert, sandbox, readonly or narrowed.');
  const session = (): Session => connect(group.opts(), terminal);

  group
    .command('list [ROLE]', { isDefault: true })
    .description('List the API keys (the default).')
    .action(async (role?: string) => {
      const { client, show } = session();
      const roles = role === undefined ? Object.values(client.apiKeys) : [keysOf(client, role)];
      const items = (await Promise.all(roles.map((keys) => collect(keys.list())))).flat();
      show({ items }, table(items.map(keyRow)));
    });
  withCumulativeLimits(group.command('create <ROLE>'))
    .description('Create an API key, and show its secret.')
    .option('--name <NAME>', 'A name for the key')
    .option('--account <ID>', 'Restrict the key to this account (repeatable)', repeatable)
    .option('--expires-at <TIME>', 'When the key stops working, such as 2027-01-04T14:30:00Z')
    .option('--symbol <NAME>', 'Restrict an agent or alert key to this symbol (repeatable)', repeatable)
    .option('--max-quantity <N>', "An agent or alert key's largest order, by quantity")
    .option('--max-notional <N>', "An agent or alert key's largest order, in money")
    .option('--own-orders-only', 'Let an agent or alert key change and close only what it opened')
    .action(async (role: string, { name, account, expiresAt, symbol: symbols, ...others }: CreateOptions) => {
      const { client, show, key } = session();
      const given = stated({ symbols, ...others });
      const limits = Object.keys(given).length > 0 ? given : undefined;
      const request = { name, accountIds: account, expiresAt, limits };
      showSecret(show, await keysOf(client, role).create(request, { key }));
    });
  group
    .command('rotate <ROLE> <KEY_ID>')
    .description("Replace an API key's secret.")
    .action(async (role: string, id: string) => {
      const { client, show, key } = session();
      showSecret(show, await keysOf(client, role).rotate(id, { key }));
    });
  group
    .command('revoke <ROLE> <KEY_ID>')
    .description('Revoke an API key.')
    .action(async (role: string, id: string) => {
      const { client, show, key } = session();
      await keysOf(client, role).revoke(id, { key });
      show({ id, revoked: true }, [`Revoked ${id}.`]);
    });
}

function keysOf({ apiKeys }: OrderonceClient, role: string): OrderonceClient['apiKeys'][ApiKeyRole] {
  if (Object.hasOwn(apiKeys, role)) return apiKeys[role as ApiKeyRole];
  throw new UsageError(`"${role}" is not one of ${Object.keys(apiKeys).join(', ')}`);
}

function keyRow({
  id,
  role,
  name,
  access,
  accountIds,
  limits,
  createdAt: created,
  expiresAt: expires,
}: ApiKey): TableRow {
  const accounts = accountIds?.join(' ') ?? 'all';
  return { id, role, name, access, accounts, limits: limits && JSON.stringify(limits), created, expires };
}

function showSecret(show: Session['show'], made: WithSecret<ApiKey>): void {
  const { id, role, secret } = made;
  // A replay carries no secret. That is a failure, so that a script does not go on with a null key.
  if (secret === null) {
    const action = role === 'narrowed' ? 'revoke' : 'rotate';
    throw new UserError(
      `${id} exists, but its secret was shown only when it was made. Run "orderonce keys ${action} ${role} ${id}".`,
    );
  }
  show(made, [...table([keyRow(made)]), '', 'Its secret is shown only this once:', secret]);
}
