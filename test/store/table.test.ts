import * as fc from 'fast-check';
import { beforeEach, describe, expect, test } from 'vitest';
import { collect } from '../../lambdas/platform/table.ts';
import { STORES } from './stores.ts';

const key = (sk, pk = 'p') => ({ pk, sk });

describe.for(Object.entries(STORES))('%s', ([, newContext]) => {
  let table;
  beforeEach(async () => {
    ({ table } = await newContext());
  });

  test('writes all or nothing, and shows what the first failed condition met', async () => {
    await table.write({ action: 'put', key: key('b'), item: { version: 1 } });
    const result = await table.write(
      { action: 'put', key: key('a'), item: {}, if: 'absent' },
      { action: 'delete', key: key('b'), if: { version: 2 } },
      { action: 'check', key: key('c'), if: { version: 1 } },
    );
    expect(result).toEqual({ written: false, index: 1, current: { version: 1 } });
    expect([await table.get(key('a')), await table.get(key('b'))]).toEqual([undefined, { version: 1 }]);
  });

  test('reads a range in either direction, across pages, with both bounds', async () => {
    for (const sk of ['d', 'a', 'c', 'e', 'b']) await table.write({ action: 'put', key: key(sk), item: { name: sk } });
    const names = async (range) =>
      (await collect(table.query({ pk: 'p', from: 'b', to: 'd', pageSize: 2, ...range })))
        .map(({ name }) => name)
        .join('');
    expect([await names({}), await names({ descending: true }), await names({ from: 'e', to: 'a' })]).toEqual([
      'bcd',
      'dcb',
      '',
    ]);
  });

  test('indexes only what is marked open', async () => {
    for (const [sk, pk, openShard] of ['ap1', 'bp1', 'cq1', 'dp2'])
      await table.write({ action: 'put', key: key(sk, pk), item: { openShard } });
    await table.write({ action: 'update', key: key('b'), remove: ['openShard'] });
    expect(await collect(table.openKeys('1', 'p'))).toEqual([key('a')]);
    expect(await collect(table.openKeys('1'))).toHaveLength(2);
  });
});

test.for(Object.keys(STORES))('%s: a total grows exactly, and only while it is not above its bound', async (store) => {
  const { table } = await STORES[store]();
  const large = 10n ** 27n;
  const add = async (amount, ifAtMost) =>
    (await table.write({ action: 'add', key: key('t'), amount, ifAtMost })).written;
  const results = [await add(large, 0n), await add(1n, large), await add(1n, large), await add(2n, undefined)];
  expect([results, await table.get(key('t'))]).toEqual([[true, true, false, true], { total: large + 3n }]);
});

test('the three stores answer any series of writes alike', async () => {
  const tables = await Promise.all(Object.values(STORES).map(async (newContext) => (await newContext()).table));
  const value = fc.record(
    { a: fc.nat(2), b: fc.constantFrom('x', 'y') },
    { requiredKeys: ['a'], noNullPrototype: true },
  );
  const condition = fc.oneof(fc.constant('absent'), value);
  const action = fc.oneof(
    fc.record({ action: fc.constant('put'), item: value, if: fc.option(condition, { nil: undefined }) }),
    fc.record({ action: fc.constant('update'), set: value, if: fc.option(condition, { nil: undefined }) }),
    fc.record({ action: fc.constant('update'), remove: fc.constant(['b']), if: value }),
    fc.record({ action: fc.constantFrom('delete', 'check'), if: condition }),
  );
  const transaction = fc.uniqueArray(fc.tuple(fc.constantFrom('a', 'b', 'c'), action), {
    selector: ([sk]) => sk,
    minLength: 1,
  });
  for (const steps of await fc.sample(transaction, { seed: 1, numRuns: 300 })) {
    const writes = steps.map(([sk, write]) => ({ ...write, key: key(sk) }));
    const [real, ...simulated] = await Promise.all(
      tables.map(async (table) => [
        await table.write(...writes),
        await collect(table.query({ pk: 'p', from: 'a', to: 'c' })),
      ]),
    );
    expect(simulated).toEqual([real, real]);
  }
});
