import { realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { UserError } from '../user-error.ts';

/** Whatever fails, the file has either all of its old contents or all of the new. */
export async function replaceFile(path: string, contents: string | Iterable<string>): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const existing = await stat(target).catch(() => undefined);
  if (existing && !existing.isFile()) throw new UserError(`Could not write ${path}, which is not a regular file.`);

  const partial = `${target}.${process.pid}.partial`;
  try {
    await writeFile(partial, contents, { mode: existing?.mode, flush: true });
    await rename(partial, target);
  } catch (cause) {
    await rm(partial, { force: true }).catch(() => {});
    throw new UserError(`Could not write ${path} (${(cause as NodeJS.ErrnoException).code}).`, { cause });
  }
}
