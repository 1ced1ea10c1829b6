import { readdirSync } from 'node:fs';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';

/** Innermost first. A folder may import only from earlier rows. Types may come from anywhere, as they run nothing. */
const LAYERS = [
  ['lambdas/core'],
  ['lambdas/model', 'lambdas/store', 'lambdas/site'],
  ['lambdas/venues', 'lambdas/audit'],
  ['lambdas/idempotency'],
  ['lambdas/accounts', 'lambdas/operations'],
  ['lambdas/credentials', 'lambdas/hooks'],
  ['lambdas/routing'],
  ['lambdas/guards', 'lambdas/views'],
  ['lambdas/trading', 'lambdas/provisioning', 'lambdas/webhooks'],
  ['lambdas/inquiry', 'lambdas/background'],
  ['lambdas/http'],
  ['lambdas/paper'],
  ['lambdas/openapi', 'lambdas/handlers'],
  ['lib/stack'],
  ['lib/local'],
  ['lib/recovery'],
  ['lib/cli'],
];

const folderOf = (path) => path.split('/').slice(0, 2).join('/');
const layerOf = (path) => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));

const entryPoints = ['lambdas', 'lib'].flatMap((root) =>
  readdirSync(root, { recursive: true }).flatMap((name) => (name.endsWith('.ts') ? [`${root}/${name}`] : [])),
);
const { inputs } = buildSync({
  entryPoints,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  outdir: 'unused',
  write: false,
  metafile: true,
}).metafile;
const imports = Object.entries(inputs).flatMap(([from, file]) => file.imports.map(({ path: to }) => ({ from, to })));
const offenders = (isWrong) => imports.filter(isWrong).map(({ from, to }) => `${from} imports ${to}`);

test('imports point inward', () => {
  expect(readdirSync('lambdas').filter((name) => layerOf(`lambdas/${name}`) < 0)).toEqual([]);
  expect(
    offenders(({ from, to }) => layerOf(from) >= 0 && folderOf(from) !== folderOf(to) && layerOf(to) >= layerOf(from)),
  ).toEqual([]);
});

test('nothing that runs in Lambda imports from outside it, and the client imports nothing at all', () => {
  expect(
    offenders(({ from, to }) => from.startsWith('lambdas/') && /^(lib|build|verify|bench|test)\//.test(to)),
  ).toEqual([]);
  expect(offenders(({ from, to }) => from.startsWith('lib/client/') && !to.startsWith('lib/client/'))).toEqual([]);
});

test("the SDKs stay in the store and the venues' adapters", () => {
  const isSdk = (path) => /^@(aws-sdk|smithy|alpacahq)\//.test(path);
  expect(offenders(({ from, to }) => isSdk(to) && /^lambdas\/(?!store|venues)/.test(from))).toEqual([]);
});
