import { OrderonceClient } from '../client/index.ts';
import { asUsage, UsageError } from './exit.ts';
import type { ApiOptions } from './options.ts';
import { note, print, printJson, type Terminal } from './terminal.ts';

export interface Session {
  terminal: Terminal;
  client: OrderonceClient;
  key?: string;
  /** Prints the result: `value` for a script, or `lines` for a person. */
  show(value: unknown, lines: string[]): void;
}

export function connect(options: ApiOptions, terminal: Terminal): Session {
  const { url = terminal.env.ORDERONCE_URL, apiKey = terminal.env.ORDERONCE_API_KEY, actor, reason } = options;
  if (!url) throw new UsageError('Set ORDERONCE_URL, or give --url');
  if (!apiKey) throw new UsageError('Set ORDERONCE_API_KEY, or give --api-key');
  if (/\p{Cc}/u.test(actor ?? '')) throw new UsageError('--actor must be one line of plain text');
  const client = asUsage(
    () =>
      new OrderonceClient({
        url,
        apiKey,
        actor,
        reason,
        deadlineMs: options.timeout * 1000,
        onRetry: ({ attempt, why }) => note(terminal, `Attempt ${attempt} got ${why}. Trying again.`),
      }),
  );
  return {
    terminal,
    client,
    key: options.key,
    show: (value, lines) => (options.json ? printJson(terminal, value) : print(terminal, ...lines)),
  };
}

/** An empty `--account` comes from an unset shell variable, and must not fall back to another account. */
export function accountIdOf({ account }: { account?: string }, { env }: Terminal): string | undefined {
  const id = account ?? (env.ORDERONCE_ACCOUNT || undefined);
  if (id === undefined || id.startsWith('acc_')) return id;
  throw new UsageError(`An account id starts with acc_, and "${id}" does not. "orderonce accounts" lists the ids`);
}

/** A shell line that sets the variables above. The manual's curl examples use them too. */
export const exportLine = (url: string, apiKey: string, accountId?: string): string =>
  `export ORDERONCE_URL=${url} ORDERONCE_API_KEY=${apiKey}${accountId ? ` ORDERONCE_ACCOUNT=${accountId}` : ''}`;
