import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { AccountExecution, AlertRefusal, FeedItem, Operation } from '../client/index.ts';
import { UserError } from '../user-error.ts';
import { UsageError } from './exit.ts';
import { interruption } from './interruption.ts';
import { ACCOUNT_FILTER, type ApiOptions, checked, fileName, withApiOptions } from './options.ts';
import { operationRow } from './outcome.ts';
import { replaceFile } from './replace-file.ts';
import { connect } from './session.ts';
import { flush, note, readBytes, type Terminal } from './terminal.ts';

interface Options extends ApiOptions {
  account?: string;
  follow?: boolean;
  cursor?: string;
  cursorFile?: string;
}

/** The API checks the rest. This keeps a misplaced secret out of the URL. */
const isCursor = (text: string): boolean => /^cur_\S+$/.test(text.trim());

export function events(program: Command, terminal: Terminal): void {
  withApiOptions(program.command('events'))
    .summary('Print the feed of events, oldest first.')
    .description('Print the feed of events, oldest first, one on each line. With --json, each has its cursor.')
    .option('-f, --follow', 'Wait for new events until interrupted, through any outage')
    .option(
      '--cursor <CURSOR>',
      'Resume after this cursor (default: the oldest event that is kept)',
      checked('--cursor', 'a cursor, which starts with cur_', isCursor),
    )
    .option(
      '--cursor-file <FILE>',
      'Resume after the cursor in this file, and keep it current',
      fileName('--cursor-file'),
    )
    .option(...ACCOUNT_FILTER)
    .action((options: Options) => printEvents(options, terminal));
}

async function printEvents(options: Options, terminal: Terminal): Promise<void> {
  const { account: accountId, follow, cursorFile } = options;
  if (cursorFile && options.cursor) throw new UsageError('Give --cursor or --cursor-file, not both');
  const { client, show } = connect(options, terminal);
  let cursor = cursorFile ? await storedCursor(cursorFile) : options.cursor?.trim();

  async function advanceTo(next: string): Promise<void> {
    // The cursor must not pass an event that could not be printed.
    await flush(terminal);
    if (cursorFile && next !== cursor) await replaceFile(cursorFile, `${next}\n`);
    cursor = next;
  }

  const stop = new AbortController();
  if (follow) void interruption().then(() => stop.abort());
  for await (const item of client.events({ accountId, cursor, follow, signal: stop.signal, onCaughtUp: advanceTo })) {
    show({ ...item.event, cursor: item.cursor }, [eventLine(item)]);
    await advanceTo(item.cursor);
  }
  if (cursor && !cursorFile) note(terminal, `To resume from here, give --cursor ${cursor}`);
}

async function storedCursor(path: string): Promise<string | undefined> {
  if (!existsSync(path)) return undefined;
  const text = new TextDecoder().decode(await readBytes(path));
  if (isCursor(text)) return text.trim();
  throw new UserError(`${path} does not hold a cursor in UTF-8. To start at the oldest event, remove the file.`);
}

function eventLine({ event: { timestamp, type, data } }: FeedItem): string {
  const facts = 'outcome' in data ? operationFacts(data) : 'code' in data ? refusalFacts(data) : executionFacts(data);
  return [timestamp, type.padEnd(19), data.accountId, ...facts].filter(Boolean).join('  ');
}

function operationFacts(operation: Operation): unknown[] {
  const { id, outcome, order, status, why } = operationRow(operation);
  return [id, operation.kind, outcome, order, status, why];
}

const refusalFacts = ({ key_id, alertId, code, detail }: AlertRefusal): unknown[] => [key_id, alertId, code, detail];

const executionFacts = ({ id, orderId, side, quantity, symbol, price, cause }: AccountExecution): unknown[] => [
  orderId ?? id,
  [side, quantity, symbol, 'at', price].filter(Boolean).join(' '),
  cause && `cause: ${cause}`,
];
