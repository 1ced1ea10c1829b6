import { CsvError, parse } from 'csv-parse/sync';
import { BasketRefused, Misuse } from '../exit.ts';
import { fieldOf } from './columns.ts';

/** A file's cells, without the spaces around them. Empty rows are kept, so that rows have the spreadsheet's numbers. */
export interface Grid {
  rows: string[][];
  headerIndex: number;
}

const SEPARATORS = [',', ';', '\t', '|'];
/** Excel obeys this first line, and does not count it as a row. */
const SEPARATOR_LINE = /^"?sep=(.)"?[^\S\r\n]*(?:\r\n?|\n)/i;

export function decode(bytes: Uint8Array, encoding: string): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    if (error instanceof RangeError)
      throw new Misuse(`--encoding takes a name such as windows-1252, not "${encoding}"`);
    throw new BasketRefused(
      `The file is not ${encoding} text. Save it as "CSV UTF-8", or give --encoding, such as windows-1252 or utf-16.`,
    );
  }
}

/** The separator is the one under which there is a header. */
export function readGrid(text: string): Grid {
  const [line = '', declared] = SEPARATOR_LINE.exec(text) ?? [];
  const readings = (declared ? [declared] : SEPARATORS).map((separator) => split(text.slice(line.length), separator));
  for (const { rows, broken } of readings) {
    const headerIndex = rows.findIndex(isHeader);
    if (headerIndex < 0) continue;
    if (broken) throw misquoted(rows.length + 1);
    return { rows, headerIndex };
  }
  if (readings.every(({ broken }) => broken)) throw misquoted(Math.max(...readings.map(({ rows }) => rows.length)) + 1);
  throw new BasketRefused(
    'The file has no header: a row with "symbol" and "side", between commas, semicolons or tabs.',
  );
}

const misquoted = (row: number): BasketRefused =>
  new BasketRefused(
    `Row ${row} has a stray or unclosed quote. Put the whole cell in quotes, and double any inside it.`,
  );

function isHeader(cells: string[]): boolean {
  const fields = cells.map(fieldOf);
  return fields.includes('symbol') && fields.includes('side');
}

/** Quotes are strict, because a stray one can swallow the rows after it. */
function split(text: string, delimiter: string): { rows: string[][]; broken: boolean } {
  const rows: string[][] = [];
  try {
    parse(text, {
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      trim: delimiter !== '\t',
      on_record: (cells: string[]) => void rows.push(cells.map((cell) => cell.trim())),
    });
    return { rows, broken: false };
  } catch (error) {
    if (error instanceof CsvError) return { rows, broken: true };
    throw error;
  }
}
