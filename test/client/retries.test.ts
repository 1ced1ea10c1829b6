import { readdirSync, readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkedKey, deriveKey, OrderonceClient } from '../../lib/client/index.ts';
import { BUY } from '../support/desk.ts';
import { hangUp, scripted, silence } from './network.ts';

const APPLIED = { operationId: 'op_1', outcome: 'applied', idempotencyKey: 'k' };
const UNKNOWN = { ...APPLIED, outcome: 'unknown' };
const refusal = (status, code) => [status, { code, detail: 'No.' }];

async function against(...steps) {
  const { url, seen } = await scripted(...steps);
  const client = new OrderonceClient({ url, apiKey: 'secret', backoffMs: 1, deadlineMs: 5_000 });
  return { client, seen, url, place: (options) => client.placeOrder('acc_1', BUY, { key: 'k', ...options }) };
}

const unknownUnder = (key, more = {}) => ({ name: 'OutcomeUnknownError', key, ...more });

describe('the same request is sent again after', () => {
  test.each([
    ['a cut connection', hangUp],
    ['silence', silence],
    ['a 500', [500, { code: 'internal_error', outcome: 'unknown' }]],
    ["a gateway's 504", [504, '<html>']],
    ['a 429', [429, { message: 'Too Many Requests' }]],
    ['a 408', [408, '']],
    ['idempotency_in_flight', refusal(409, 'idempotency_in_flight')],
    [
      'a 201 that is cut off',
      (out) => out.writeHead(201, { 'content-length': 99 }).write('{"oper', () => out.destroy()),
    ],
    ['a 201 that stalls', (out) => out.writeHead(201).write('{"oper')],
    ['a 201 that ends early', [201, '{"operationId":"op_1","outc']],
    ["a proxy's own 200", [200, { ok: true }]],
    ['a 424 that is not a rejection', [424, { operationId: 'op_1' }]],
  ])('%s', async (_, first) => {
    const { place, seen } = await against(first, [201, APPLIED, { 'idempotent-replayed': 'true' }]);
    expect(await place({ attemptTimeoutMs: 400 })).toEqual({ ...APPLIED, replayed: true });
    const sent = seen.map(({ headers, body }) => [headers['idempotency-key'], body]);
    expect(sent).toEqual(Array(2).fill(['k', JSON.stringify(BUY)]));
  });
});

test("a proxy's own 200 is not taken for the end of a wait, nor for the answer to a void", async () => {
  const { client } = await against([200, {}], [200, APPLIED], [200, {}], [200, { voided: true }]);
  expect([await client.settled(UNKNOWN), await client.voidKey({ key: 'k' })]).toEqual([APPLIED, { voided: true }]);
});

describe('the outcome is unknown, and the key is given back,', () => {
  test('when the deadline passes, even in the middle of an attempt', async () => {
    const { place } = await against([503, {}], silence);
    const startMs = performance.now();
    await expect(place({ deadlineMs: 150 })).rejects.toMatchObject(unknownUnder('k'));
    expect(performance.now() - startMs).toBeLessThan(3_000);
  });

  test('when a refusal follows an attempt that had no answer', async () => {
    const { place } = await against(hangUp, refusal(401, 'unauthorized'));
    await expect(place()).rejects.toMatchObject(unknownUnder('k', { cause: { code: 'unauthorized' } }));
  });

  test('when it is aborted on its way', async () => {
    const abort = new AbortController();
    const { place, seen } = await against(() => abort.abort('enough'));
    await expect(place({ signal: abort.signal })).rejects.toMatchObject(unknownUnder('k', { cause: 'enough' }));
    await expect(place({ signal: abort.signal })).rejects.toBe('enough');
    expect(seen).toHaveLength(1);
  });

  test('when a callback throws, so that its TypeError is not taken to mean that nothing was sent', async () => {
    const { place } = await against(hangUp);
    await expect(place({ onRetry: () => undefined.log() })).rejects.toMatchObject(unknownUnder('k'));
  });

  test('on a redirect, which is not followed', async () => {
    const { place, seen } = await against([307, '', { location: '/elsewhere' }]);
    await expect(place()).rejects.toMatchObject(unknownUnder('k', { message: expect.stringContaining('redirect') }));
    expect(seen).toHaveLength(1);
  });

  test('when a wait runs out, or is refused', async () => {
    const { client } = await against(refusal(401, 'unauthorized'), [200, UNKNOWN]);
    for (const deadlineMs of [5_000, 50, 0])
      await expect(client.settled(UNKNOWN, { deadlineMs })).rejects.toMatchObject(
        unknownUnder('k', { trade: UNKNOWN }),
      );
  });

  test('for a change that was given no key, whose retries share the one that was made', async () => {
    const { client, seen } = await against(hangUp, refusal(403, 'forbidden'));
    const error = await client.apiKeys.agent.create({}).catch((thrown) => thrown);
    expect(seen.map(({ headers }) => headers['idempotency-key'])).toEqual(Array(2).fill(checkedKey(error.key)));
  });
});

