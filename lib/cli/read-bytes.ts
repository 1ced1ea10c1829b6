import { readFile } from 'node:fs/promises';
import { UserError } from '../user-error.ts';

export const readBytes = (path: string): Promise<Buffer> =>
  readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    throw new UserError(`Could not read ${path} (${code}).`);
  });
