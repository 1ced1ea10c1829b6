import { parseArgs } from 'node:util';
import { collect } from '../../lambdas/platform/table.ts';
import type { Account, VenueRequest } from '../client/index.ts';
import { UserError } from '../user-error.ts';
import { Misuse } from './exit.ts';
import { readBytes } from './read-bytes.ts';
import { AUDIT, CONNECTION, connect, keyFlag, operands, type Session } from './session.ts';
import { type Terminal, table } from './terminal.ts';

export async function accounts(args: string[], terminal: Terminal): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { ...CONNECTION, ...AUDIT, key: { type: 'string' }, venue: { type: 'string' } },
  });
  const [action = 'list', ...rest] = positionals;
  const key = keyFlag(values.key);
  const session = connect(values, terminal);
  const { client, show } = session;

  switch (action) {
    case 'list': {
      operands(rest);
      const items = await collect(client.accounts.list());
      return show({ items }, accountTable(items));
    }
    case 'show':
      return showHoldings(session, ...operands(rest, 'ACCOUNT_ID'));
    case 'add': {
      const [name] = operands(rest, 'NAME');
      const venue = values.venue === undefined ? { type: 'paper' } : await readVenue(values.venue);
      const account = await client.accounts.create({ name, venue }, { key });
      return show(account, accountTable([account]));
    }
    case 'undeploy':
    case 'deploy': {
      const [id] = operands(rest, 'ACCOUNT_ID');
      await client.accounts[action](id, { key });
      const account = await client.accounts.get(id);
      return show(account, accountTable([account]));
    }
    default:
      throw new Misuse(`"${action}" is not one of list, show, add, undeploy, deploy`);
  }
}

const accountTable = (items: Account[]): string[] =>
  table(items, {
    id: ({ id }) => id,
    name: ({ name }) => name,
    venue: ({ venue }) => venue.type,
    state: ({ state }) => state,
  });

async function showHoldings({ client, show }: Session, id: string): Promise<void> {
  const account = await client.accounts.get(id);
  const [balance, positions] = await Promise.all([client.getBalance(id), collect(client.listPositions(id))]);
  const money = Object.entries(balance).flatMap(([name, value]) => (value === null ? [] : `${name} ${value}`));
  const held = table(positions, {
    position: ({ id }) => id,
    side: ({ side }) => side,
    quantity: ({ quantity }) => quantity,
    symbol: ({ symbol }) => symbol,
    price: ({ averagePrice }) => averagePrice,
    profit: ({ unrealizedProfit }) => unrealizedProfit,
  });
  show({ ...account, balance, positions }, [
    ...accountTable([account]),
    '',
    money.join(', '),
    '',
    ...(positions.length > 0 ? held : ['No positions.']),
  ]);
}

/** A file, because a venue's secrets on the command line would stay in the shell's history. */
async function readVenue(path: string): Promise<VenueRequest> {
  const text = new TextDecoder().decode(await readBytes(path));
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the file.
    throw new UserError(`${path} is not JSON. It should be like {"type": "alpaca", "baseUrl": "...", ...}.`);
  }
}
