import { type StatedTerms, type Terms, validateTerms, withDefaults } from '../../../lambdas/domain/terms.ts';
import { BasketRefused, UsageError } from '../exit.ts';
import { impliedType } from '../order-fields.ts';
import { COLUMNS, FIELDS, type Field, readCell, type Style } from './columns.ts';
import { type DecimalMark, provesPoint } from './numbers.ts';
import { readSheet, refuseBasket, type SheetRow } from './sheet.ts';

/** A basket is one batch, so that it is accepted whole or not at all. */
const MAX_ORDERS = 500;

export interface BasketOptions {
  encoding: string;
  /** For a file with no account column. */
  accountId?: string;
  decimal?: DecimalMark;
  ignoreColumn?: string[];
  keepCase?: boolean;
  sellsFirst?: boolean;
}

export interface Row extends SheetRow {
  accountId: string;
  terms: Terms;
  stage: number;
  comment?: string;
}

type Stated = Partial<StatedTerms & Pick<Row, 'accountId' | 'stage' | 'comment'>>;

/** Returns all of the file's orders, or throws with all of its errors. */
export function readBasket(bytes: Uint8Array, options: BasketOptions): Row[] {
  const sheet = readSheet(bytes, options.encoding, options.ignoreColumn);
  const columns = sheet[0]?.cells;
  if (!columns) throw new BasketRefused('The file has a header and no orders.');
  if (sheet.length > MAX_ORDERS)
    throw new BasketRefused(`The file has ${sheet.length} orders, and a basket holds ${MAX_ORDERS}. Split the file.`);
  if (!columns.accountId && !options.accountId)
    throw new UsageError('The file has no account column. Set ORDERONCE_ACCOUNT, or give --account');
  if (columns.stage && options.sellsFirst) throw new UsageError('--sells-first is for a file with no stage column');

  const numeric = FIELDS.filter((field) => COLUMNS[field].format === 'decimal');
  const numbers = sheet.flatMap(({ cells }) => numeric.map((field) => cells[field]?.text ?? ''));
  const style = { ...options, pointIsProven: provesPoint(numbers) };
  const rows = sheet.map((row) => readRow(row, style));
  const errors = rows.flatMap((row) => ('errors' in row ? row.errors : []));
  if (errors.length > 0) throw refuseBasket(errors);
  return rows as Row[];
}

/** Prefixes the error with its cell, or with its row if the file has no such column. */
export function errorAt({ number, cells }: SheetRow, field: string | undefined, error: string): string {
  const cell = cells[field as Field];
  const subject = [field, cell?.text && `"${cell.text}"`].filter(Boolean).join(' ');
  return `${cell?.name ?? `Row ${number}`}: ${subject && `${subject} `}${error.replace(/(?<![.)])$/, '.')}`;
}

function readRow(row: SheetRow, style: Style & BasketOptions): Row | { errors: string[] } {
  const errors: string[] = [];
  const values: Record<string, unknown> = {};
  for (const [field, { text }] of Object.entries(row.cells)) {
    // An empty account does not take the default: in a sheet it often means "as above".
    if (!text && ['accountId', 'symbol', 'side'].includes(field)) errors.push(errorAt(row, field, 'is required'));
    if (!text) continue;
    const parsed = readCell(field as Field, text, style);
    if ('error' in parsed) errors.push(errorAt(row, field, parsed.error));
    else values[field] = parsed.value;
  }
  if (errors.length > 0) return { errors };

  const { accountId = style.accountId as string, stage, comment, ...stated } = values as Stated;
  const terms = withDefaults({ type: impliedType(stated), ...stated } as StatedTerms);
  errors.push(...validateTerms(terms).map(({ field, message }) => errorAt(row, field, message)));
  if (errors.length > 0) return { errors };
  return { ...row, accountId, terms, comment, stage: stage ?? (style.sellsFirst && terms.side === 'buy' ? 1 : 0) };
}
