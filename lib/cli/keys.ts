import { parseArgs } from 'node:util';
import { collect } from '../../lambdas/platform/table.ts';
import type { ApiKey, ApiKeyRole, OrderonceClient, WithSecret } from '../client/index.ts';
import { UserError } from '../user-error.ts';
import { Misuse } from './exit.ts';
import { AUDIT, CONNECTION, connect, keyFlag, operands, type Session } from './session.ts';
import { type Terminal, table } from './terminal.ts';

export async function keys(args: string[], terminal: Terminal): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      ...CONNECTION,
      ...AUDIT,
      key: { type: 'string' },
      name: { type: 'string' },
      account: { type: 'string', multiple: true },
      symbol: { type: 'string', multiple: true },
      'max-quantity': { type: 'string' },
      'max-notional': { type: 'string' },
    },
  });
  const [action = 'list', ...rest] = positionals;
  const key = keyFlag(values.key);
  const stated = { symbols: values.symbol, maxQuantity: values['max-quantity'], maxNotional: values['max-notional'] };
  const limits = Object.values(stated).some((limit) => limit !== undefined) ? stated : undefined;
  // Ignored on a rotation, they would leave someone believing that a key had been narrowed.
  if (action !== 'create' && (limits ?? values.account ?? values.name) !== undefined)
    throw new Misuse('A name, accounts and limits are given only to "keys create"');
  const session = connect(values, terminal);
  const { client, show } = session;

  switch (action) {
    case 'list': {
      const lists = rest.length === 0 ? Object.values(client.apiKeys) : [keysOf(client, ...operands(rest, 'ROLE'))];
      const items = (await Promise.all(lists.map((list) => collect(list.list())))).flat();
      return show({ items }, keyTable(items));
    }
    case 'create': {
      const request = { name: values.name, accountIds: values.account, limits };
      return showSecret(session, await keysOf(client, ...operands(rest, 'ROLE')).create(request, { key }));
    }
    case 'rotate': {
      const [role, id] = operands(rest, 'ROLE', 'KEY_ID');
      return showSecret(session, await keysOf(client, role).rotate(id, { key }));
    }
    case 'revoke': {
      const [role, id] = operands(rest, 'ROLE', 'KEY_ID');
      await keysOf(client, role).revoke(id, { key });
      return show({ id, revoked: true }, [`Revoked ${id}.`]);
    }
    default:
      throw new Misuse(`"${action}" is not one of list, create, rotate, revoke`);
  }
}

function keysOf({ apiKeys }: OrderonceClient, role: string): OrderonceClient['apiKeys'][ApiKeyRole] {
  if (Object.hasOwn(apiKeys, role)) return apiKeys[role as ApiKeyRole];
  throw new Misuse(`"${role}" is not one of ${Object.keys(apiKeys).join(', ')}`);
}

const keyTable = (items: ApiKey[]): string[] =>
  table(items, {
    id: ({ id }) => id,
    role: ({ role }) => role,
    name: ({ name }) => name,
    access: ({ access }) => access,
    accounts: ({ accountIds }) => accountIds?.join(' ') ?? 'all',
    limits: ({ limits }) => limits && JSON.stringify(limits),
    created: ({ createdAt }) => createdAt,
  });

function showSecret({ show }: Session, made: WithSecret<ApiKey>): void {
  const { id, role, secret } = made;
  // A script must not carry on with null for a key.
  if (secret === null) {
    const remedy = role === 'narrowed' ? 'revoke' : 'rotate';
    throw new UserError(
      `${id} exists, but its secret was in an earlier answer. Run "orderonce keys ${remedy} ${role} ${id}".`,
    );
  }
  show(made, [...keyTable([made]), '', 'Its secret is shown only this once:', secret]);
}
