import { type OrderonceClient, type OrderRequest, OutcomeUnknownError } from '../../lib/client/index.ts';
import { segment } from '../../lib/client/wire.ts';
import { clientFor, type Login } from '../login.ts';

export const TRIAL_ORDER = { symbol: 'EURUSD', side: 'buy', quantity: '0.01' } satisfies OrderRequest;

export interface LedgerOrder {
  id: string;
  symbol: string;
  volume: number;
  state: string;
  clientId?: string;
}

interface Ledger {
  requests: { clientId?: string }[];
  orders: LedgerOrder[];
}

/** What the paper venue's own ledger holds under the order's ref. */
export interface Finding {
  requestsMade: number;
  requestsAtVenue: number;
  orders: LedgerOrder[];
}

interface Trial {
  login: Login;
  client: OrderonceClient;
  accountId: string;
  key: string;
  say(line: string): void;
}

/** The retry is the ordinary client's own. Only the network is staged, and every line comes from a real answer. */
export async function loseAReply({ login, client, accountId, key, say }: Trial): Promise<Finding> {
  // Only a paper account has a ledger, so on any other this is refused before there is an order.
  const readLedger = await ledgerOf(client, accountId);
  const before = await readLedger();

  let requestsMade = 0;
  let hasLostOne = false;
  const unlucky = clientFor(login, async (...request) => {
    requestsMade++;
    const response = await fetch(...request);
    // A refusal stores nothing, and so has nothing to replay. A 424 is an outcome.
    if (hasLostOne || !(response.ok || response.status === 424)) return response;
    hasLostOne = true;
    say(`Sent the order with the key ${key}. The API answered ${response.status}, and this page threw that away.`);
    throw new Error('the reply was lost');
  });
  const placed = await unlucky.placeOrder(accountId, TRIAL_ORDER, {
    key,
    reason: "The console's Try it panel",
    onRetry: ({ why }) => say(`The client got ${why}, so it sends the same request with the same key.`),
  });
  say(
    `The retry was answered ${placed.replayed ? 'as a replay' : 'as new'}: ${placed.order.id} is ${placed.order.status}.`,
  );

  const { ref } = (await client.settled(placed)).order;
  // The order stands, so the next press must repeat it and not place another.
  const { requests, orders } = await readLedger().catch((cause) => {
    throw new OutcomeUnknownError(key, "the venue's ledger could not be read", { cause });
  });
  say(`The venue's own ledger has gained ${counted(orders.length - before.orders.length, 'order')}.`);
  const isOurs = ({ clientId }: { clientId?: string }): boolean => clientId === ref;
  return { requestsMade, requestsAtVenue: requests.filter(isOurs).length, orders: orders.filter(isOurs) };
}

async function ledgerOf(client: OrderonceClient, accountId: string): Promise<() => Promise<Ledger>> {
  const path = `/v1/accounts/${segment(accountId)}/paper`;
  const { url, token } = (await client.request<{ url: string; token: string }>('GET', path)).body;
  // The page may have been reached by another name than the one in `url`, and can call only its own origin.
  const ledgerPath = `${new URL(url).pathname}/ledger`;
  const venue = clientFor({ apiKey: token, actor: '' });
  return async () => (await venue.request<Ledger>('GET', ledgerPath)).body;
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
