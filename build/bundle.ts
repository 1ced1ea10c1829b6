import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { FUNCTION_BUNDLING, type HandlerName, VENUES_FILE } from '../lib/stack/bundling.ts';
import { openApiDocument } from './openapi/document.ts';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

export const entryOf = (name: HandlerName): string => `lambdas/handlers/${name}.ts`;

/** Builds `index.mjs` with the SDK inside, so that what runs is what the lock file says, not what Lambda has. */
export function bundle(entry: string, outdir: string): void {
  // Chunks are named by their content, so old ones would pile up in the asset.
  rmSync(outdir, { recursive: true, force: true });
  buildSync({
    ...FUNCTION_BUNDLING,
    absWorkingDir: ROOT,
    entryPoints: { index: entry },
    outdir: resolve(outdir),
    outExtension: { '.js': '.mjs' },
    // What is imported dynamically, such as Alpaca's SDK, is not even read until it is needed.
    splitting: true,
    alias: {
      '#custom-venues': `./${VENUES_FILE}`,
      '@aws-sdk/credential-provider-node': './lambdas/platform/aws/role-credentials.ts',
    },
    external: [`./${VENUES_FILE}`],
  });
  writeFileSync(join(outdir, VENUES_FILE), 'export default {};\n');
}

/** What `#function-code` is in a checkout. The package has the results, and `prebuilt.ts` in place of this. */
export function writeFunctionCode(name: HandlerName, outdir: string): void {
  bundle(entryOf(name), outdir);
  if (name !== 'site') return;
  writeFileSync(join(outdir, 'openapi.json'), JSON.stringify(openApiDocument()));
  copyFileSync(join(ROOT, 'console/index.html'), join(outdir, 'console.html'));
  buildSync({
    absWorkingDir: ROOT,
    entryPoints: ['console/main.tsx', 'console/style.css'].map((entry) => ({ in: entry, out: 'console' })),
    outdir: resolve(outdir),
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    logLevel: 'error',
  });
}
