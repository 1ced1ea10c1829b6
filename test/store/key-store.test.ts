import { beforeEach, describe, expect, test, vi } from 'vitest';
import { KeyStore } from '../../lambdas/idempotency/key-store.ts';
import { runOnce } from '../../lambdas/idempotency/run-once.ts';
import { STORES } from './stores.ts';

const REQUEST = { scope: ['test'], key: 'k', fields: { quantity: '1' } };
const EFFECT_KEY = { pk: 'effect', sk: 'effect' };
const effect = (by) => ({ pointer: by, writes: [{ action: 'put', key: EFFECT_KEY, item: { by } }] });

describe.for(Object.entries(STORES))('on %s', ([, newStoreContext]) => {
  let context;
  beforeEach(async () => {
    context = await newStoreContext();
    return () => vi.unstubAllEnvs();
  });

  async function reader(request = REQUEST) {
    const store = new KeyStore(context, request);
    await store.read();
    return store;
  }
  const stored = async () => (await new KeyStore(context, REQUEST).read()).record;

  test('of 30 that read a free key, one commits, and only its effect is stored', async () => {
    const stores = await Promise.all(Array.from({ length: 30 }, () => reader()));
    const won = await Promise.all(stores.map((store, index) => store.commit(effect(`racer ${index}`))));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(await context.table.get(EFFECT_KEY)).toEqual({ by: `racer ${won.indexOf(true)}` });
  });

  test('a key is not taken when its effect cannot be', async () => {
    await context.table.write({ action: 'put', key: EFFECT_KEY, item: {} });
    const writes = [{ ...effect('x').writes[0], if: 'absent' }];
    expect(await (await reader()).commit({ pointer: 'x', writes })).toBe(false);
    expect(await stored()).toBeUndefined();
  });

  test('a claim that was taken over can neither commit nor release', async () => {
    const slow = await reader();
    await slow.claim();
    const successor = await reader();
    await successor.claim();

    expect(await slow.commit(effect('slow'))).toBe(false);
    await slow.release();
    expect(await successor.commit(effect('successor'))).toBe(true);
    expect(await context.table.get(EFFECT_KEY)).toEqual({ by: 'successor' });
  });

  test('a claim that has committed since it was read can be neither taken over nor voided', async () => {
    const slow = await reader();
    await slow.claim();
    const [successor, voider] = [await reader(), await reader()];
    await slow.commit(effect('slow'));

    expect(await successor.claim()).toBe(false);
    expect((await context.table.write(voider.voidWrite(1))).written).toBe(false);
    expect(await stored()).toMatchObject({ state: 'completed', pointer: 'slow' });
  });

  test('a void replaces a live claim, whose commit then fails', async () => {
    const slow = await reader();
    await slow.claim();
    await context.table.write((await reader()).voidWrite(1));
    expect(await slow.commit(effect('slow'))).toBe(false);
    expect(await context.table.get(EFFECT_KEY)).toBeUndefined();
  });

  test('neither the function name nor POWERTOOLS_IDEMPOTENCY_DISABLED changes an answer', async () => {
    await (await reader()).commit(effect('first'));
    vi.stubEnv('AWS_LAMBDA_FUNCTION_NAME', 'renamed');
    vi.stubEnv('POWERTOOLS_IDEMPOTENCY_DISABLED', 'true');
    expect(await new KeyStore(context, REQUEST).read()).toMatchObject({ record: { pointer: 'first' }, matches: true });
    expect((await new KeyStore(context, { ...REQUEST, fields: { quantity: '2' } }).read()).matches).toBe(false);
  });

  test("a dead request's claim holds until its lease ends, by our clock and not the system's", async () => {
    await (await reader()).claim();
    const plan = async () => ({ kind: 'planned', value: 'done', ...effect('retry') });
    const run = () => runOnce(context, { waitUntilMs: 0 }, { request: REQUEST, plan });
    context.clock.ms = context.deadlineMs - 1;
    expect((await run()).code).toBe('idempotency_in_flight');
    context.clock.ms = context.deadlineMs;
    expect((await run()).kind).toBe('committed');
  });

  test('an expired record outlives a claim whose request died', async () => {
    await (await reader()).commit(effect('first'));
    await (await reader({ ...REQUEST, fields: { quantity: '2' } })).claim();
    context.clock.ms = context.deadlineMs;
    expect(await new KeyStore(context, REQUEST).read()).toMatchObject({ record: { pointer: 'first' }, matches: true });
  });
});
