import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import type { BuildOptions } from 'esbuild';
import { UserError } from '../user-error.ts';

export const HANDLERS = ['api', 'worker', 'dispatch', 'sweep', 'notify', 'watch', 'init', 'site', 'paper'] as const;
export type HandlerName = (typeof HANDLERS)[number];

/** Beside each function's `index.mjs`. Its default export holds the user's own adapters. */
export const VENUES_FILE = 'venues.mjs';

export const FUNCTION_BUNDLING: BuildOptions = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node26',
  mainFields: ['module', 'main'],
  minify: true,
  // What routes say for the OpenAPI document: see `openapi` in lambdas/api/route.ts.
  dropLabels: ['DOCS'],
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  logLevel: 'error',
};

export function addVenues(outdir: string, venues: Readonly<Record<string, string>>): void {
  const imports = Object.entries(venues).map(
    ([type, path]) => `import _${type} from ${JSON.stringify(resolve(path))};`,
  );
  if (imports.length === 0) return;
  const contents = `${imports.join('')}export default { ${Object.keys(venues).map((type) => `${type}: _${type}`)} };`;
  esbuild().buildSync({
    ...FUNCTION_BUNDLING,
    stdin: { contents, resolveDir: '.' },
    outfile: join(outdir, VENUES_FILE),
  });
}

function esbuild(): typeof import('esbuild') {
  try {
    return createRequire(import.meta.url)('esbuild');
  } catch {
    throw new UserError('Your own venue adapters are bundled with esbuild. Run "npm install --save-dev esbuild".');
  }
}
