import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

export type HandlerName = 'api' | 'worker' | 'dispatch' | 'sweep' | 'init' | 'paper';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Builds `index.mjs` with the SDK inside, so that what runs is what the lock file says, not what Lambda has. */
export function bundle(entry: string, outdir: string, venues: Readonly<Record<string, string>> = {}): void {
  // Chunks are named by their content, so old ones would pile up in the asset.
  rmSync(outdir, { recursive: true, force: true });
  buildSync({
    absWorkingDir: ROOT,
    entryPoints: { index: entry },
    outdir: resolve(outdir),
    outExtension: { '.js': '.mjs' },
    bundle: true,
    // What is imported dynamically, such as Alpaca's SDK, is not even read until it is needed.
    splitting: true,
    alias: { '#custom-venues': venuesModule(outdir, venues) },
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

function venuesModule(outdir: string, venues: Readonly<Record<string, string>>): string {
  const file = resolve(`${outdir}.venues.mjs`);
  const imports = Object.entries(venues).map(
    ([type, path]) => `import _${type} from ${JSON.stringify(resolve(path))};\n`,
  );
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(
    file,
    `${imports.join('')}export default { ${Object.keys(venues).map((type) => `${type}: _${type}`)} };\n`,
  );
  return file;
}

export const entryOf = (name: HandlerName): string => `lambdas/handlers/${name}.ts`;
