import { readFileSync } from 'node:fs';
import { createConfig, lintFromString } from '@redocly/openapi-core';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { entryOf } from '../../build/bundle.ts';
import { clientTypes } from '../../build/client-types.ts';
import { openApiDocument } from '../../build/openapi/document.ts';
import { ROUTES } from '../../lambdas/api/routes/index.ts';
import { keyFault } from '../../lambdas/idempotency/keyed-request.ts';
import { CONTROLS } from '../../lambdas/paper/controls.ts';
import { PAPER_ROUTES } from '../../lambdas/paper/paper-api.ts';
import { FUNCTION_BUNDLING } from '../../lib/stack/bundling.ts';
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
  expect([...ROUTES, ...CONTROLS].map(({ key }) => key).sort()).toEqual(served);
});

test("none of it is in the API function's bundle", () => {
  const { metafile, outputFiles } = buildSync({
    ...FUNCTION_BUNDLING,
    entryPoints: [entryOf('api')],
    packages: 'external',
    write: false,
    metafile: true,
  });
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContain('lambdas/orders/views/order.ts');
  expect(inputs.filter((file) => /^build\/|\/(responses|schemas)\.ts$/.test(file))).toEqual([]);
  const packages = Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  expect(new Set(packages.filter((name) => name.startsWith('zod')))).toEqual(new Set(['zod/mini']));
  const summaries = ROUTES.filter(({ key }) => key.includes(' /v1/')).map(({ docs }) => JSON.stringify(docs.summary));
  expect(summaries.filter((summary) => outputFiles[0].text.includes(summary))).toEqual([]);
});

test("the client's types are those that `npm run generate` makes of it", async () => {
  expect(readFileSync('lib/client/generated.ts', 'utf8')).toBe(await clientTypes());
});

test('a placement always has its order', () => {
  const { Placement, RejectedPlacement, PlacementBatch } = document.components.schemas;
  for (const { required } of [Placement, RejectedPlacement]) expect(required).toContain('order');
  expect(PlacementBatch.properties.legs.items.$ref).toBe('#/components/schemas/Placement');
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
