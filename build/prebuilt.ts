import { cpSync, rmSync } from 'node:fs';
import type { HandlerName } from '../lib/stack/bundling.ts';

/** What `#function-code` is in the package, so that its users need no bundler. */
export function writeFunctionCode(name: HandlerName, outdir: string): void {
  rmSync(outdir, { recursive: true, force: true });
  cpSync(new URL(`functions/${name}`, import.meta.url), outdir, { recursive: true });
}
