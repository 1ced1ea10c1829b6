import { describe, expect, test } from 'vitest';
import { collect } from '../../lambdas/platform/table.ts';
import { OrderonceClient } from '../../lib/client/index.ts';
import { hangUp, scripted } from './network.ts';

const page = (ids, nextCursor, hasMore = false) => [
  200,
  { items: ids.map((id) => ({ id })), cursors: ids.map((id) => `after-${id}`), nextCursor, hasMore },
];

async function against(...steps) {
  const { url, seen } = await scripted(...steps);
  const client = new OrderonceClient({ url, apiKey: 'secret', backoffMs: 1, deadlineMs: 5_000 });
  return { client, seen, cursors: () => seen.map((one) => new URL(url + one.url).searchParams.get('cursor')) };
}

describe('the event iterator', () => {
  test('reads past an empty page that has more, and reports the cursor at the end', async () => {
    const { client, seen, cursors } = await against(
      page(['a', 'b'], 'p1', true),
      page([], 'p2', true),
      page(['c'], 'end'),
    );
    const stored = [];
    for await (const { event, cursor } of client.events({ cursor: 'p0', onCaughtUp: (end) => stored.push(end) }))
      stored.push(`${event.id} ${cursor}`);
    expect(stored).toEqual(['a after-a', 'b after-b', 'c after-c', 'end']);
    expect([cursors(), seen[0].headers.prefer]).toEqual([['p0', 'p1', 'p2'], undefined]);
  });

  test('follows from the same cursor through every kind of outage, past any deadline', async () => {
    const outages = [hangUp, [503, {}], [429, { code: 'rate_limited' }, { 'retry-after': '0' }], [200, { items: [] }]];
    const { client, seen, cursors } = await against(page(['a'], 'p1'), ...outages, page(['b'], 'p2'));
    const items = await collect(client.events({ follow: true, deadlineMs: 0, attemptTimeoutMs: 0 }), 2);
    expect(items.map(({ event }) => event.id)).toEqual(['a', 'b']);
    expect(cursors()).toEqual([null, ...Array(5).fill('p1')]);
    expect(seen[0].headers.prefer).toBe('wait=20');
  });

  test('ends quietly when following is aborted, even while a page is held', async () => {
    const stop = new AbortController();
    const { client } = await against(page(['a'], 'p1'), () => stop.abort());
    expect(await collect(client.events({ follow: true, signal: stop.signal }))).toHaveLength(1);
  });

  test('throws when a read to the end is aborted, and gives no further event', async () => {
    const stop = new AbortController();
    const { client } = await against(page(['a', 'b'], 'end'));
    const events = client.events({ signal: stop.signal });
    await events.next();
    stop.abort('enough');
    await expect(events.next()).rejects.toBe('enough');
  });

  test('throws for an expired cursor, even when following, and does not start again by itself', async () => {
    const { client, seen } = await against(hangUp, [410, { code: 'cursor_expired', detail: 'Too old.' }]);
    await expect(client.events({ cursor: 'old', follow: true }).next()).rejects.toMatchObject({
      name: 'RefusedError',
      status: 410,
      code: 'cursor_expired',
    });
    expect(seen).toHaveLength(2);
  });

  test('does not take an empty cursor for no cursor', async () => {
    const { client, seen } = await against(hangUp);
    await expect(client.events({ cursor: '' }).next()).rejects.toThrow(TypeError);
    expect(seen).toEqual([]);
  });
});

describe("a read that the venue's rate limit has no room for", () => {
  const limited = (seconds) => [429, { code: 'rate_limited', detail: 'No room.' }, { 'retry-after': seconds }];

  test('is repeated after Retry-After', async () => {
    const balance = { currency: 'USD', balance: '1', checkedAt: 'noon' };
    const { client } = await against(limited('1'), [200, balance]);
    const pauses = [];
    expect(await client.getBalance('a', { onRetry: ({ pauseMs }) => pauses.push(pauseMs) })).toEqual(balance);
    expect(pauses[0]).toBeGreaterThanOrEqual(1_000);
  });

  test('fails at once, with the code, if Retry-After is past its deadline', async () => {
    const { client, seen } = await against(limited('600'));
    await expect(client.getPositions('a')).rejects.toMatchObject({ name: 'UnavailableError', code: 'rate_limited' });
    expect(seen).toHaveLength(1);
  });
});

test('positions on several pages are as old as the oldest reading', async () => {
  const { client } = await against(
    [200, { items: [{ id: '1' }], nextCursor: 'next', checkedAt: '2027-01-04T12:00:09.000Z' }],
    [200, { items: [{ id: '2' }], nextCursor: null, checkedAt: '2027-01-04T12:00:01.000Z' }],
  );
  expect(await client.getPositions('a')).toEqual({
    items: [{ id: '1' }, { id: '2' }],
    checkedAt: '2027-01-04T12:00:01.000Z',
  });
});
