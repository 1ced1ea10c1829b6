import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { type BuildOptions, buildSync } from 'esbuild';
import { HANDLERS } from '../lib/stack/bundling.ts';
import { ROOT, writeFunctionCode } from './bundle.ts';

/** Builds `dist`, which is all that the package ships. `dist/client` is a package by itself too. */

process.chdir(ROOT);
rmSync('dist', { recursive: true, force: true });

function declare(entry: string, rootDir: string, outDir: string): void {
  const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');
  const flags =
    '--ignoreConfig --declaration --emitDeclarationOnly --allowImportingTsExtensions --strict --skipLibCheck';
  const target = '--module nodenext --target esnext --types node';
  const args = [tsc, entry, '--rootDir', rootDir, '--outDir', outDir, ...`${flags} ${target}`.split(' ')];
  execFileSync(process.execPath, args, { stdio: 'inherit' });
}

const common: BuildOptions = { bundle: true, format: 'esm', target: 'node26', packages: 'external', logLevel: 'error' };

for (const name of HANDLERS) writeFunctionCode(name, `dist/functions/${name}`);

buildSync({
  ...common,
  entryPoints: { orderonce: 'bin/orderonce.ts', cdk: 'lib/stack/index.ts' },
  outdir: 'dist',
  platform: 'node',
  splitting: true,
  alias: { '#function-code': './build/prebuilt.ts' },
});
for (const name of ['keeper.js', 'lambda-thread.js', 'LocalDynamoDb.java'])
  copyFileSync(`lib/local/${name}`, `dist/${name}`);
declare('lib/stack/index.ts', '.', 'dist/types');

buildSync({ ...common, entryPoints: ['lib/client/index.ts'], outdir: 'dist/client', platform: 'neutral' });
declare('lib/client/index.ts', 'lib/client', 'dist/client');
for (const file of ['LICENSE', 'lib/client/README.md']) copyFileSync(file, `dist/client/${basename(file)}`);
const { version, license, engines } = JSON.parse(readFileSync('package.json', 'utf8'));
const manifest = {
  name: 'orderonce-client',
  version,
  description: 'The client for Orderonce. It retries a trade under one key until the outcome is known.',
  license,
  engines,
  type: 'module',
  sideEffects: false,
  exports: { types: './index.d.ts', default: './index.js' },
};
writeFileSync('dist/client/package.json', JSON.stringify(manifest, null, 2));
