import { createConfig, lintFromString } from '@redocly/openapi-core';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { entryOf } from '../../build/bundle.ts';
import { openApiDocument } from '../../lambdas/api/openapi/document.ts';
import { SECTIONS } from '../../lambdas/api/openapi/routes/index.ts';
import { ROUTES } from '../../lambdas/api/routes/index.ts';
import { keyFault } from '../../lambdas/idempotency/keyed-request.ts';
import { PAPER_ROUTES } from '../../lambdas/paper/paper-api.ts';
import { judgeBy } from '../support/openapi.ts';

const document = openApiDocument();
const judge = judgeBy(document);

test("it passes Redocly's recommended rules, with no warning", async () => {
  const config = await createConfig({ extends: ['recommended'] });
  const problems = await lintFromString({ source: JSON.stringify(document), absoluteRef: '/openapi.json', config });
  expect(problems.map(({ ruleId, message, location }) => `${ruleId} ${location[0].pointer}: ${message}`)).toEqual([]);
});

test('it describes every route once, and no route that is not there', () => {
  const controls = [...PAPER_ROUTES.keys()].filter((key) => key.includes('/control/'));
  const served = [...ROUTES.map(({ key }) => key), ...controls].sort();
  const documented = Object.entries(document.paths).flatMap(([path, operations]) =>
    Object.keys(operations).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(documented.sort()).toEqual(served);
  expect(SECTIONS.flatMap(({ routes }) => Object.keys(routes)).sort()).toEqual(served);
});

test("none of it is in the API function's bundle", () => {
  const { metafile } = buildSync({
    entryPoints: [entryOf('api')],
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
    metafile: true,
  });
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContain('lambdas/orders/views/order.ts');
  expect(inputs.filter((file) => file.startsWith('lambdas/api/openapi/'))).toEqual([]);
});

test('the longest key that it allows is the longest that the API takes', () => {
  const longest = 'k'.repeat(document.components.parameters.OptionalKey.schema.maxLength);
  expect([keyFault(longest), keyFault(`${longest}k`)]).toEqual([undefined, expect.any(String)]);
});

test.for([
  ['a missing field', { side: undefined }, /required property 'side'/],
  ['an unknown field', { limit_price: '1' }, /limit_price/],
  ['a value outside an enum', { side: 'hold' }, /side must be equal to one of/],
  ['a size of nothing', { quantity: 0 }, /quantity must be > 0/],
  ['a time with no zone', { sendBy: '2027-01-04T14:30:00' }, /sendBy must match format/],
])('an order with %s does not fit it', ([, change, fault]) => {
  const order = { symbol: 'EURUSD', side: 'buy', quantity: '1', ...change };
  expect(judge.requestFaults('POST', '/v1/accounts/a/orders', order)).toEqual([expect.stringMatching(fault)]);
});

const ORGANISATION = { id: 'org', name: 'desk', state: 'DEPLOYED' };

test.for([
  ['a member', { body: { ...ORGANISATION, extra: 1 } }, /additional properties/],
  ['a status', { status: 201 }, /status is not described/],
  ['a header', { headers: { 'content-type': 'application/json', location: '/' } }, /Location is not described/],
  ['a media type', { headers: { 'content-type': 'text/plain' } }, /no text\/plain body/],
])('an answer with %s that it does not describe is caught', ([, change, fault]) => {
  const answer = { status: 200, headers: { 'content-type': 'application/json' }, body: ORGANISATION };
  expect(judge.answerFaults('GET', '/v1/organisation', answer)).toEqual([]);
  expect(judge.answerFaults('GET', '/v1/organisation', { ...answer, ...change })).toEqual([
    expect.stringMatching(fault),
  ]);
});