test('a refusal is final on a first attempt, for a voided key, and for a read', async () => {
  const refused = (code) => ({ name: 'RefusedError', code });
  const first = await against(refusal(400, 'validation_failed'));
  await expect(first.place()).rejects.toMatchObject(refused('validation_failed'));
  expect(first.seen).toHaveLength(1);
  const voided = await against(hangUp, refusal(409, 'idempotency_key_voided'));
  await expect(voided.place()).rejects.toMatchObject(refused('idempotency_key_voided'));
  const read = await against(hangUp, [404, { message: 'Not Found' }]);
  await expect(read.client.getOrder('ord_1')).rejects.toMatchObject(refused('http_404'));
});

test('a read that gets no answer is unavailable, and not unknown', async () => {
  const { client } = await against([502, {}]);
  await expect(client.getBalance('acc_1', { deadlineMs: 50 })).rejects.toMatchObject({ name: 'UnavailableError' });
});

test('Retry-After is waited out, and one beyond the deadline ends the call at once', async () => {
  const { place, seen } = await against([429, {}, { 'retry-after': '1' }], [201, APPLIED]);
  await place();
  expect(seen[1].atMs - seen[0].atMs).toBeGreaterThan(990);

  const later = await against([503, {}, { 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() }]);
  await expect(later.place()).rejects.toMatchObject(unknownUnder('k'));
  expect(later.seen).toHaveLength(1);
});

test('pauses double, with jitter', async () => {
  const pauses = [];
  const { place } = await against(...Array(5).fill([500, {}]), [201, APPLIED]);
  await place({ backoffMs: 2, onRetry: ({ pauseMs }) => pauses.push(pauseMs) });
  const shares = pauses.map((ms, index) => ms / 2 ** (index + 1));
  expect(new Set(shares.filter((share) => share >= 0.5 && share <= 1)).size).toBe(5);
});

test('a list goes on past an empty page, and asks again for what is not a page', async () => {
  const page = (items, nextCursor) => [200, { items, nextCursor }];
  const { client, seen } = await against(page([1], 'a+b'), [200, {}], page([], 'c'), page([2], null));
  const items = [];
  for await (const item of client.listOrders('acc_1', { side: 'buy', symbol: undefined })) items.push(item);
  expect(items).toEqual([1, 2]);
  expect([...new Set(seen.map(({ url }) => url.split('?')[1]))]).toEqual([
    'side=buy',
    'side=buy&cursor=a%2Bb',
    'side=buy&cursor=c',
  ]);
});

test('what would be misunderstood is never sent', async () => {
  const { client, place, seen, url } = await against([201, APPLIED]);
  const calls = [
    ...[undefined, '', 'é', ' k', 'k ', '"k"', 'k\n', 'k'.repeat(256)].map((key) => () => place({ key })),
    () => place({ deadlineMs: Number.NaN }),
    () => client.closePosition('acc_1', '7', { quantity: Number.NaN }, { key: 'k' }),
    () => client.placeOrder('acc_1', { ...BUY, sendBy: new Date('soon') }, { key: 'k' }),
    () => client.closePosition('acc_1', '..', {}, { key: 'k' }),
    () => client.findByKey({ key: undefined }),
    () => client.request('POST', '/v1/batches'),
    () => client.request('GET', 'v1/accounts'),
  ];
  for (const call of calls) await expect(call(), String(call)).rejects.toThrow(TypeError);
  expect(() => new OrderonceClient({ url, apiKey: 'top\nsecret' })).toThrow(/^The API key is missing/);
  expect(seen).toEqual([]);
});

describe('a derived key', () => {
  test('is stored format', async () => {
    expect(await deriveKey('momentum', 17, 'a:b é')).toBe('momentum:17:a%3Ab%20%C3%A9');
    expect(await deriveKey('a'.repeat(256))).toBe(
      `${'a'.repeat(190)}#02d7160d77e18c6447be80c2e355c7ed4388545271702c50253b0914c65ce5fe`,
    );
  });

  test('can be sent, and differs whenever its parts do', async () => {
    const part = fc.string({
      unit: fc.constantFrom('a', ':', '%3A', '"', ' ', 'é', 'x'.repeat(250)),
      minLength: 1,
      maxLength: 3,
    });
    const lists = await fc.sample(fc.array(part, { minLength: 1, maxLength: 3 }), { seed: 7, numRuns: 2_000 });
    const keys = await Promise.all(lists.map((parts) => deriveKey(...parts)));
    expect(new Set(keys.map(checkedKey)).size).toBe(new Set(lists.map((parts) => JSON.stringify(parts))).size);
  });

  test.each([undefined, '', Number.NaN, 2 ** 53, {}])('cannot have %o for a part', (part) =>
    expect(deriveKey('bot', part)).rejects.toThrow(TypeError),
  );
});

test('the client imports nothing from outside its folder', () => {
  const source = readdirSync('lib/client').map((name) => readFileSync(`lib/client/${name}`, 'utf8'));
  expect(source.join('').match(/from '(?!\.\/).*|\b(process|Buffer)\./g)).toBeNull();
});
