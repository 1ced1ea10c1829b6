import { claimedCaller } from '../../lambdas/accounts/credentials/api-key.ts';
import { checkedKey, type IfLost, OrderonceClient } from '../client/index.ts';
import { Misuse } from './exit.ts';
import { note, print, printJson, type Terminal } from './terminal.ts';

/** The flags of every command that calls the API. */
export const CONNECTION = {
  url: { type: 'string' },
  'api-key': { type: 'string' },
  timeout: { type: 'string', default: '60' },
  json: { type: 'boolean', default: false },
} as const;

/** And of every one that changes something. */
export const AUDIT = { actor: { type: 'string' }, reason: { type: 'string' } } as const;

interface Flags {
  url?: string;
  'api-key'?: string;
  timeout: string;
  json: boolean;
  actor?: string;
  reason?: string;
}

export interface Session {
  terminal: Terminal;
  client: OrderonceClient;
  /** Prints the result: `value` for a script, or `lines` for a person. */
  show(value: unknown, lines: string[]): void;
}

export function connect(flags: Flags, terminal: Terminal): Session {
  const { url = terminal.env.ORDERONCE_URL, 'api-key': apiKey = terminal.env.ORDERONCE_API_KEY } = flags;
  if (!url) throw new Misuse('Set ORDERONCE_URL, or give --url');
  if (!apiKey) throw new Misuse('Set ORDERONCE_API_KEY, or give --api-key');
  if (/\p{Cc}/u.test(flags.actor ?? '')) throw new Misuse('--actor must be one line of plain text');
  const client = asMisuse(
    () =>
      new OrderonceClient({
        url,
        apiKey,
        actor: flags.actor,
        reason: flags.reason,
        deadlineMs: secondsAsMs('--timeout', flags.timeout),
        onRetry: ({ attempt, why }) => note(terminal, `Attempt ${attempt} got ${why}. Trying again.`),
      }),
  );
  return {
    terminal,
    client,
    show: (value, lines) => (flags.json ? printJson(terminal, value) : print(terminal, ...lines)),
  };
}

/** The client says with a `TypeError` that an argument will not do. */
function asMisuse<T>(make: () => T): T {
  try {
    return make();
  } catch (error) {
    throw error instanceof TypeError ? new Misuse(error.message) : error;
  }
}

export function keyFlag<Key extends string | undefined>(key: Key): Key {
  if (key === undefined) return key;
  // Idempotency keys are logged, and shown to anyone who may read.
  if (claimedCaller(key)) throw new Misuse('--key names this one request. An API key goes in --api-key');
  asMisuse(() => checkedKey(key));
  return key;
}

export function secondsAsMs(flag: string, seconds: string): number {
  if (/^\d{1,5}(\.\d+)?$/.test(seconds)) return Number(seconds) * 1000;
  throw new Misuse(`${flag} takes a number of seconds, not "${seconds}"`);
}

/** Exactly these, in this order. One that is left over might be half of a number, so it is never ignored. */
export function operands<const Names extends string[]>(
  given: string[],
  ...names: Names
): { [N in keyof Names]: string } {
  if (given.length !== names.length || given.some((operand) => /^\.{0,2}$/.test(operand)))
    throw new Misuse(
      `Expected ${names.join(' ') || 'no more'}, and got ${given.map((one) => `"${one}"`).join(' ') || 'nothing'}`,
    );
  return given as { [N in keyof Names]: string };
}

/** An empty flag is an unset shell variable, and must not fall back to some other account. */
export function accountFlag(flag: string | undefined, { env }: Terminal): string | undefined {
  const id = flag ?? (env.ORDERONCE_ACCOUNT || undefined);
  if (id === undefined || id.startsWith('acc_')) return id;
  throw new Misuse(`An account's id starts with acc_, and "${id}" does not; "orderonce accounts" lists them`);
}

export function ifLostFlag(value: string | undefined): IfLost | undefined {
  if (value === undefined || value === 'resend' || value === 'reject') return value;
  throw new Misuse(`--if-lost takes resend or reject, not "${value}"`);
}
