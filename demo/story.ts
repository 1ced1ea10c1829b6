import assert from 'node:assert/strict';
import { pollUntil, systemClock } from '../lambdas/platform/clock.ts';
import type { Access } from '../lib/local/first-account.ts';

interface Answer {
  status: number;
  replayed: boolean;
  body: {
    outcome?: string;
    code?: string;
    fields?: string[];
    order?: { id: string; status: string };
    items?: Answer['body'][];
    url?: string;
    token?: string;
    legs?: { kind: string; outcome: string; attempts: number }[];
    remaining?: object[];
    orders?: { id: string; symbol: string; volume: number; clientId: string; state: string }[];
    positions?: object[];
  };
}

/** A short function timeout shortens the wait for the proof that a request was lost. */
export const SETTINGS = { functionTimeoutSeconds: '10' };

/** Every line that reports a result is built from a real answer, and the run fails if one is not as told. */
export async function tellStory(
  { url, apiKey, accountId }: Access & { url: string },
  say: (line: string) => void,
): Promise<void> {
  const api = (path: string, init?: RequestInit): Promise<Answer> => call(url + path, apiKey, init);
  const paper = (await api(`/v1/accounts/${accountId}/paper`)).body;
  const broker = (path: string, init?: RequestInit): Promise<Answer> => call(paper.url + path, paper.token ?? '', init);
  const misbehave = (fault: object): Promise<Answer> =>
    broker('/faults', { method: 'POST', body: JSON.stringify(fault) });

  async function buy(key: string, quantity: string, { prefer = '', giveUpAfterMs = 30_000 } = {}): Promise<Answer> {
    say(`   -> buy ${quantity} EURUSD, Idempotency-Key: ${key}`);
    const answer = await api(`/v1/accounts/${accountId}/orders`, {
      method: 'POST',
      headers: { 'idempotency-key': key, prefer },
      body: JSON.stringify({ symbol: 'EURUSD', side: 'buy', quantity }),
      signal: AbortSignal.timeout(giveUpAfterMs),
    });
    say(`   <- ${answer.status} ${summary(answer.body)}${answer.replayed ? ' (replayed)' : ''}`);
    return answer;
  }

  /** This route only reads the table, so the settling is the workflow's alone. */
  async function settled(key: string): Promise<Answer['body']> {
    for await (const _ of pollUntil(systemClock, Date.now() + 75_000)) {
      const found = (await api(`/v1/operations?idempotencyKey=${key}`)).body.items?.[0];
      if (found && found.outcome !== 'unknown' && found.outcome !== 'pending') return found;
    }
    throw new Error(`${key} did not settle`);
  }

  const post = (path: string, key: string, body: object): Promise<Answer> =>
    api(`/v1/accounts/${accountId}/${path}`, {
      method: 'POST',
      headers: { 'idempotency-key': key },
      body: JSON.stringify(body),
    });

  say('\n1. A first request.');
  assert.equal((await buy('signal-1', '0.1')).body.outcome, 'applied');

  say('\n2. The broker is slow, and the bot gives up before the reply. It retries with the same key.');
  await misbehave({ kind: 'hang', ms: 2_500 });
  await assert.rejects(buy('signal-2', '0.2', { giveUpAfterMs: 1_000 }));
  say('   <- no reply. Did it trade?');
  assert.ok((await buy('signal-2', '0.2', { prefer: 'wait=10' })).replayed);

  say('\n3. A bug reuses that key for another quantity.');
  assert.equal((await buy('signal-2', '20')).body.code, 'idempotency_conflict');

  say('\n4. The broker fills an order, loses its reply, and takes three seconds to show it.');
  await misbehave({ kind: 'drop_reply' });
  await misbehave({ kind: 'show_late', ms: 3_000 });
  assert.equal((await buy('signal-3', '0.3')).body.outcome, 'unknown');
  say('   The bot does nothing more. The workflow keeps asking the broker...');
  const found = await settled('signal-3');
  say(`   signal-3 is now: ${summary(found)}`);
  assert.equal(found.outcome, 'applied');

  const { orders = [] } = (await broker('/ledger')).body;
  say("\nThe broker's own ledger:");
  for (const { id, volume, symbol, clientId } of orders) say(`   #${id}  buy ${volume} ${symbol}  ${clientId}`);
  say(`\nThree intents, five requests, ${orders.length} orders at the broker.`);
  assert.equal(orders.length, 3);

  say('\n5. With those three positions and a resting order, the desk wants out. The broker loses four requests.');
  await post('orders', 'signal-4', { symbol: 'EURUSD', side: 'buy', quantity: '1', type: 'limit', limitPrice: '1.05' });
  await misbehave({ kind: 'drop_request', times: 4 });
  say('   -> liquidate, Idempotency-Key: get-out');
  const first = await post('liquidate', 'get-out', {});
  say(`   <- ${first.status} ${first.body.outcome}`);
  say('   A lost cancel is repeated at once. A lost close is sent again when it is proven absent, in half a minute...');
  const { outcome, legs = [], remaining } = await settled('get-out');
  for (const leg of legs) say(`   ${leg.kind}: ${leg.outcome}, attempts: ${leg.attempts}`);
  say(`   get-out is now: ${outcome}, remaining: ${JSON.stringify(remaining)}`);
  for (const kind of ['cancel', 'close']) assert.ok(legs.some((leg) => leg.kind === kind && leg.attempts > 1));

  const { orders: all = [], positions = [] } = (await broker('/ledger')).body;
  const working = all.filter(({ state }) => state === 'ORDER_STATE_PLACED');
  say(`\nThe broker's own ledger has ${positions.length} positions and ${working.length} working orders.`);
  assert.deepEqual([outcome, positions, working], ['applied', [], []]);
}

async function call(url: string, token: string, init: RequestInit = {}): Promise<Answer> {
  const response = await fetch(url, { ...init, headers: { ...init.headers, 'auth-token': token } });
  const body = (await response.json()) as Answer['body'];
  return { status: response.status, replayed: response.headers.has('idempotent-replayed'), body };
}

const summary = ({ outcome, order, code, fields }: Answer['body']): string =>
  order ? `${outcome}, ${order.id} is ${order.status}` : `${code}, differing in ${fields?.join(', ')}`;
