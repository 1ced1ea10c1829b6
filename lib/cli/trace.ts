import type { Command } from 'commander';
import type { Trace } from '../client/index.ts';
import { UserError } from '../user-error.ts';
import { type ApiOptions, withApiOptions } from './options.ts';
import { operationRow } from './outcome.ts';
import { accountIdOf, connect } from './session.ts';
import { type Terminal, table } from './terminal.ts';

export function trace(program: Command, terminal: Terminal): void {
  withApiOptions(program.command('trace <ID>'))
    .description("Show an order's history, given its key or any of its ids.")
    .option('--account <ID>', 'Needed for an id that the venue assigned (default: ORDERONCE_ACCOUNT)')
    .action(async (id: string, options: ApiOptions & { account?: string }) => {
      const accountId = accountIdOf(options, terminal);
      const { client, show } = connect(options, terminal);

      // The default account must not hide a match on another account, so it is used only if nothing else matches.
      let found = await client.trace({ id, accountId: options.account });
      if (found.items.length === 0 && accountId && !options.account) found = await client.trace({ id, accountId });
      if (found.items.length === 0) {
        const hint = accountId ? '' : ' An id that the venue assigned needs --account.';
        throw new UserError(`Nothing matches "${id}" yet. A request that is still in flight would not show.${hint}`);
      }
      const lines = found.items.flatMap(historyOf);
      show(found, found.truncated ? [...lines, 'More operations match this id. Give --account.'] : lines.slice(0, -1));
    });
}

function historyOf({ operation, related, timeline }: Trace): string[] {
  const operations = [...('legs' in operation ? operation.legs : [operation]), ...related];
  const events = timeline.map(({ time, type: event, operationId, message, id }) => ({
    time,
    event,
    operation: operations.length > 1 ? operationId : undefined,
    message,
    id,
  }));
  const { operationId, idempotencyKey, audit } = operation;
  return [
    `${operationId}, by ${audit.actor === 'unknown' && audit.key_id ? `API key ${audit.key_id}` : audit.actor}${idempotencyKey ? `, under the key ${idempotencyKey}` : ''}`,
    '',
    ...table(operations.map((row) => ({ kind: row.kind, ...operationRow(row) }))),
    '',
    ...table(events),
    '',
  ];
}
