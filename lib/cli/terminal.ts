import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { withoutUnprintable } from '../../lambdas/platform/text.ts';
import { UserError } from '../user-error.ts';

/** The parts of `process` that a command uses. */
export interface Terminal {
  env: Record<string, string | undefined>;
  stdin: NodeJS.ReadableStream & { isTTY?: boolean };
  stdout: NodeJS.WritableStream;
  stderr: NodeJS.WritableStream;
  exitCode?: number | string | null;
}

export type TableRow = Record<string, string | number | null | undefined>;

/** Names, comments and a venue's messages are untrusted text, so escape sequences are removed. */
const plain = (text: string): string => withoutUnprintable(text.replace(/[\t\r\n]/g, ' '));

const write = (stream: NodeJS.WritableStream, lines: string[]): void =>
  void stream.write(lines.map((line) => `${plain(line)}\n`).join(''));

/** Prints a command's result. */
export const print = ({ stdout }: Terminal, ...lines: string[]): void => write(stdout, lines);

/** Prints progress and errors, on standard error so that a script can parse the result. */
export const note = ({ stderr }: Terminal, ...lines: string[]): void => write(stderr, lines);

/** One line, with everything but ASCII escaped, so that it is exact and safe to show. */
export function printJson(terminal: Terminal, value: unknown): void {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  print(terminal, JSON.stringify(value).replace(/[^ -~]/g, escaped));
}

/** Resolves once everything printed so far has left this process, and fails if it could not. */
export const flush = ({ stdout }: Terminal): Promise<void> =>
  new Promise((resolve, reject) => {
    stdout.write('', (cause?: NodeJS.ErrnoException | null) =>
      cause ? reject(new UserError(`Could not write to standard output (${cause.code}).`, { cause })) : resolve(),
    );
  });

/** Each property is a column, and a column with nothing in it is left out. */
export function table(rows: TableRow[]): string[] {
  const padded = Object.keys(rows[0] ?? {}).flatMap((heading) => {
    const cells = rows.map((row) => plain(String(row[heading] ?? '')));
    const width = cells.reduce((widest, cell) => Math.max(widest, cell.length), heading.length);
    return cells.some(Boolean) ? [[heading.toUpperCase(), ...cells].map((cell) => cell.padEnd(width))] : [];
  });
  const lineAt = (index: number): string => padded.map((column) => column[index]).join('  ');
  return padded[0]?.map((_, index) => lineAt(index).trimEnd()) ?? ['None.'];
}

/** Any answer but yes counts as no, and so does the end of input. */
export async function confirm({ stdin, stderr }: Terminal, question: string): Promise<boolean> {
  stderr.write(`${plain(question)} [y/N] `);
  for await (const answer of createInterface({ input: stdin })) return /^y(es)?$/i.test(answer.trim());
  return false;
}

export const readBytes = (path: string): Promise<Buffer> =>
  readFile(path).catch((cause: NodeJS.ErrnoException) => {
    throw new UserError(`Could not read ${path} (${cause.code}).`, { cause });
  });
