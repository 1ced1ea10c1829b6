import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** Outermost first. A folder may import only from those below it, types included. */
const LAMBDAS = [
  'handlers',
  'paper',
  'api',
  'workers',
  'orders',
  'accounts',
  'venues',
  'idempotency',
  'domain',
  'platform',
];
const LAYERS = ['lib/cli', 'lib/recovery', 'lib/local', 'lib/stack', ...LAMBDAS.map((name) => `lambdas/${name}`)];

const layerOf = (path) => LAYERS.indexOf(path.split('/').slice(0, 2).join('/'));

const files = ['lambdas', 'lib'].flatMap((root) =>
  readdirSync(root, { recursive: true }).flatMap((name) => (name.endsWith('.ts') ? [`${root}/${name}`] : [])),
);
// Read from the text, as a bundler drops the imports of types.
const imports = files.flatMap((from) =>
  [
    ...readFileSync(from, 'utf8').matchAll(/(?:^import |\bimport\(|^(?:import|export|\})\s[^'\n]*from )'([^']+)'/gm),
  ].map(([, to]) => ({ from, to: to.startsWith('.') ? join(dirname(from), to) : to })),
);
const offenders = (isWrong) => imports.filter(isWrong).map(({ from, to }) => `${from} imports ${to}`);

test('imports point down, type imports too', () => {
  expect(readdirSync('lambdas').sort()).toEqual(LAMBDAS.toSorted());
  expect(imports).toContainEqual({ from: 'lambdas/domain/context.ts', to: 'lambdas/platform/table.ts' });
  expect(offenders(({ from, to }) => layerOf(to) >= 0 && layerOf(to) < layerOf(from))).toEqual([]);
});

test('nothing that runs in Lambda imports from outside it, and the client imports nothing at all', () => {
  expect(
    offenders(({ from, to }) => from.startsWith('lambdas/') && /^(lib|build|verify|bench|test)\//.test(to)),
  ).toEqual([]);
  expect(offenders(({ from, to }) => from.startsWith('lib/client/') && !to.startsWith('lib/client/'))).toEqual([]);
});

test("the SDKs stay in the platform's clients and the venues' adapters", () => {
  const isSdk = (path) => /^@(aws-sdk|smithy|alpacahq)\//.test(path);
  expect(offenders(({ from, to }) => isSdk(to) && /^lambdas\/(?!platform\/aws|venues)/.test(from))).toEqual([]);
});
