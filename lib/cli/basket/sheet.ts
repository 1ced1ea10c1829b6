import { CsvError, parse } from 'csv-parse/sync';
import { BasketRefused, UsageError } from '../exit.ts';
import { columnName, FIELDS, type Field, fieldOf, normalised } from './columns.ts';

export interface Cell {
  /** As in C7. */
  name: string;
  text: string;
}

/** A row's unparsed cells, by field. Each of the file's columns is present, even if its cell is empty. */
export interface SheetRow {
  number: number;
  cells: Partial<Record<Field, Cell>>;
}

export const refuseBasket = (errors: string[]): BasketRefused =>
  new BasketRefused('Nothing was sent. Fix the file, and run this again.', errors);

/** No cell is dropped silently: each belongs to a known or an ignored column, or is reported as an error. */
export function readSheet(bytes: Uint8Array, encoding: string, ignoredColumns: string[] = []): SheetRow[] {
  const { rows, headerIndex } = readGrid(decode(bytes, encoding));
  const numbered = rows.map((texts, index) => ({ number: index + 1, texts }));
  const body = numbered.slice(headerIndex + 1).filter(({ texts }) => texts.some(Boolean));
  const headings = rows[headerIndex] ?? [];
  const isIgnored = (heading: string): boolean =>
    ignoredColumns.some((name) => normalised(name) === normalised(heading));
  const fields = headings.map((heading) => (isIgnored(heading) ? undefined : fieldOf(heading)));
  const errors: string[] = [];

  for (const { number, texts } of numbered.slice(0, headerIndex)) {
    // Sorting a sheet can carry its header down among the orders, and the orders above it must not pass for a title.
    if (texts.some((text) => /^(buy|sell)$/i.test(text))) errors.push(`Row ${number} is an order, above the header.`);
  }
  for (const [index, heading] of headings.entries()) {
    const [field, at] = [fields[index], `${columnName(index)}${headerIndex + 1}`];
    if (field && fields.indexOf(field) < index) errors.push(`${at}: "${heading}" is a second column for ${field}.`);
    if (field || (heading && isIgnored(heading))) continue;
    // Skipping a mistyped "limit price" column would make every order a market order.
    if (heading)
      errors.push(
        `${at}: "${heading}" is not known. Rename it to one of ${FIELDS.join(', ')}; or give --ignore-column.`,
      );
    else if (body.some(({ texts }) => texts[index])) errors.push(`${at}: this column has values and no heading.`);
  }
  for (const { number, texts } of body) {
    // An unquoted "1,5" adds a cell, and a truncated file loses cells. Either would move or drop a price.
    if (texts.length !== headings.length)
      errors.push(`Row ${number} has ${texts.length} cells, and the header has ${headings.length}.`);
  }
  if (errors.length > 0) throw refuseBasket(errors);

  return body.map(({ number, texts }) => ({
    number,
    cells: Object.fromEntries(
      fields.flatMap((field, index) =>
        field ? [[field, { name: columnName(index) + number, text: texts[index] }]] : [],
      ),
    ),
  }));
}

/** A file's cells, without the spaces around them. Empty rows are kept, so that rows have the spreadsheet's numbers. */
interface Grid {
  rows: string[][];
  headerIndex: number;
}

const SEPARATORS = [',', ';', '\t', '|'];
/** Excel obeys this first line, and does not count it as a row. */
const SEPARATOR_LINE = /^"?sep=(.)"?[^\S\r\n]*(?:\r\n?|\n)/i;

function decode(bytes: Uint8Array, encoding: string): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    if (error instanceof RangeError)
      throw new UsageError(`--encoding takes a name such as windows-1252, not "${encoding}"`);
    throw new BasketRefused(
      `The file is not ${encoding} text. Save it as "CSV UTF-8", or give --encoding, such as windows-1252 or utf-16.`,
    );
  }
}

/** Tries each separator, and takes the first that yields a header row. */
function readGrid(text: string): Grid {
  const [line = '', declared] = SEPARATOR_LINE.exec(text) ?? [];
  const attempts = (declared ? [declared] : SEPARATORS).map((separator) => split(text.slice(line.length), separator));
  for (const { rows, broken } of attempts) {
    const headerIndex = rows.findIndex(isHeader);
    if (headerIndex < 0) continue;
    if (broken) throw misquoted(rows.length + 1);
    return { rows, headerIndex };
  }
  if (attempts.every(({ broken }) => broken)) throw misquoted(Math.max(...attempts.map(({ rows }) => rows.length)) + 1);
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

/** Quotes are strict, because a stray quote can swallow the rows after it. */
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
