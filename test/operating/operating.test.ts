import { describe, expect, test } from 'vitest';
import { http } from '../support/helpers.ts';
import { useWorld } from '../support/world.ts';
import { metrics } from './metrics.ts';
import { resolving } from './resolving.ts';
import { tracing } from './tracing.ts';
import { webhooks } from './webhooks.ts';

const world = useWorld({ functionTimeoutSeconds: '10' }, { watcher: true });

describe.concurrent('operating', () => {
  for (const part of [tracing, resolving, webhooks, metrics]) part(world);

  test('the OpenAPI document and the console are served with no key', async () => {
    expect((await http('GET', `${world.url}/openapi.json`)).body.paths).toHaveProperty(['/v1/trace']);
    const page = await fetch(`${world.url}/dashboard`);
    expect(page.headers.get('content-security-policy')).toContain("default-src 'none'");
    expect(await page.text()).toMatch(/^<!doctype html>/i);
  });
});

test('every log line about an order has its key, operation, order and ref, and no other account', () => {
  const lines = world
    .log()
    .match(/^\{"level.*op_.*/gm)
    .map((line) => JSON.parse(line));
  const messages = ['request', 'route', 'outcome unknown', 'lookup failed', 'reconciled', 'reconciliation break'];
  expect(lines.map(({ message }) => message)).toEqual(expect.arrayContaining(messages));
  for (const line of lines.filter(({ status }) => status)) {
    const id = line.operationId.slice(3);
    expect(line).toMatchObject({
      idempotencyKey: expect.any(String),
      orderId: `ord_${id}`,
      ref: `oo_${id.slice(22)}_${id.slice(12, 22)}`,
    });
    expect(new Set(JSON.stringify(line).match(/acc_\w+/g))).toEqual(new Set([`acc_${id.slice(0, 12)}`]));
  }
});
