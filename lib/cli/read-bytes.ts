import { readFile } from 'node:fs/promises';
import { Remedy } from '../remedy.ts';

export const readBytes = (path: string): Promise<Buffer> =>
  readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Remedy(`Could not read ${path} (${code}).`);
  });
