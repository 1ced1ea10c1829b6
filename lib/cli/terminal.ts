import { createInterface } from 'node:readline';
import { withoutUnprintable } from '../../lambdas/platform/text.ts';

/** What a command has of its process. */
export interface Terminal {
  env: Record<string, string | undefined>;
  stdin: NodeJS.ReadableStream & { isTTY?: boolean };
  stdout: NodeJS.WritableStream;
  stderr: NodeJS.WritableStream;
}

export type Cell = string | number | null | undefined;

/** Names, comments and a venue's messages are other people's text, and must not steer the terminal. */
const plain = (text: string): string => withoutUnprintable(text.replace(/[\t\r\n]/g, ' '));

const write = (stream: NodeJS.WritableStream, lines: string[]): void =>
  void stream.write(lines.map((line) => `${plain(line)}\n`).join(''));

/** The result. */
export const print = ({ stdout }: Terminal, ...lines: string[]): void => write(stdout, lines);

/** Progress, questions and errors, which stay out of a script's way. */
export const note = ({ stderr }: Terminal, ...lines: string[]): void => write(stderr, lines);

/** One line, with everything but ASCII escaped, so that it is exact and safe to show. */
export function printJson(terminal: Terminal, value: unknown): void {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  print(terminal, JSON.stringify(value).replace(/[^ -~]/g, escaped));
}

/** A column with nothing in it is left out. */
export function table<Row>(rows: Row[], columns: Record<string, (row: Row) => Cell>): string[] {
  const padded = Object.entries(columns).flatMap(([heading, cellOf]) => {
    const cells = rows.map((row) => plain(String(cellOf(row) ?? '')));
    const width = cells.reduce((widest, cell) => Math.max(widest, cell.length), heading.length);
    return cells.some(Boolean) ? [[heading.toUpperCase(), ...cells].map((cell) => cell.padEnd(width))] : [];
  });
  const lineAt = (index: number): string => padded.map((column) => column[index]).join('  ');
  return padded[0]?.map((_, index) => lineAt(index).trimEnd()) ?? ['None.'];
}

/** Anything but yes is no, the end of input included. */
export async function confirm({ stdin, stderr }: Terminal, question: string): Promise<boolean> {
  stderr.write(`${plain(question)} [y/N] `);
  for await (const answer of createInterface({ input: stdin })) return /^y(es)?$/i.test(answer.trim());
  return false;
}

export const counted = (count: number, thing: string): string => `${count} ${thing}${count === 1 ? '' : 's'}`;
