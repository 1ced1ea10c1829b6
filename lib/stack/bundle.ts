import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

export type HandlerName = 'api' | 'worker' | 'dispatch' | 'sweep' | 'init' | 'paper';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Builds `index.mjs` with the SDK inside, so that what runs is what the lock file says, not what Lambda has. */
export function bundle(entry: string, outdir: string): void {
  buildSync({
    absWorkingDir: ROOT,
    entryPoints: { index: entry },
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    platform: 'node',
    format: 'esm',
    // Lambda runs Node 24; the same bundle runs locally on Node 20.
    target: 'node20',
    mainFields: ['module', 'main'],
    minify: true,
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
    logLevel: 'error',
  });
}

export const entryOf = (name: HandlerName): string => `lambdas/handlers/${name}.ts`;
