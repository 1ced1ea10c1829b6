import { parseArgs } from 'node:util';
import type { Operation, Trace } from '../client/index.ts';
import { UserError } from '../user-error.ts';
import { OPERATION_COLUMNS, operationsOf } from './outcome.ts';
import { accountFlag, CONNECTION, connect, operands } from './session.ts';
import { type Terminal, table } from './terminal.ts';

export async function trace(args: string[], terminal: Terminal): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { ...CONNECTION, account: { type: 'string' } },
  });
  const [id] = operands(positionals, 'ID');
  const accountId = accountFlag(values.account, terminal);
  const { client, show } = connect(values, terminal);

  // The default account must not hide what another did under this id, so it serves only for an id of the venue's.
  let found = await client.trace({ id, accountId: values.account && accountId });
  if (found.items.length === 0 && accountId && !values.account) found = await client.trace({ id, accountId });
  const { items, truncated } = found;
  if (items.length === 0) {
    const hint = accountId ? '' : " An id of the venue's needs --account.";
    throw new UserError(`Nothing goes by "${id}" so far. A request that is still on its way would not show.${hint}`);
  }
  const stories = items.flatMap(storyOf);
  show(found, truncated ? [...stories, 'More go by this id. Give --account.'] : stories.slice(0, -1));
}

function storyOf({ operation, related, timeline }: Trace): string[] {
  const operations = [...operationsOf(operation), ...related];
  const { operationId, idempotencyKey, audit } = operation;
  return [
    `${operationId}, by ${audit.actor}${idempotencyKey ? `, under the key ${idempotencyKey}` : ''}`,
    '',
    ...table<Operation>(operations, { kind: ({ kind }) => kind, ...OPERATION_COLUMNS }),
    '',
    ...table(timeline, {
      time: ({ time }) => time,
      event: ({ type }) => type,
      operation: (event) => (operations.length > 1 ? event.operationId : undefined),
      message: ({ message }) => message,
      id: ({ id }) => id,
    }),
    '',
  ];
}
