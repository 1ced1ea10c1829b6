import type { Command } from 'commander';
import { claimedCaller } from '../../lambdas/accounts/credentials/api-key.ts';
import { checkedKey, type IfLost } from '../client/index.ts';
import { asUsage, UsageError } from './exit.ts';

/** Options that several commands share, and the parsers of their values. */

const ACCUMULATING = new Set<unknown>();

/** Marks a parser that adds each value to the earlier ones, so that its option may be given more than once. */
export function accumulating<T>(parser: (value: string, earlier: T) => T): (value: string, earlier: T) => T {
  ACCUMULATING.add(parser);
  return parser;
}

export const accumulates = (parser: unknown): boolean => ACCUMULATING.has(parser);

export const repeatable = accumulating<string[] | undefined>((value, earlier = []) => [...earlier, value]);

/** A parser that accepts what `isValid` accepts, and otherwise says what was `expected`. */
export const checked =
  (flag: string, expected: string, isValid: (value: string) => boolean) =>
  (value: string): string => {
    if (isValid(value)) return value;
    throw new UsageError(`${flag} takes ${expected}, not "${value}"`);
  };

export const oneOf = (flag: string, ...choices: string[]) =>
  checked(flag, choices.join(' or '), (value) => choices.includes(value));

const seconds = (flag: string) => (value: string) =>
  Number(checked(flag, 'a number of seconds', (text) => /^\d{1,5}(\.\d+)?$/.test(text))(value));

export function idempotencyKey(key: string): string {
  // Idempotency keys are logged, and are shown to anyone with read access.
  if (claimedCaller(key)) throw new UsageError('--key takes an idempotency key. An API key goes in --api-key');
  return asUsage(() => checkedKey(key));
}

export const JSON_OUTPUT = ['--json', 'Print the result as one line of JSON'] as const;

export const OPTIONAL_KEY = [
  '--key <KEY>',
  'An idempotency key, so that this request can be retried (default: a random key)',
  idempotencyKey,
] as const;

/** ORDERONCE_ACCOUNT is not its default, because a report on one account could pass for a report on all. */
export const ACCOUNT_FILTER = [
  '--account <ID>',
  'Only this account (default: every account, whatever ORDERONCE_ACCOUNT is)',
  checked('--account', 'an account id, which starts with acc_', (id) => id.startsWith('acc_')),
] as const;

export const fileName = (flag: string) => checked(flag, "a file's name", (path) => path.trim() !== '');

export const DYNAMODB_ENDPOINT = [
  '--dynamodb-endpoint <URL>',
  'For a local stack, use a DynamoDB Local or LocalStack that is already running',
  checked(
    '--dynamodb-endpoint',
    'a URL such as http://127.0.0.1:8000',
    (url) => /^https?:\/\//.test(url) && URL.canParse(url),
  ),
] as const;

export const withStackOptions = (command: Command): Command =>
  command
    .option('--stack <NAME>', 'The CloudFormation stack', 'Orderonce')
    .option('--region <NAME>', 'The AWS region')
    .option('--profile <NAME>', 'The AWS profile')
    .option(...JSON_OUTPUT);

export interface ApiOptions {
  url?: string;
  apiKey?: string;
  timeout: number;
  json?: boolean;
  actor?: string;
  reason?: string;
  key?: string;
}

export const withApiOptions = (command: Command): Command =>
  command
    .option('--url <URL>', "The API's address (default: ORDERONCE_URL)")
    .option('--api-key <KEY>', 'Your API key (default: ORDERONCE_API_KEY)')
    .option('--timeout <SECONDS>', 'How long to keep retrying one request', seconds('--timeout'), 60)
    .option(...JSON_OUTPUT);

/** For a command that changes something. */
export const withAuditOptions = (command: Command): Command =>
  withApiOptions(command)
    .option('--actor <NAME>', 'Who is acting, for the audit log')
    .option('--reason <TEXT>', 'Why, for the audit log');

const EXIT_CODES = `
Exit codes: 0 done, 1 failed, 2 usage error, 3 refused (this run sent nothing), 4 rejected,
5 not known yet (run the same command again), 6 part of a basket was rejected.`;

export interface TradingOptions extends ApiOptions {
  wait: number;
}

export const withTradingOptions = (command: Command, waitSeconds = 300): Command =>
  withAuditOptions(command)
    .option('--wait <SECONDS>', 'How long to wait for the outcome', seconds('--wait'), waitSeconds)
    .addHelpText('after', EXIT_CODES);

export interface PlacingOptions extends TradingOptions {
  account?: string;
  sendBy?: string;
  ifLost?: IfLost;
  allowDuplicate?: boolean;
}

export function withPlacingOptions(command: Command, waitSeconds?: number): Command {
  command
    .option('--account <ID>', 'The account to trade on (default: ORDERONCE_ACCOUNT)')
    .option('--send-by <TIME>', 'Send nothing after this time, such as 2027-01-04T14:30:00Z')
    .option(
      '--if-lost <resend|reject>',
      'What to do with an order that is proven never to have reached the venue (default: reject)',
      oneOf('--if-lost', 'resend', 'reject'),
    )
    .option('--allow-duplicate', 'Trade even if an identical order is still unknown, or used this key long ago');
  return withTradingOptions(command, waitSeconds);
}
