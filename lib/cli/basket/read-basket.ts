import { type StatedTerms, type Terms, validateTerms, withDefaults } from '../../../lambdas/domain/terms.ts';
import { BasketRefused, Misuse } from '../exit.ts';
import { impliedType } from '../order-type.ts';
import { NUMERIC, READERS, type Style } from './cells.ts';
import type { Field } from './columns.ts';
import { decode, readGrid } from './grid.ts';
import { type DecimalMark, provesPoint } from './numbers.ts';
import { readSheet, refuseBasket, type SheetRow } from './sheet.ts';

/** A basket is one batch, so that it is accepted whole or not at all. */
const MAX_ORDERS = 500;

export interface BasketOptions {
  encoding: string;
  /** For a file with no account column. */
  accountId?: string;
  decimal?: DecimalMark;
  ignoredColumns: string[];
  keepCase: boolean;
  sellsFirst: boolean;
}

export interface Row extends SheetRow {
  accountId: string;
  terms: Terms;
  stage: number;
  comment?: string;
}

type Stated = Partial<StatedTerms & Pick<Row, 'accountId' | 'stage' | 'comment'>>;

/** All of the file's orders, or a refusal with all of its faults. */
export function readBasket(bytes: Uint8Array, options: BasketOptions): Row[] {
  const sheet = readSheet(readGrid(decode(bytes, options.encoding)), options.ignoredColumns);
  const columns = sheet[0]?.cells;
  if (!columns) throw new BasketRefused('The file has a header and no orders.');
  if (sheet.length > MAX_ORDERS)
    throw new BasketRefused(`The file has ${sheet.length} orders, and a basket holds ${MAX_ORDERS}. Split it.`);
  if (!columns.accountId && !options.accountId)
    throw new Misuse('The file has no account column. Set ORDERONCE_ACCOUNT, or give --account');
  if (columns.stage && options.sellsFirst) throw new Misuse('--sells-first is for a file with no stage column');

  const numbers = sheet.flatMap(({ cells }) => NUMERIC.map((field) => cells[field]?.text ?? ''));
  const style = { ...options, pointIsProven: provesPoint(numbers) };
  const rows = sheet.map((row) => readRow(row, style));
  const faults = rows.flatMap((row) => ('faults' in row ? row.faults : []));
  if (faults.length > 0) throw refuseBasket(faults);
  return rows as Row[];
}

/** Names the cell, or the row where the file has no such column. */
export function faultAt({ number, cells }: SheetRow, field: string | undefined, fault: string): string {
  const cell = cells[field as Field];
  const subject = [field, cell?.text && `"${cell.text}"`].filter(Boolean).join(' ');
  return `${cell?.name ?? `Row ${number}`}: ${subject && `${subject} `}${fault.replace(/(?<![.)])$/, '.')}`;
}

function readRow(row: SheetRow, style: Style & BasketOptions): Row | { faults: string[] } {
  const faults: string[] = [];
  const values: Record<string, unknown> = {};
  for (const [field, { text }] of Object.entries(row.cells)) {
    // An empty account does not take the default: in a sheet it often means "as above".
    if (!text && ['accountId', 'symbol', 'side'].includes(field)) faults.push(faultAt(row, field, 'is required'));
    if (!text) continue;
    const reading = READERS[field as Field](text, style);
    if ('fault' in reading) faults.push(faultAt(row, field, reading.fault));
    else values[field] = reading.value;
  }
  if (faults.length > 0) return { faults };

  const { accountId = style.accountId as string, stage, comment, ...stated } = values as Stated;
  const terms = withDefaults({ type: impliedType(stated), ...stated } as StatedTerms);
  faults.push(...validateTerms(terms).map(({ field, message }) => faultAt(row, field, message)));
  if (faults.length > 0) return { faults };
  return { ...row, accountId, terms, comment, stage: stage ?? Number(style.sellsFirst && terms.side === 'buy') };
}
