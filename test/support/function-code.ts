import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';

/** What `#function-code` is in a test: the bundles that the run built once, as each of its stacks would build the same. */
export function writeFunctionCode(name, outdir) {
  rmSync(outdir, { recursive: true, force: true });
  cpSync(join(inject('scratch'), 'functions', name), outdir, { recursive: true });
}
